"""Sorting the frames of one stack of slices into phases. Repeats of a position are phases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.frame_times import near
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES
from kinemap.io.dicom.frames import Frame, PhaseTags
from kinemap.io.dicom.series import Series

UNORDERED = "The headers do not tell in which order the phases were taken."
SAME_PLACE_MM = 0.04
TIMES_OF_DAY = ("reference_s", "frame_start_s", "acquisition_s", "content_s", "series_s")
LEAST_SPAN_S = {"trigger_s": 5.0, "content_s": 45.0, "series_s": 45.0}
"""Over a shorter span, these are heartbeats, or the moments at which files were written."""
_LEAST_STANDARD_SPAN_S = 15.0


@dataclass(frozen=True, eq=False)
class Phase:
    """Frames in the order of their positions along the normal."""

    frames: Sequence[Frame]

    @property
    def series(self) -> Series:
        return self.frames[0].series

    @cached_property
    def positions_mm(self) -> Doubles:
        return np.array([frame.position_mm for frame in self.frames])

    @cached_property
    def depths_mm(self) -> Doubles:
        return self.positions_mm @ self.series.layout.normal

    @property
    def sideways_mm(self) -> Doubles:
        """How far to the patient's left the centre of each slice lies."""
        sideways: Doubles = self.positions_mm[:, 0] + self.series.layout.centre_mm[0]
        return sideways

    @cached_property
    def grid(self) -> Grid:
        """As if the slices were evenly spaced."""
        return self.series.layout.grid(self.positions_mm)

    @cached_property
    def marks(self) -> PhaseTags:
        """The earliest of each mark, for times may drift within a phase."""
        if len(self.frames) == 1:
            return self.frames[0].marks
        return PhaseTags(
            *np.fmin.reduce(marks_table([frame.marks for frame in self.frames])).tolist()
        )


def marks_table(marks: Sequence[PhaseTags]) -> Doubles:
    """(n, marks), with the times of day made continuous across midnight."""
    table = np.array(marks)
    for name in TIMES_OF_DAY:
        column = table[:, PhaseTags._fields.index(name)]
        column[:] = near(column, np.fmax.reduce(column))
    return table


def is_export_stamp(phase: Phase, starts_s: Doubles) -> bool:
    """Whether a few T1-weighted volumes are timed closer together than contrast can be followed."""
    t1_weighted = phase.series.repetition_ms < 50 and not phase.series.echo_planar
    few = len(starts_s) < FAST_FROM_PHASES and len(phase.frames) > 1
    return bool(t1_weighted and few and np.ptp(starts_s) < _LEAST_STANDARD_SPAN_S)


def order_keys(marks: Sequence[PhaseTags]) -> Iterator[tuple[str, Doubles]]:
    """The marks that all have and that vary, from the most to the least trusted."""
    for name, values in zip(PhaseTags._fields, marks_table(marks).T, strict=True):
        if name in ("dynamic_s", "trigger_s") and not np.isnan(values).all():
            values = np.nan_to_num(values)  # GE leaves it out of the first phase.
        if np.ptp(values) > LEAST_SPAN_S.get(name, 0.0):
            yield name, values


def split_phases(frames: Sequence[Frame]) -> tuple[list[Phase], str]:
    """The phases in order. If the headers do not settle them, also a sentence that says why."""
    if len(frames) == 1:
        return [Phase(frames)], ""
    depths = np.array([frame.position_mm for frame in frames]) @ frames[0].series.layout.normal
    order = np.argsort(depths, kind="stable")
    frames = [frames[index] for index in order]
    places = np.cumsum(np.diff(depths[order], prepend=depths.min()) > SAME_PLACE_MM)
    counts = np.bincount(places)
    problem = ""
    labels = _labels([frame.marks for frame in frames], places, counts)
    if labels is None:
        labels = np.arange(len(frames)) - np.searchsorted(places, places)
        problem = UNORDERED
        if counts.min() < counts.max():
            problem = (
                f"Slice {counts.argmin() + 1} has {counts.min()} images where others have "
                f"{counts.max()}, and the headers do not tell which phase lacks one."
            )
    phases: list[list[Frame]] = [[] for _ in range(labels.max() + 1)]
    for frame, label in zip(frames, labels.tolist(), strict=True):
        phases[label].append(frame)
    return [Phase(phase) for phase in phases], problem


def _labels(marks: Sequence[PhaseTags], places: Array, counts: Array) -> Array | None:
    """The phase of each frame, by the first mark that gives a consistent answer."""
    repeats = int(counts.max())
    for name, values in order_keys(marks):
        distinct, labels = np.unique(values, return_inverse=True)
        by_value = labels if _one_each(labels, places) else None
        if name == "temporal_index":
            # Some writers number the slices of a single volume this way.
            if by_value is not None and (repeats > 1 or len(distinct) < len(places)):
                return by_value
        elif repeats > 1:
            # A phase that lies between the slices of the others repeats no position.
            alike = len(distinct) == repeats + 1 and not np.ptp(np.bincount(labels))
            if by_value is not None and alike and np.ptp(counts):
                return by_value
            if (by_rank := _by_rank(name, values, places, counts)) is not None:
                return by_rank
    return np.zeros(len(places), np.intp) if repeats == 1 else None


def _by_rank(name: str, values: Doubles, places: Array, counts: Array) -> Array | None:
    """Rank the frames at each position, if value = phase's part + position's part, near enough.

    Where a position lacks frames, those parts tell which phases the remaining ones belong to.
    """
    full = counts == counts.max()
    order = np.lexsort((values, places))
    order = order[full[places[order]]]
    table = values[order].reshape(-1, counts.max())
    if np.diff(table).min() <= 0:
        return None
    of_phase = np.median(table, axis=0)
    of_place = np.median(table - of_phase, axis=1)
    slack = np.diff(of_phase).min() / 2
    # Scanners may round the time of acquisition to whole seconds.
    rounding = 1.001 if name in ("reference_s", "frame_start_s", "acquisition_s") else 0.0
    additive = np.abs(table - of_phase - of_place[:, None]).max() < max(slack, rounding)
    in_blocks = name.endswith("number") and np.all(table.max(0)[:-1] < table.min(0)[1:])
    if not (additive or in_blocks):
        return None
    labels = np.empty(len(values), np.intp)
    labels[order] = np.tile(np.arange(counts.max()), len(table))
    if full.all():
        return labels
    known = np.flatnonzero(full)
    slope = np.median(np.diff(of_place) / np.diff(known)) if len(known) > 1 else 0.0
    expected = np.median(of_place - slope * known) + slope * np.arange(len(counts))
    rest = ~full[places]
    own = values[rest] - expected[places[rest]]
    labels[rest] = np.searchsorted((of_phase[:-1] + of_phase[1:]) / 2, own)
    errors = np.concatenate([own - of_phase[labels[rest]], of_place - expected[known]])
    return labels if np.abs(errors).max() < slack and _one_each(labels, places) else None


def _one_each(labels: Array, places: Array) -> bool:
    return len(np.unique(labels * (places[-1] + 1) + places)) == len(labels)
