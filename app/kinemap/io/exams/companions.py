"""The other series of an exam's study, such as T2 and diffusion, to be shown beside it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kinemap.errors import InputError, Message, private
from kinemap.imaging.exam import Exam
from kinemap.imaging.series.diffusion import fit_adc, fitted_b_values, in_adc_unit, trace_image
from kinemap.imaging.series.model import OtherSeries, Role, SeriesInfo, StudySeries
from kinemap.io.dicom.elements import text
from kinemap.io.dicom.found_dicom import FoundDicomExam
from kinemap.io.dicom.frames import Frame, scan_files
from kinemap.io.dicom.grouping.phases import Phase
from kinemap.io.dicom.grouping.runs import Run, runs_of
from kinemap.io.dicom.grouping.visits import with_visits_joined
from kinemap.io.dicom.series import Series, number
from kinemap.io.reading.assembly import read_upright
from kinemap.io.reading.found_exams import Rank, UnreadablePhases
from kinemap.io.reading.found_files import FoundFiles
from kinemap.io.reading.limits import check_voxels
from kinemap.progress import Steps, span

_MOST_VOLUMES = 6
"""Of a longer series without b-values, only the first and the last volume are offered."""
_ROLES: tuple[Role, ...] = ("t2", "diffusion", "adc", "")
_GE_WITHOUT_GRADIENT = 14
"""In (0043,1030). Older GE scanners give such an image the b-value of its series."""
_GE_FAT = 1
"""In (0019,10A4), which says what was saturated where the scan options do not."""
_GE_B_OFFSET = 1e9
"""What GE adds to the b-values of a series that has several."""


@dataclass(frozen=True, eq=False)
class _FoundSeries:
    """`frames` has, for each frame, the phases of `finding` that are averaged into it."""

    info: SeriesInfo
    finding: FoundDicomExam
    frames: tuple[tuple[int, ...], ...]


def read_study_series(exam: Exam) -> Steps[StudySeries]:
    """List the volumes in the exam's frame of reference, and read its T2, diffusion and ADC.

    There are none unless the exam is DICOM. A series that cannot be read leaves its role to the
    next best, so a computed ADC stands in for a scanner's map of unknown unit.
    """
    read: dict[Role, OtherSeries] = {}
    with FoundFiles() as files:
        found = yield from span(_find(exam, files), 0.0, 0.5)
        listed = {each.info.key: each.info for each in found}
        for each in found:
            if (role := each.info.role) and role not in read:
                try:
                    series = yield from span(_read(each), 0.5, 1.0)
                except InputError:
                    listed[each.info.key] = replace(each.info, role="")
                    continue
                listed[each.info.key] = series.info
                if series.info.role:
                    read[role] = series
    return StudySeries(tuple(listed.values()), tuple(read.values()))


def read_other_series(exam: Exam, info: SeriesInfo) -> Steps[OtherSeries]:
    """Any of the series that `read_study_series` lists."""
    with FoundFiles() as files:
        for each in (yield from span(_find(exam, files), 0.0, 0.5)):
            if each.info.key == info.key:
                return (yield from span(_read(each), 0.5, 1.0))
    label = private(info.label, "…")
    raise InputError(Message.of("Series {} is no longer among the exam's files.", label))


def b_value(frame: Frame) -> float:
    """A frame's b-value in s/mm², from the standard attribute or its maker's own; else NaN."""
    values = frame.values
    stated = number(values, "DiffusionBValue", "SiemensBValue", "PhilipsBValue")
    if frame.series.echo_planar or frame.series.kind == "diffusion":
        if number(values, "GeDiffusionImage") == _GE_WITHOUT_GRADIENT:
            return 0.0
        if math.isnan(stated):
            stated = number(values, "GeBValue") % _GE_B_OFFSET
    # Siemens' sequence name, such as "*ep_b800t", outlasts the removal of private attributes.
    named = re.search(r"_b([0-9]+)(?![0-9_])", text(values, "SequenceName"))
    return float(named[1]) if math.isnan(stated) and named else stated


def _read(found: _FoundSeries) -> Steps[OtherSeries]:
    info, finding = found.info, found.finding
    try:
        values, grid = yield from read_upright(finding, range(len(finding.phases)))
    except (UnreadablePhases, OSError) as error:
        label = private(info.label, "…")
        raise InputError(Message.of("A file of series {} is damaged.", label)) from error
    if len(values) > len(found.frames):
        values = np.stack([trace_image(values[list(own)]) for own in found.frames])
    if info.computed:
        values = fit_adc(values, info.b_values)[None]
    elif info.role == "adc":
        adc = in_adc_unit(values * _to_displayed(finding.reference.frames[0]))
        info, values = (replace(info, role=""), values) if adc is None else (info, adc)
    return OtherSeries(info, values, grid)


def _to_displayed(frame: Frame) -> float:
    """Philips' scale slope makes signals comparable, but a map's unit is that of its rescale."""
    factor = number(frame.values, "PhilipsScaleSlope") * number(frame.values, "RescaleSlope")
    return factor if factor > 0 else 1.0


def _find(exam: Exam, files: FoundFiles) -> Steps[list[_FoundSeries]]:
    """In order of role, and within one the best first.

    That is the scanner's own, with several b-values, with fat suppressed, in the exam's plane, and
    of those the latest, since a series is repeated when it has failed.
    """
    weighted: dict[str, list[Frame]] = defaultdict(list)
    others = []
    frames = yield from _other_frames(exam, files)
    uids = {each.series.uid for each in frames if b_value(each) > 0 and not _is_map(each.series)}
    for frame in frames:
        if frame.series.uid in uids and b_value(frame) >= 0 and not _is_map(frame.series):
            weighted[frame.series.uid].append(frame)
        else:
            others.append(frame)
    found: list[_FoundSeries] = []
    for own in weighted.values():
        if not (by_b := (yield from _by_b_value(own))):
            others += own
        found += by_b
    for run in (yield from runs_of(others)):
        found += _plain(run) if run.kind != "locator" else ()

    def order(each: _FoundSeries) -> tuple[object, ...]:
        info, first = each.info, each.finding.reference.frames[0]
        place, saturated = info.number or 0, number(first.values, "GeSaturation") == _GE_FAT
        with_fat = not (first.series.suppression[0] or saturated)
        across = each.finding.grid().plane != exam.grid.plane
        best = (info.computed, len(info.b_values) < 2, with_fat, across, -place)
        return _ROLES.index(info.role), best if info.role else (place,)

    return sorted(found, key=order)


def _other_frames(exam: Exam, files: FoundFiles) -> Steps[list[Frame]]:
    if not exam.source.images or not all(path.exists() for path in exam.source.paths):
        return []
    own = {image for phase in (exam.as_read or exam.source).images for image in phase}
    yield from files.gather(exam.source.paths)
    scan = yield from scan_files(files.files)
    if not scan.frames and (yield from files.unpack_inner()):
        scan = yield from scan_files(files.files)
    frames = with_visits_joined(scan.frames)
    ours = next((frame.series for frame in frames if frame.reference in own), None)
    return [
        frame
        for frame in frames
        if ours
        and (frame.series.visit, frame.series.identity.frame_of_reference)
        == (ours.visit, ours.identity.frame_of_reference)
        and frame.reference not in own
    ]


def _words(series: Series) -> set[str]:
    return set(re.split(r"[^A-Z0-9]+", series.identity.description.upper()))


def _is_adc(series: Series) -> bool:
    """An exponential ADC is another quantity, which makers give the same Image Type."""
    words = _words(series) | set(series.image_type)
    named = not words.isdisjoint(("ADC", "DADC")) or {"APPARENT", "DIFFUSION"} <= words
    return named and words.isdisjoint(("EADC", "EXP", "EXPONENTIAL", "TRACEW"))


def _is_map(series: Series) -> bool:
    return _is_adc(series) or not {"EADC", "EXP", "FA"}.isdisjoint(series.image_type)


def _by_b_value(frames: list[Frame]) -> Steps[list[_FoundSeries]]:
    """A diffusion series with a frame for each b-value, and the ADC map that they give."""
    by_b: dict[float, list[Frame]] = defaultdict(list)
    for frame in frames:
        by_b[round(b_value(frame))].append(frame)
    b_values = tuple(map(float, sorted(by_b)))
    runs: list[Run] = []
    phases: list[Phase] = []
    averaged = []
    for b in b_values:
        own, first = (yield from runs_of(by_b[b])), len(phases)
        # Directions and repeats are averaged, so their order does not matter.
        runs += [replace(run, problem="") for run in own]
        phases += [phase for run in own for phase in run.phases]
        averaged.append(tuple(range(first, len(phases))))
    if (finding := _whole(runs, phases)) is None:
        return []
    names, key = tuple(f"b = {b:g}" for b in b_values), finding.candidate.key
    label = f"{_label(runs[0].series)}, b = {', '.join(f'{b:g}' for b in b_values)}"
    place = runs[0].series.number
    infos = [SeriesInfo(key, label, "diffusion", names, b_values, number=place)]
    if fitted := fitted_b_values(b_values):
        label = "ADC, computed" + f" from series {place}" * (place is not None)
        infos.append(
            SeriesInfo(f"{key}-adc", label, "adc", (), fitted, computed=True, number=place)
        )
    return [_FoundSeries(info, finding, tuple(averaged)) for info in infos]


def _plain(run: Run) -> Iterator[_FoundSeries]:
    count, series = len(run.phases), run.series
    places = range(count) if count <= _MOST_VOLUMES else (0, count - 1)
    if finding := _whole([run], [run.phases[place] for place in places]):
        role: Role = ""
        if _is_adc(series):
            role = "adc" if count == 1 else ""
        elif run.kind == "diffusion":
            role = "" if _is_map(series) else "diffusion"
        elif _is_t2(run):
            role = "t2"
        kind = "ADC" if role == "adc" else finding.candidate.kind
        names = tuple(f"image {place + 1} of {count}" for place in places) if count > 1 else ()
        label = ", ".join(filter(None, [_label(series), kind]))
        info = SeriesInfo(finding.candidate.key, label, role, names, number=series.number)
        yield _FoundSeries(info, finding, tuple((place,) for place in range(len(places))))


def _is_t2(run: Run) -> bool:
    """By its echo time, or else by its name: STIR has a shorter echo, and Dixon another kind."""
    series = run.series
    named = not _words(series).isdisjoint(("T2", "T2W", "STIR", "TIRM"))
    weighted = run.kind == "T2-weighted" or (named and run.kind in ("", "water"))
    return weighted and not series.echo_planar


def _whole(runs: list[Run], phases: Sequence[Phase]) -> FoundDicomExam | None:
    """The phases as something to read, if they are whole volumes on one grid."""
    finding = FoundDicomExam(runs, phases, Rank.ON_REQUEST)
    with suppress(InputError):
        check_voxels(len(phases), finding.candidate.shape)
        if finding.candidate.shape[0] > 1 and not finding.faults():
            return finding
    return None


def _label(series: Series) -> str:
    name = series.identity.description or "no name"
    return name if series.number is None else f"{series.number}: {name}"
