"""Runs: the frames of one series that are of one type and lie alike, sorted into phases."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kinemap.io.dicom import kinds
from kinemap.io.dicom.frames import Frame
from kinemap.io.dicom.phases import Phase, split_phases
from kinemap.io.dicom.series import Series
from kinemap.io.dicom.stacks import reference_of, slabs
from kinemap.progress import Progress, Steps

_PARALLEL = math.cos(math.radians(25))


@dataclass(frozen=True, eq=False)
class Run:
    """`problem` is why its phases cannot be trusted, if they cannot."""

    phases: Sequence[Phase]
    problem: str
    kind: str

    @property
    def series(self) -> Series:
        return self.phases[0].series

    @cached_property
    def reference(self) -> Phase:
        return reference_of(self.phases)

    @cached_property
    def moment(self) -> str:
        """The same for runs that were acquired together."""
        marks = self.phases[0].marks
        return repr((marks.temporal_index, *marks[1 : marks._fields.index("content_s")]))

    def is_parallel_to(self, other: "Run") -> bool:
        return abs(float(self.series.layout.normal @ other.series.layout.normal)) > _PARALLEL


def runs_of(frames: Sequence[Frame]) -> Steps[list[Run]]:
    """In an order that does not depend on the names or the order of the files."""
    by_series: dict[Series, list[Frame]] = defaultdict(list)
    for frame in frames:
        by_series[frame.series].append(frame)
    images = Counter(frame.series.uid for frame in frames)
    stacks: dict[tuple[object, ...], list[list[Frame]]] = defaultdict(list)
    names: dict[str, set[str]] = defaultdict(set)
    for series, own in by_series.items():
        names[series.visit].add(series.identity.description)
        # Some anonymisers give every image a series UID of its own.
        uid = series.uid if images[series.uid] > 1 else ""
        alike = stacks[series.visit, series.number or 0, uid, series.kind, series.signature]
        stack = next((s for s in alike if s[0].series.layout.matches(series.layout)), None)
        if stack is None:
            alike.append(stack := [])
        stack += own
    runs = []
    for key in sorted(stacks):
        yield Progress("Looking for the exam", 1.0)
        series = stacks[key][0][0].series
        name = series.identity.description
        kind = kinds.among(series.kind, series.image_type, name, names[series.visit])
        own_runs = [Run(*split_phases(slab), kind) for own in stacks[key] for slab in slabs(own)]
        own_runs.sort(key=lambda run: (run.moment, run.phases[0].frames[0].position_mm))
        runs += _with_locators_marked(own_runs)
    return runs


def _with_locators_marked(runs: list[Run]) -> list[Run]:
    """A series with a single look at each of several planes is a locator, whatever its name."""
    single = all(len(run.phases) == 1 for run in runs) and runs[0].kind == kinds.PLAIN
    sizes = sorted(len(run.phases[0].frames) for run in runs)
    if single and not all(map(runs[0].is_parallel_to, runs)) and sizes[-1] <= 3 * sizes[-2]:
        return [replace(run, kind="locator") for run in runs]
    return runs
