"""Which of the times in the headers to believe."""

from collections.abc import Iterator, Sequence

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.timing.frame_times import Clock, near, rises_plausibly
from kinemap.io.dicom.frames import PhaseTags, time_of_day_s
from kinemap.io.dicom.grouping.phases import LEAST_SPAN_S, Phase, is_export_stamp, marks_table
from kinemap.io.dicom.series import number

_REFERENCE = "frame reference time"
_ACQUIRED = "acquisition time"
_ABSENT = PhaseTags(*[np.nan] * len(PhaseTags._fields))


def clock_of(phases: Sequence[Phase | None], kept: Sequence[int]) -> Clock | None:
    """The first clock that rises plausibly over the `kept` phases. Repetition time is no clock."""
    present = [phase for index in kept if (phase := phases[index])]
    table = marks_table([phase.marks if phase else _ABSENT for phase in phases])
    marks = dict(zip(PhaseTags._fields, table.T, strict=True))
    values = present[len(present) // 2].frames[0].values
    durations_s = (
        number(values, "FrameAcquisitionDuration") / 1e3,
        number(values, "AcquisitionDuration"),
        number(values, "GeDuration") / 1e6,
    )
    duration_s = next((duration for duration in durations_s if duration > 0), np.nan)
    recorded = [
        time_of_day_s(phase.frames[0].values, "ContrastBolusStartTime") for phase in present
    ]
    one_series = len({phase.series.uid for phase in present}) == 1
    resolution_s = number(values, "TemporalResolution") / 1e3 if one_series else np.nan
    for name, starts, least_span_s, of_day in _clocks(marks, one_series, resolution_s):
        if not rises_plausibly(starts[list(kept)], least_span_s):
            continue
        if name == _ACQUIRED and is_export_stamp(present[0], starts[list(kept)]):
            continue
        injection_s = (
            np.fmin.reduce(near(np.array(recorded), starts[kept[0]])) if of_day else np.nan
        )
        if name != _REFERENCE:
            return Clock(name, starts, None, duration_s, injection_s)
        # These are centres already, unless the scanner merely repeats the starts in them.
        began = near(marks["frame_start_s"], starts[kept[0]])
        if np.all((starts - began)[list(kept)] > 0):
            return Clock(name, began, starts, duration_s, injection_s)
        if not np.array_equal(starts, began, equal_nan=True):
            half_s = np.fmin(duration_s, np.diff(starts[list(kept)]).min()) / 2
            return Clock(name, starts - half_s, starts, duration_s, injection_s)
    return None


def _clocks(
    marks: dict[str, Doubles], one_series: bool, resolution_s: float
) -> Iterator[tuple[str, Doubles, float, bool]]:
    """Each clock's name, its times, the least span to believe, and whether it tells the hour."""
    acquired = marks["acquisition_s"]
    yield _REFERENCE, marks["reference_s"], 0.0, True
    yield "frame acquisition time", marks["frame_start_s"], 0.0, True
    yield _ACQUIRED, acquired, 0.0, True
    for name, mark in (("Philips dynamic time", "dynamic_s"), ("trigger time", "trigger_s")):
        offsets = marks[mark].copy()
        # These count from the start of their series, and GE leaves a 0 out.
        starts_series = np.diff(marks["series_number"], prepend=np.nan) != 0
        starts_series[1:] &= not one_series
        offsets[starts_series & np.isnan(offsets)] = 0.0
        least_span_s = LEAST_SPAN_S.get(mark, 0.0)
        if np.ptp(np.nan_to_num(offsets)) <= least_span_s:
            continue
        if not one_series:
            yield name, acquired + offsets, least_span_s, True
        elif np.fmax.reduce(acquired) == np.fmin.reduce(acquired):
            yield name, np.fmin.reduce(acquired) + offsets, least_span_s, True
        else:
            yield name, offsets, least_span_s, False
    yield "content time", marks["content_s"], LEAST_SPAN_S["content_s"], True
    yield "series time", marks["series_s"], LEAST_SPAN_S["series_s"], True
    yield (
        "temporal resolution",
        resolution_s * np.arange(len(acquired), dtype=np.float64),
        5.0,
        False,
    )
