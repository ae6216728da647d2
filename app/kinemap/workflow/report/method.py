"""The last section of a report, which says how it was made."""

from kinemap import __version__
from kinemap.drawing.report.lesion_summary import motion_text
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.timing.phase_times import minutes_and_seconds

_LENGTHS = (
    "Diameters and distances are in three dimensions, as the patient lay in the scanner. "
    "Distances run from a finding's nearest edge. The chest wall begins at the pectoral muscle."
)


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


def method_rows(case: Case) -> tuple[tuple[str, str], ...]:
    exam, grid, timing = case.exam, case.exam.grid, case.exam.timing
    depth, height, width = grid.shape
    spacing = " × ".join(f"{step_mm:.2f}" for step_mm in reversed(grid.spacing_mm))
    spacing = f"{spacing} mm" if grid.sized else "voxel size unknown"
    plane = grid.plane if grid.oriented else "orientation unknown"
    times = "Unknown: curves are drawn by phase."
    if timing.times_s is not None:
        listed = ", ".join(map(minutes_and_seconds, timing.times_s))
        times = f"{listed} min from injection ({timing.source})."
    settings = case.colour_settings
    gate = f"Only voxels that enhance credibly by {settings.gate_percent:g}% or more are coloured."
    rows = [
        ("Exam", f"{timing.phases} phases of {width} × {height} × {depth}, {spacing}, {plane}."),
        ("Times", f"{times} Baseline: {timing.baseline_frames} of {timing.phases} phases."),
        ("Corrections", " ".join(_corrections(exam))),
        ("Colours", gate if settings.gated else "All tissue is coloured, noise included."),
    ]
    if case.training is not None:
        rows.append(("Map", _map_words(case)))
    if notes := [note for note in exam.notes if note not in exam.cautions]:
        rows.append(("On the files", " ".join(notes)))
    return (*rows, ("Lengths", _LENGTHS), ("Version", f"Kinemap {__version__}"))


def _map_words(case: Case) -> str:
    training, settings = case.trained, case.trained.settings
    kind = f"{case.map.kind.upper()} of {len(case.map)} tiles"
    if training.scale is not None:
        return f"{kind}, from a saved scale."
    region = "a region from a file" if case.region.kind == "file" else f"the {case.region.kind}"
    magnified = ", magnified" * (training.magnification is not None)
    sampling = f"{settings.sampling} sampling{magnified}, seed {settings.seed}"
    return f"{kind}, trained on {region}: {sampling}."
