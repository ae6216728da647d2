"""Ranking the groups of a visit against each other, and naming what tells them apart."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import TypeVar

from kinemap.io.dicom.grouping.found_runs import FoundRuns
from kinemap.io.dicom.grouping.phases import Phase
from kinemap.io.dicom.grouping.protocols import Group, in_time_order, phases_of
from kinemap.io.dicom.grouping.runs import Run
from kinemap.io.dicom.grouping.stacks import overlap, side_by_side
from kinemap.io.reading import image_kinds as kinds
from kinemap.io.reading.found_exams import Rank

F = TypeVar("F", bound=FoundRuns)
Maker = Callable[[Group, Sequence[Phase | None], Rank], F]

_SHORT_REPETITION_MS = 50.0
_MOST_NEAR_MISSES = 8
_MIXED = "mixed protocols"


def ranked(found: Sequence[F], make: Maker[F]) -> list[F]:
    """The findings with their final ranks and kinds, and any further ones that are on offer."""
    by_visit, offers = defaultdict(list), []
    for finding in found:
        by_visit[finding.candidate.visit].append(finding)
    for visit in by_visit.values():
        numbers = {run.series.number for finding in visit for run in finding.runs}
        for finding in visit:
            finding.other_series = numbers
        _prefer(visit)
        offers += _with_near_misses(visit, make)
        _name_sides(visit)
    return [*found, *offers]


def rank_of(group: Group) -> Rank:
    series = group[0].series
    if group[0].kind not in kinds.PREFERRED:
        return Rank.ON_REQUEST
    if series.derived:
        return Rank.DERIVED
    slow = series.repetition_ms > _SHORT_REPETITION_MS or series.echo_planar
    return Rank.POSSIBLE if slow else Rank.DYNAMIC


def _usable(found: Sequence[F]) -> list[F]:
    return [f for f in found if f.candidate.rank < Rank.ON_REQUEST and f.candidate.phases > 1]


def _prefer(found: Sequence[FoundRuns]) -> None:
    """Among a visit's images of the same moments, prefer water and the first echo."""
    for finding, other in permutations(_usable(found), 2):
        together = other.runs[0].moment == finding.runs[0].moment
        better = together and _preference(other) < _preference(finding)
        if better and overlap(finding.reference, other.reference):
            kind = finding.candidate.kind or f"echo at {finding.runs[0].series.echo_ms:g} ms"
            finding.candidate = replace(finding.candidate, rank=Rank.ON_REQUEST, kind=kind)


def _with_near_misses(found: Sequence[F], make: Maker[F]) -> list[F]:
    """A lone scan of the same slices with another protocol is pointed out, and offered joined."""
    lone = [f for f in found if (f.candidate.rank, f.candidate.phases) == (Rank.DYNAMIC, 1)]
    lone, hosts = lone[:_MOST_NEAR_MISSES], _usable(found)
    offers = []
    for finding, other in product(hosts, lone) if hosts else combinations(lone, 2):
        if not _may_be_a_phase(other.runs[0], finding.runs[-1]):
            continue
        runs = in_time_order([*finding.runs, *other.runs])
        offer = make(runs, phases_of(runs), Rank.ON_REQUEST)
        offer.candidate = replace(offer.candidate, kind=_MIXED)
        offer.is_offer = True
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


def _name_sides(found: Sequence[FoundRuns]) -> None:
    """Tell the stack of one breast from that of the other."""
    sides = {}
    for finding, other in product(found, _usable(found)):
        if side_by_side(finding.reference, other.reference):
            left = finding.reference.sideways_mm[0] > other.reference.sideways_mm[0]
            sides[finding] = "left" if left else "right"
    for finding, side in sides.items():
        kind = ", ".join(filter(None, (finding.candidate.kind, f"{side} side")))
        finding.candidate = replace(finding.candidate, kind=kind)


def _preference(finding: FoundRuns) -> tuple[float, ...]:
    run = finding.runs[0]
    echo_ms = 0.0 if math.isnan(run.series.echo_ms) else run.series.echo_ms
    return rank_of([run]), kinds.PREFERRED.index(run.kind), echo_ms
