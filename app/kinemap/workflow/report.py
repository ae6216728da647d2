"""The PDF report of a case."""

from dataclasses import replace
from pathlib import Path

from kinemap import __version__
from kinemap.drawing.primitives.figure import ensure_fonts
from kinemap.drawing.report.contents import lesion_page, overview
from kinemap.drawing.report.lesion_summary import motion_text
from kinemap.drawing.report.pages import as_pdf, paginate
from kinemap.drawing.report.pictures import PicturedLesion
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.findings.listing import find_findings
from kinemap.imaging.lesions.measurements import measured
from kinemap.imaging.mip import subtraction_columns
from kinemap.imaging.registration.motion_correction import is_registered
from kinemap.imaging.registration.motion_estimate import estimate_motion
from kinemap.imaging.timing.phase_times import minutes_and_seconds
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.export.service import export_file

LEADING_CANDIDATES = 3
_LEFT_TO_RIGHT = "\N{LEFT-TO-RIGHT MARK}"


def write_report(path: Path, case: Case, *, anonymous: bool = False) -> Steps[None]:
    """Export the report. Unless it is `anonymous` it names the patient, and so is private."""

    def write(draft: Path) -> Steps[None]:
        draft.write_bytes((yield from report_pdf(case, anonymous=anonymous)))

    return export_file(path, write, inputs=case.exam.source.paths, private=not anonymous)


def report_pdf(case: Case, *, anonymous: bool = False) -> Steps[bytes]:
    """An overview and a page for each lesion or, if none is marked, each leading candidate.

    The `anonymous` form has no identity, and none of the reader's free text, which could hold one.
    """
    ensure_fonts()
    lesions, exam = case.lesions, case.exam
    caveat = f"{len(lesions)} lesion{'s' * (len(lesions) > 1)} marked by the reader."
    if not case.lesions:
        found = yield from span(find_findings(exam, case.preprocessing), 0, 0.5)
        lesions, caveat = found[:LEADING_CANDIDATES], _candidates_caveat(len(found))
    findings = []
    for number, lesion in enumerate(lesions, 1):
        yield Progress("Measuring", 0.5)
        shown = lesion
        if anonymous and case.lesions:
            shown = replace(lesion, name=f"Lesion {number}", note="")
        findings.append(PicturedLesion(number, shown, measured(case, lesion)))
    projection = yield from span(subtraction_columns(case), 0.5, 0.6)
    cautions = yield from span(_cautions(case), 0.6, 0.7)
    first = overview(case, projection, findings, caveat, cautions, _methods(case))
    pages = paginate("Overview", first)
    for finding in findings:
        blocks = lesion_page(case, projection, finding, not case.lesions)
        pages += paginate(finding.lesion.name, blocks)
    footer = f"Kinemap {__version__}. For research use only. {motion_text(exam)}."
    return (yield from span(as_pdf(pages, _header(exam, anonymous), footer), 0.7, 1))


def _candidates_caveat(count: int) -> str:
    if not count:
        return "No lesion is marked and no candidate was found. That does not rule out disease."
    return (
        f"No lesion is marked, so this shows the leading {min(count, LEADING_CANDIDATES)} of "
        f"{count} candidates: enhancing areas that the program found. They are not a diagnosis, "
        "and the list may miss disease."
    )


def _cautions(case: Case) -> Steps[list[str]]:
    """What the window warns of, for someone who sees only the report."""
    cautions = list(case.exam.cautions)
    if not is_registered(case.exam):
        motion = yield from estimate_motion(case.exam, case.region.mask)
        if motion.matters:
            cautions.append(
                f"The patient moved by about {motion.distance_mm:.0f} mm, which was not corrected. "
                "That can fake enhancement or wash-out at edges."
            )
    return cautions


def _header(exam: Exam, anonymous: bool) -> str:
    who = exam.identity
    parts = (
        ["Anonymous"]
        if anonymous
        else [who.readable_name, who.patient_id, who.date, who.description]
    )
    parts += ["Synthetic"] * (exam.synthetic and anonymous)
    # Without the marks, a name in Arabic would turn round the date that follows it.
    shown = (f"{_LEFT_TO_RIGHT}{part}{_LEFT_TO_RIGHT}" for part in dict.fromkeys(parts) if part)
    return "  ·  ".join(shown) or "The files name no patient"


def _corrections(exam: Exam) -> list[str]:
    made = exam.source.corrections
    dropped = ", ".join(str(phase + 1) for phase in sorted(made.dropped))
    sentences = (
        (True, f"{motion_text(exam)}."),
        (made.times_s is not None, "The times were entered by the user."),
        (made.injection_s, f"The injection was moved by {made.injection_s or 0:+g} s."),
        (made.baseline_frames is not None, "The baseline was set by the user."),
        (dropped, f"Phases left out: {dropped}."),
    )
    return [sentence for applies, sentence in sentences if applies]


def _methods(case: Case) -> list[tuple[str, str]]:
    exam, grid, timing = case.exam, case.exam.grid, case.exam.timing
    depth, height, width = grid.shape
    spacing = " × ".join(f"{step_mm:.2f}" for step_mm in reversed(grid.spacing_mm))
    plane = grid.plane if grid.oriented else "orientation unknown"
    times = "Unknown: curves are drawn by phase."
    if timing.times_s is not None:
        listed = ", ".join(map(minutes_and_seconds, timing.times_s))
        times = f"{listed} min from injection ({timing.source})."
    settings = case.colour_settings
    gate = f"Only voxels that enhance credibly by {settings.gate_percent:g}% or more are coloured."
    rows = [
        ("Exam", f"{timing.phases} phases of {width} × {height} × {depth}, {spacing} mm, {plane}."),
        ("Times", f"{times} Baseline: {timing.baseline_frames} of {timing.phases} phases."),
        ("Corrections", " ".join(_corrections(exam))),
        ("Colours", gate if settings.gated else "All tissue is coloured, noise included."),
    ]
    if case.training is not None:
        rows.append(("Map", _map_words(case)))
    if notes := [note for note in exam.notes if note not in exam.cautions]:
        rows.append(("On the files", " ".join(notes)))
    return [*rows, ("Version", f"Kinemap {__version__}")]


def _map_words(case: Case) -> str:
    training, settings = case.trained, case.trained.settings
    kind = f"{case.map.kind.upper()} of {len(case.map)} tiles"
    if training.scale is not None:
        return f"{kind}, from a saved scale."
    region = "a region from a file" if case.region.kind == "file" else f"the {case.region.kind}"
    magnified = ", magnified" * (training.magnification is not None)
    sampling = f"{settings.sampling} sampling{magnified}, seed {settings.seed}"
    return f"{kind}, trained on {region}: {sampling}."
