"""Runs that show the same acquisitions twice, and so must not be taken for further phases."""

from collections import Counter, defaultdict
from itertools import chain

from kinemap.io.dicom.frames import PhaseTags, same_pixels
from kinemap.io.dicom.grouping.runs import Run


def reconstructions(runs: list[Run], chosen: bool) -> list[list[Run]]:
    """The runs of one stack, once for each way in which its acquisitions were made into images."""
    types = _by_type(_without_copies(runs))
    return [part for typed in types for part in _by_time(typed, chosen)]


def _without_copies(runs: list[Run]) -> list[Run]:
    """An export may hold a series twice, under new UIDs."""
    kept: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        if not any(_is_copy(run, other) for other in kept[run.moment][-4:]):
            kept[run.moment].append(run)
    return list(chain.from_iterable(kept.values()))


def _is_copy(run: Run, other: Run) -> bool:
    ours, theirs = ([f for phase in either.phases for f in phase.frames] for either in (run, other))
    if len(ours) != len(theirs):
        return False
    pairs = list(zip(ours, theirs, strict=True))
    return all((a.slope, a.intercept) == (b.slope, b.intercept) for a, b in pairs) and all(
        same_pixels(a, b) for a, b in reversed(pairs)
    )


def _by_type(runs: list[Run]) -> list[list[Run]]:
    """Such as with and without motion correction."""
    types: dict[str, set[tuple[object, ...]]] = defaultdict(set)
    for run in runs:
        types[run.moment].add(run.series.signature)
    shared = [run for run in runs if len(types[run.moment]) == 1]
    rivals = [run for run in runs if len(types[run.moment]) > 1]
    phases = Counter(run.series.signature for run in rivals for _ in run.phases)
    # Where all times are blank, only equal numbers of phases speak for reconstructions.
    if not rivals or (
        len(types) == 1 and (len(set(phases.values())) > 1 or len(runs) == phases.total() == 2)
    ):
        return [runs]
    return [shared + [run for run in rivals if run.series.signature == own] for own in phases]


def _by_time(runs: list[Run], chosen: bool) -> list[list[Run]]:
    """Filtered copies and some subtractions keep the type of their source, and also its times."""
    holders: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        for instant in {_instant(phase.marks) for phase in run.phases}:
            holders[instant].append(run)
    repeated = [own for own in holders.values() if len(own) > 1]
    # A time that series merely share, such as the start of the protocol, repeats only once.
    # Nor do coarse or blanked times outweigh the user's word.
    if chosen or len(repeated) < 2 or len(set(map(len, repeated))) > 1:
        repeated = [own for own in repeated if any(map(_tells_the_hour, own))]
    layer: dict[Run, int] = {}
    for own in repeated:
        # A scanner numbers the reconstructions of each phase in the same order.
        for place, run in enumerate(sorted(own, key=lambda run: run.series.number or 0)):
            layer[run] = max(place, layer.get(run, 0))
    places = sorted(set(layer.values())) or [0]
    return [[run for run in runs if layer.get(run, place) == place] for place in places]


def _instant(marks: PhaseTags) -> str:
    return repr((*_hour(marks), marks.dynamic_s, marks.trigger_s))


def _hour(marks: PhaseTags) -> tuple[float, ...]:
    return marks.reference_s, marks.frame_start_s, marks.acquisition_s


def _tells_the_hour(run: Run) -> bool:
    return len({repr(_hour(phase.marks)) for phase in run.phases}) > 1
