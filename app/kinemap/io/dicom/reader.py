"""Finding the dynamic series among DICOM files, from their headers alone."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

from kinemap.errors import InputError
from kinemap.io.dicom import kinds
from kinemap.io.dicom.elements import Header, text
from kinemap.io.dicom.found_dicom import FoundDicomExam
from kinemap.io.dicom.frames import Scan, scan_files
from kinemap.io.dicom.grouping import Group, group_runs, in_time_order, phases_of
from kinemap.io.dicom.phases import Phase
from kinemap.io.dicom.runs import Run, runs_of
from kinemap.io.dicom.series import number
from kinemap.io.dicom.stacks import overlap, side_by_side
from kinemap.io.exams.found_exams import FoundExams, Rank, counted, with_holes
from kinemap.io.exams.found_files import FoundFiles
from kinemap.progress import Steps

_SHORT_REPETITION_MS = 50.0
_MOST_NEAR_MISSES = 8
_MIXED = "mixed protocols"


def find_dicom(files: FoundFiles, series: Sequence[int]) -> Steps[FoundExams]:
    scan = yield from scan_files(files.files)
    frames = scan.frames
    if series and frames:
        present = {frame.series.number for frame in frames}
        if absent := [number for number in series if number not in present]:
            numbers = ", ".join(map(str, sorted(n for n in present if n is not None)[:40]))
            raise InputError(f"There is no MR series {absent[0]}. The series are: {numbers}.")
        frames = [frame for frame in frames if frame.series.number in series]
    runs = yield from runs_of(frames)
    damaged = _without_sound_copy(scan)
    groups = group_runs(runs, chosen=bool(series))
    lone = defaultdict(list)
    for run, *others in groups:
        if not others and len(run.phases) == 1:
            lone[run.series.uid].append(run)
    found = []
    for group in groups:
        lost = _lacks_a_phase(group, damaged, lone[group[0].series.uid])
        found.append(FoundDicomExam(group, _phases(group, lost, bool(series)), _rank(group)))
    by_visit = defaultdict(list)
    for finding in found:
        by_visit[finding.candidate.visit].append(finding)
    for visit in by_visit.values():
        _prefer(visit)
        found += _with_near_misses(visit)
        _name_sides(visit)
    reasons = {**scan.unusable, "cut off, damaged or locked": len(damaged)}
    notes = [f"Left out: {counted(n, 'DICOM file')} ({why})." for why, n in reasons.items() if n]
    return FoundExams([*found], sorted(notes))


def _rank(group: Group) -> Rank:
    series = group[0].series
    if group[0].kind not in kinds.PREFERRED:
        return Rank.ON_REQUEST
    if series.derived:
        return Rank.DERIVED
    slow = series.repetition_ms > _SHORT_REPETITION_MS or series.echo_planar
    return Rank.POSSIBLE if slow else Rank.DYNAMIC


def _phases(group: Group, lost: bool, chosen: bool) -> list[Phase | None]:
    """The group's phases, with None where there are signs that a whole phase is lost."""
    present = phases_of(group)
    indices = [phase.marks.temporal_index for phase in present]
    phases: list[Phase | None] = [*present]
    if not (chosen and len(group) > 1):
        phases = [None if at is None else present[at] for at in with_holes(indices)]
    if lost and all(phases):
        phases.insert(0 if indices[0] == 2 else len(phases), None)
    return phases


def _lacks_a_phase(group: Group, damaged: Sequence[Header], lone: Sequence[Run]) -> bool:
    """Whether damaged files, or `lone` phases of its series with odd headers, may be its own."""
    first = group[0]
    # Fewer damaged files than a phase has would show as missing slices.
    files = len({frame.pixels for frame in first.reference.frames})
    if sum(_may_belong(header, group) for header in damaged) >= files:
        return True
    return len(first.phases) > 1 and any(
        run.kind == first.kind
        and run.moment != first.moment
        and overlap(run.reference, first.reference)
        for run in lone
    )


def _without_sound_copy(scan: Scan) -> list[Header]:
    sound = {frame.values.get("SOPInstanceUID") for frame in scan.frames} if scan.damaged else set()
    sound.discard(None)
    return [header for header in scan.damaged if header.values.get("SOPInstanceUID") not in sound]


def _may_belong(header: Header, group: Group) -> bool:
    series = group[0].series
    if text(header.values, "SeriesInstanceUID") in {run.series.uid for run in group}:
        return True
    repetition_ms = number(header.values, "RepetitionTime")
    same_patient = text(header.values, "StudyInstanceUID") in ("", series.identity.study_uid)
    return same_patient and not abs(repetition_ms - series.repetition_ms) > 0.1 * repetition_ms


def _usable(found: Sequence[FoundDicomExam]) -> list[FoundDicomExam]:
    return [f for f in found if f.candidate.rank < Rank.ON_REQUEST and f.candidate.phases > 1]


def _prefer(found: Sequence[FoundDicomExam]) -> None:
    """Among a visit's images of the same moments, prefer water and the first echo."""
    for finding, other in permutations(_usable(found), 2):
        together = other.runs[0].moment == finding.runs[0].moment
        better = together and _preference(other) < _preference(finding)
        if better and overlap(finding.reference, other.reference):
            kind = finding.candidate.kind or f"echo at {finding.runs[0].series.echo_ms:g} ms"
            finding.candidate = replace(finding.candidate, rank=Rank.ON_REQUEST, kind=kind)


def _with_near_misses(found: Sequence[FoundDicomExam]) -> list[FoundDicomExam]:
    """A lone scan of the same slices with another protocol is pointed out, and offered joined."""
    lone = [f for f in found if (f.candidate.rank, f.candidate.phases) == (Rank.DYNAMIC, 1)]
    lone, hosts = lone[:_MOST_NEAR_MISSES], _usable(found)
    offers = []
    for finding, other in product(hosts, lone) if hosts else combinations(lone, 2):
        if not _may_be_a_phase(other.runs[0], finding.runs[-1]):
            continue
        runs = in_time_order([*finding.runs, *other.runs])
        offer = FoundDicomExam(runs, phases_of(runs), Rank.ON_REQUEST)
        offer.candidate = replace(offer.candidate, kind=_MIXED)
        offers.append(offer)
        finding.notes.append(
            f"The same slices are in {other.candidate.series_text}, which differs in protocol and "
            f"was left out. If it is a phase, open {offer.candidate.series_text}."
        )
    return offers


def _may_be_a_phase(lone: Run, of: Run) -> bool:
    """Not if it is named as unsuppressed, or has the low flip angle of a scan for a T1 map."""
    a, b = lone.series, of.series
    alike = lone.kind == of.kind and a.suppression[1] == b.suppression[1]
    return alike and not 2 * a.flip_deg < b.flip_deg and overlap(lone.reference, of.reference)


def _name_sides(found: Sequence[FoundDicomExam]) -> None:
    """Tell the stack of one breast from that of the other."""
    sides = {}
    for finding, other in product(found, _usable(found)):
        if side_by_side(finding.reference, other.reference):
            left = finding.reference.sideways_mm[0] > other.reference.sideways_mm[0]
            sides[finding] = "left" if left else "right"
    for finding, side in sides.items():
        kind = ", ".join(filter(None, (finding.candidate.kind, f"{side} side")))
        finding.candidate = replace(finding.candidate, kind=kind)


def _preference(finding: FoundDicomExam) -> tuple[float, ...]:
    run = finding.runs[0]
    echo_ms = 0.0 if math.isnan(run.series.echo_ms) else run.series.echo_ms
    return _rank([run]), kinds.PREFERRED.index(run.kind), echo_ms
