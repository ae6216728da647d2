"""From the times that files give to frame centres in seconds from the injection."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES, Injection, Timing

DAY_S = 24 * 3600.0
_LONGEST_EXAM_S = 6 * 3600.0
_SHORTEST_STEP_S = 0.02
_LONGEST_ASSUMED_S = 180.0
_LONGEST_WAIT_S = 300.0
"""A recorded injection longer than this before the first enhanced phase is not believed."""


@dataclass(frozen=True, eq=False)
class Clock:
    """When each phase began, on any one scale of seconds. A phase that is missing has NaN.

    `centres_s`, the `duration_s` of a phase and `injection_s` are there if the files record them.
    """

    name: str
    starts_s: Doubles
    centres_s: Doubles | None = None
    duration_s: float = np.nan
    injection_s: float = np.nan


def rises_plausibly(times_s: Doubles, least_span_s: float = 0.0) -> bool:
    steps = np.diff(times_s)
    return bool(
        np.all(steps >= _SHORTEST_STEP_S) and least_span_s <= steps.sum() <= _LONGEST_EXAM_S
    )


def near(times_of_day_s: Doubles, reference_s: float) -> Doubles:
    """Times of day moved by whole days to lie nearest a reference, so that midnight is no step."""
    return times_of_day_s - DAY_S * np.rint((times_of_day_s - reference_s) / DAY_S)


def baseline_frames(times_s: Sequence[float], arrival: int) -> int:
    """How many phases are baseline, by their times from injection and the arrival in the images."""
    before_injection = sum(time <= 0 for time in times_s)
    if before_injection and len(times_s) < FAST_FROM_PHASES:
        return before_injection
    return max(before_injection, arrival)


def timing_from(
    clock: Clock | None, kept: Sequence[int], arrival: int | None, first_lost: bool = False
) -> Timing:
    """The timing of the `kept` phases of a clock. `arrival` counts among them.

    `first_lost` says that the first post-contrast phase is not among the clock's phases at all.
    """
    baseline = arrival or 1
    skips = kept[baseline] > kept[baseline - 1] + 1 and len(kept) < FAST_FROM_PHASES
    if clock is None:
        injection = Injection.UNKNOWN if first_lost or skips else Injection.GIVEN
        return Timing(len(kept), None, baseline, injection=injection)
    starts = clock.starts_s
    # A phase that was left out may have been the first after the injection.
    first = kept[baseline - 1] + 1
    if not starts[kept[baseline - 1]] < starts[first] <= starts[kept[baseline]]:
        first, first_lost = kept[baseline], first_lost or skips
    duration, assumed = _duration_s(clock, first)
    centres = (starts + duration / 2 if clock.centres_s is None else clock.centres_s)[list(kept)]
    times = centres - clock.injection_s
    if _believable(times, arrival):
        baseline = baseline_frames(times.tolist(), baseline)
        injection, words = Injection.RECORDED, "injection as recorded"
    else:
        times = centres - starts[first]
        injection = Injection.ASSUMED
        words = "injection taken as the start of the first post-contrast phase"
        if first_lost:
            injection, words = Injection.UNKNOWN, "injection unknown"
    if assumed and clock.centres_s is None:
        words += f"; phases taken to last {duration:.0f} s"
    rounded = tuple(np.round(times, 4).tolist())
    return Timing(len(kept), rounded, baseline, f"{clock.name}; {words}", injection)


def _duration_s(clock: Clock, first: int) -> tuple[float, bool]:
    """How long a phase lasts, and whether that is a mere assumption."""
    steps = np.diff(clock.starts_s[first:])
    steps = steps[steps > 0]
    room = steps.min() if steps.size else clock.starts_s[first] - np.nanmin(clock.starts_s)
    # Some scanners record the duration of the whole series.
    if 0 < clock.duration_s <= 1.05 * room:
        return clock.duration_s, False
    if steps.size:
        return float(median_low(steps.tolist())), False
    return min(float(room), _LONGEST_ASSUMED_S), True


def _believable(times_s: Doubles, arrival: int | None) -> bool:
    """Whether times from a recorded injection agree with the images."""
    after = times_s[times_s > 0]
    if not after.size or (times_s[0] > 0 and len(times_s) < FAST_FROM_PHASES):
        return False
    first_enhanced_s = after[0] if arrival is None else times_s[arrival]
    return bool(first_enhanced_s > 0 and after[0] <= _LONGEST_WAIT_S)
