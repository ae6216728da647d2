"""Maps of one number per curve: peak, time to peak, steepest slope and area under the curve."""

from collections.abc import Callable

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.base import (
    Colouring,
    ColourSettings,
    Key,
    Legend,
    Mapping,
    MappingInput,
    Parameter,
    needs_times,
    no_obstacle,
)
from kinemap.imaging.timing.phase_times import AVERAGE_WITHIN_S, Timing, minutes_and_seconds

PEAK_TOP = Parameter("peak_top_percent", "Top of the scale", 250, 10, 2000, "%")
SLOPE_TOP = Parameter("slope_top", "Top of the scale", 150, 10, 5000, "%/min")
MEAN_TOP = Parameter("auc_top_percent", "Top of the scale, as a mean of", 200, 10, 2000, "%")


def _ramp(
    mapping: Mapping,
    timing: Timing,
    measure: Callable[[Floats], Floats],
    cool_and_hot: tuple[float, float],
    ends: tuple[str, str],
    rule: str,
) -> Colouring:
    def levels(curves: Floats) -> Array:
        return palette.levels(measure(curves), *cool_and_hot)

    def colours(curves: Floats, _: Array | None) -> Bytes:
        return palette.look_up(palette.AMOUNT_TABLE, levels(curves), _peak(curves, timing) > 0)

    return Colouring(
        mapping.name,
        Legend(mapping.title, (Key("", palette.AMOUNT, ends),), rule),
        colours,
        lambda curves, _: {mapping.name: measure(curves)},
        lambda curves: palette.thirds(levels(curves)),
    )


def _up_to(top: float, unit: str) -> tuple[tuple[float, float], tuple[str, str]]:
    """A ramp's ends and their labels. The lowest fifth is mostly gated out, so it is skipped."""
    return (top / 5, top), (f"{top / 5:.0f}", f"{top:.0f}{unit}")


def _by_phase(curves: Floats) -> Floats:
    """(t, n): NumPy reduces across long rows many times faster than along short ones."""
    return np.ascontiguousarray(curves.T)


def _peak(curves: Floats, timing: Timing) -> Floats:
    highest: Floats = _by_phase(curves[:, timing.baseline_frames :]).max(axis=0)
    return highest


def _span(timing: Timing) -> str:
    first, last = timing.baseline_frames, timing.phases - 1
    start, end = (timing.label(slice(frame, frame + 1)) for frame in (first, last))
    return f"at {start}" if first == last else f"from {start} to {end}"


def _prepare_peak(given: MappingInput) -> Colouring:
    timing, top = given.exam.timing, PEAK_TOP.value(given.settings)
    rule = f"Highest (S − S0) / S0 {_span(timing)}"
    return _ramp(PEAK, timing, lambda c: _peak(c, timing), *_up_to(top, "%"), rule)


def _prepare_time_to_peak(given: MappingInput) -> Colouring:
    timing = given.exam.timing
    times_s = timing.axis_s[timing.baseline_frames :].astype(np.float32)

    def measure(curves: Floats) -> Floats:
        return np.asarray(times_s.take(curves[:, timing.baseline_frames :].argmax(axis=1)))

    first, last = float(times_s[0]), float(times_s[-1])
    rule = f"Time from injection to the highest signal {_span(timing)}"
    ends = minutes_and_seconds(last), f"{minutes_and_seconds(first)} min"
    return _ramp(TIME_TO_PEAK, timing, measure, (last, first), ends, rule)


def _prepare_slope(given: MappingInput) -> Colouring:
    timing, top = given.exam.timing, SLOPE_TOP.value(given.settings)
    start = timing.baseline_frames - 1
    times_s = timing.axis_s[start:]
    # Between the frames of a fast series the steepest step would be noise.
    lag = int(np.clip(round(AVERAGE_WITHIN_S / np.median(np.diff(times_s))), 1, len(times_s) - 1))
    per_min = (60 / (times_s[lag:] - times_s[:-lag])).astype(np.float32)[:, None]

    def measure(curves: Floats) -> Floats:
        phases = _by_phase(curves[:, start:])
        steepest: Floats = ((phases[lag:] - phases[:-lag]) * per_min).max(axis=0)
        return steepest

    across = "from one phase to the next" if lag == 1 else f"across {lag} frame steps"
    rule = f"Steepest rise of (S − S0) / S0 {across}, up to {minutes_and_seconds(times_s[-1])} min"
    return _ramp(SLOPE, timing, measure, *_up_to(top, "%/min"), rule)


def _prepare_area(given: MappingInput) -> Colouring:
    timing = given.exam.timing
    start = timing.baseline_frames - 1
    minutes = (timing.axis_s[start:] / 60).astype(np.float32)
    top = MEAN_TOP.value(given.settings) * float(minutes[-1] - minutes[0])

    def measure(curves: Floats) -> Floats:
        return np.asarray(np.trapezoid(_by_phase(curves[:, start:]), minutes, axis=0), np.float32)

    rule = f"Area under (S − S0) / S0 up to {minutes_and_seconds(timing.axis_s[-1])} min"
    return _ramp(AREA, timing, measure, *_up_to(top, "%·min"), rule)


def _needs_two_phases(exam: Exam, settings: ColourSettings) -> str | None:
    if exam.timing.phases - exam.timing.baseline_frames < 2:
        return "This mapping needs at least two phases after the injection."
    return needs_times(exam, settings)


PEAK = Mapping("peak", "Peak enhancement", _prepare_peak, no_obstacle, (PEAK_TOP,))
TIME_TO_PEAK = Mapping("ttp", "Time to peak", _prepare_time_to_peak, _needs_two_phases)
SLOPE = Mapping("slope", "Maximum slope", _prepare_slope, needs_times, (SLOPE_TOP,))
AREA = Mapping("auc", "Area under the curve", _prepare_area, needs_times, (MEAN_TOP,))
