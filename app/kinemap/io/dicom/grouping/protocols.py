"""Which runs make one exam: a series per phase, a pre-contrast series of its own, and so on."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from kinemap.io.dicom.grouping.phases import (
    TIMES_OF_DAY,
    UNORDERED,
    Phase,
    is_export_stamp,
    order_keys,
)
from kinemap.io.dicom.grouping.reconstructions import reconstructions
from kinemap.io.dicom.grouping.runs import Run
from kinemap.io.dicom.grouping.stacks import overlap, side_by_side
from kinemap.io.dicom.series import Series
from kinemap.io.reading import image_kinds as kinds

Group = list[Run]
_SAME_WITHIN = 0.12
"""A scanner may adjust the times and the flip angle of a protocol by this share."""


def group_runs(runs: Sequence[Run], chosen: bool) -> list[Group]:
    """Each group is in the order of its phases. Runs the user has `chosen` need no one protocol."""
    families: dict[tuple[object, ...], Group] = defaultdict(list)
    for run in runs:
        series = run.series
        # Maps that were computed from an exam share its protocol, but not their type.
        computed = series.signature if series.derived and not chosen else None
        alone = None if run.kind in kinds.PREFERRED or chosen else (series.uid, series.signature)
        families[series.visit, run.kind, run.part, computed, alone].append(run)
    groups = []
    for family in families.values():
        for protocol in _clusters(family, _same_echo if chosen else _same_protocol):
            for stack in _with_strays(_clusters(protocol, _same_slices)):
                for variant in reconstructions(stack, chosen):
                    groups += _readings(in_time_order(variant), chosen)
    return groups


def phases_of(group: Group) -> list[Phase]:
    """In order. One run may lie between the phases of another."""
    phases = [phase for run in group for phase in run.phases]
    if 1 < len(group) < len(phases):
        runs = np.repeat(range(len(group)), [len(run.phases) for run in group])
        for name, values in order_keys([phase.marks for phase in phases]):
            spans_runs = name in ("temporal_index", *TIMES_OF_DAY)
            agrees = np.all(np.diff(values)[np.diff(runs) == 0] > 0)
            if spans_runs and agrees and len(set(values.tolist())) == len(phases):
                return [phases[index] for index in values.argsort()]
    return phases


def _phase_count(group: Group) -> int:
    return sum(len(run.phases) for run in group)


def _clusters(runs: Group, alike: Callable[[Run, Run], bool]) -> list[Group]:
    clusters: list[Group] = []
    for run in sorted(runs, key=lambda run: -len(run.reference.frames)):
        home = next((cluster for cluster in clusters if alike(cluster[0], run)), None)
        if home is None:
            clusters.append(home := [])
        home.append(run)
    return clusters


def _close(one: float, other: float) -> bool:
    return math.isnan(one + other) or math.isclose(one, other, rel_tol=_SAME_WITHIN)


def _same_echo(one: Run, other: Run) -> bool:
    together = one.series.uid == other.series.uid or one.moment == other.moment
    same_echo = not together or _close(one.series.echo_ms, other.series.echo_ms)
    return same_echo and _same_day(one.series, other.series)


def _same_protocol(one: Run, other: Run) -> bool:
    a, b = one.series, other.series
    return (
        _close(a.repetition_ms, b.repetition_ms)
        and _close(a.echo_ms, b.echo_ms)
        and _close(a.flip_deg, b.flip_deg)
        and (a.suppression, a.echo_planar) == (b.suppression, b.echo_planar)
        and _same_day(a, b)
    )


def _same_day(one: Series, other: Series) -> bool:
    """Or the next, for an exam may cross midnight."""
    try:
        apart = date.fromisoformat(one.identity.date) - date.fromisoformat(other.identity.date)
    except ValueError:
        return True
    return abs(apart.days) <= 1


def _same_slices(one: Run, other: Run) -> bool:
    both_dynamic = len(one.phases) > 1 and len(other.phases) > 1
    if both_dynamic and len(one.reference.frames) != len(other.reference.frames):
        return False
    return overlap(one.reference, other.reference)


def _with_strays(stacks: list[Group]) -> list[Group]:
    """Join a lone phase on another grid to its exam, so that it is reported and not just lost."""
    kept: list[Group] = []
    for stack in sorted(stacks, key=lambda stack: -_phase_count(stack)):
        homes = [home for home in kept if _phase_count(stack) == 1 and _belongs(stack[0], home)]
        if homes:
            homes[0] += stack
        else:
            kept.append(stack)
    return kept


def _belongs(stray: Run, home: Group) -> bool:
    slices, wanted = stray.reference, home[0].reference
    if not stray.is_parallel_to(home[0]) or 2 * len(slices.frames) < len(wanted.frames):
        return False
    if any(stray.series.uid == run.series.uid for run in home):
        return True
    if side_by_side(slices, wanted):
        return False
    own, theirs = stray.series.layout, wanted.series.layout
    if (own.rows, own.columns) == (theirs.rows, theirs.columns) or _phase_count(home) == 1:
        return True
    # A sharper scan after or among like-named phases is a series in its own right.
    first, *later = in_time_order([*home, stray])
    if first is stray or any(_stem(stray) == _stem(run) for run in home):
        return True
    return later[-1] is not stray and len(set(map(_stem, later))) > 2


def _stem(run: Run) -> str:
    return "".join(filter(str.isalpha, run.series.identity.description))


def in_time_order(runs: Group) -> Group:
    """By the first mark that tells all phases apart, or failing that, all runs."""
    firsts = [run.phases[0].marks for run in runs]
    indices = [phase.marks.temporal_index for run in runs for phase in run.phases]
    for name, values in order_keys(firsts):
        if name == "temporal_index" and len(set(indices)) < len(indices):
            continue
        if name in ("dynamic_s", "trigger_s"):
            # These count within a series, so they only order series that began together.
            began = dict(order_keys(firsts)).get("acquisition_s")
            if began is None and math.isnan(firsts[0].acquisition_s):
                continue
            values = values if began is None else values + began
        # No phase is scanned so soon after another: the files were stamped as they were written.
        if name == "acquisition_s" and is_export_stamp(runs[0].phases[0], values):
            continue
        if len(set(values.tolist())) == len(runs):
            return [runs[index] for index in values.argsort()]
    return runs if len(runs) == 1 else [replace(run, problem=UNORDERED) for run in runs]


def _readings(runs: Group, chosen: bool) -> list[Group]:
    """Two series of several phases each may be one exam or two. Only the user knows."""
    dynamic = [run for run in runs if len(run.phases) > 1]
    if chosen or len({run.series.uid for run in dynamic}) < 2:
        return [runs]
    return [runs, *([run] for run in dynamic)]
