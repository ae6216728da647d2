"""Runs: the frames of one series that are of one type and lie alike, sorted into phases."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from kinemap.io.dicom.frames import Frame
from kinemap.io.dicom.grouping.phases import Phase, split_phases
from kinemap.io.dicom.grouping.stacks import reference_of, slabs
from kinemap.io.dicom.series import Series
from kinemap.io.reading import image_kinds as kinds
from kinemap.progress import Progress, Steps

_PARALLEL = math.cos(math.radians(25))


@dataclass(frozen=True, eq=False)
class Run:
    """`problem` is why its phases cannot be trusted, if they cannot.

    `part` counts from 1 along a further dimension of an enhanced file, and is 0 without one.
    """

    phases: Sequence[Phase]
    problem: str
    kind: str
    part: int = 0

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
        own_runs = [run for own in stacks[key] for slab in slabs(own) for run in _split(slab, kind)]
        own_runs.sort(key=lambda run: (run.moment, run.phases[0].frames[0].position_mm))
        runs += _with_locators_marked(own_runs)
    return runs


def _split(frames: list[Frame], kind: str) -> list[Run]:
    """A run, or one for each value of a declared dimension that is neither slice nor time."""
    whole = Run(*split_phases(frames), kind)
    indices = [frame.values.get("DimensionIndexValues") for frame in frames]
    moments = {phase.marks.temporal_index for phase in whole.phases}
    if not (whole.problem or len(moments) < len(whole.phases)):
        return [whole]
    rows = [
        np.frombuffer(own, "<u4") for own in indices if isinstance(own, bytes) and not len(own) % 4
    ]
    if len(rows) < len(frames) or len(set(map(len, rows))) > 1:
        return [whole]
    for column in np.transpose(rows)[::-1]:
        parts = [list(compress(frames, column == value)) for value in np.unique(column)]
        runs = [Run(*split_phases(part), kind, number) for number, part in enumerate(parts, 1)]
        if len(runs) > 1 and all(_is_a_whole_exam(run, whole) for run in runs):
            return runs
    return [whole]


def _is_a_whole_exam(run: Run, whole: Run) -> bool:
    moments = {phase.marks.temporal_index for phase in run.phases}
    slices = len(run.reference.frames) == len(whole.reference.frames)
    return not run.problem and slices and len(moments) == len(run.phases) > 1


def _with_locators_marked(runs: list[Run]) -> list[Run]:
    """A series with a single look at each of several planes is a locator, whatever its name."""
    single = all(len(run.phases) == 1 for run in runs) and runs[0].kind == kinds.PLAIN
    sizes = sorted(len(run.phases[0].frames) for run in runs)
    if single and not all(map(runs[0].is_parallel_to, runs)) and sizes[-1] <= 3 * sizes[-2]:
        return [replace(run, kind="locator") for run in runs]
    return runs
