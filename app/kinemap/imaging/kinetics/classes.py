"""The BI-RADS kinetic classes of curves, which are (n, t) in % enhancement.

With S0, S1 and S2 the pre-contrast, early and late signals, the initial phase is judged by
100 (S1 − S0) / S0 and the delayed phase by 100 (S2 − S1) / S1.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Bytes, Floats
from kinemap.imaging.timing.phase_times import Timing

SLOW, MEDIUM, FAST = range(3)
INITIAL_NAMES = ("slow", "medium", "fast")
PERSISTENT, PLATEAU, WASHOUT = range(3)
DELAYED_NAMES = ("persistent", "plateau", "wash-out")

MEDIUM_FROM_PERCENT = 50.0
FAST_ABOVE_PERCENT = 100.0
PLATEAU_WITHIN_PERCENT = 10.0
ROUNDING_PERCENT = 1e-4
"""Whole-number signals often lie exactly on a threshold; float32 must not move them across."""


@dataclass(frozen=True)
class TimePoints:
    """The early and late frames. `delayed` is whether they can show a delayed phase."""

    early: slice
    late: slice
    delayed: bool


def time_points(
    timing: Timing, early_s: float | None = None, late_s: float | None = None
) -> TimePoints:
    early, late = timing.early(early_s), timing.late(late_s)
    return TimePoints(early, late, timing.has_delayed(early, late))


def enhancement_at(curves: Floats, frames: slice) -> Floats:
    """(n,) mean enhancement over some frames, in %."""
    chosen = curves[:, frames]
    total = chosen[:, 0].astype(np.float32)
    # Frame by frame, so that the sum's rounding does not depend on the strides.
    for frame in chosen.T[1:]:
        total += frame
    return total / np.float32(chosen.shape[1])


def delayed_change_percent(curves: Floats, points: TimePoints) -> Floats:
    """(n,) 100 (S2 − S1) / S1, with S1 held to at least 1% of S0."""
    early, late = enhancement_at(curves, points.early), enhancement_at(curves, points.late)
    return np.asarray(100 * (late - early) / np.maximum(100 + early, 1), np.float32)


def initial_classes(
    curves: Floats,
    points: TimePoints,
    medium_from_percent: float = MEDIUM_FROM_PERCENT,
    fast_above_percent: float = FAST_ABOVE_PERCENT,
) -> Bytes:
    """(n,) SLOW, MEDIUM or FAST. A curve on a threshold is MEDIUM."""
    return _thirds(enhancement_at(curves, points.early), medium_from_percent, fast_above_percent)


def delayed_classes(
    curves: Floats, points: TimePoints, within_percent: float = PLATEAU_WITHIN_PERCENT
) -> Bytes:
    """(n,) PERSISTENT, PLATEAU or WASHOUT, where `points.delayed`. A threshold is PLATEAU."""
    return _thirds(-delayed_change_percent(curves, points), -within_percent, within_percent)


def _thirds(percent: Floats, low: float, high: float) -> Bytes:
    reaches_low = (percent >= low - ROUNDING_PERCENT).astype(np.uint8)
    return reaches_low + (percent > high + ROUNDING_PERCENT)
