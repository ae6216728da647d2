"""Carrying curves from one protocol's times to another's. Only post-contrast phases are carried."""

from collections.abc import Sequence

import numpy as np

from kinemap.arrays import Doubles, Floats
from kinemap.imaging.timing.phase_times import Timing, minutes_and_seconds

WASH_IN_S = 60.0
"""Before its first phase, a curve is taken to rise as 1 − exp(−t / WASH_IN_S)."""
SOONER_SHARE = 0.3
SOONER_S = 20.0
LATER_SHARE = 0.2
"""How far before the first phase (a share of its time, or seconds) and after the last is safe."""


def post_contrast_s(timing: Timing, purpose: str) -> tuple[float, ...]:
    return tuple(timing.seconds(purpose)[timing.baseline_frames :].tolist())


def covers(known_s: Sequence[float], wanted_s: Sequence[float]) -> bool:
    """Whether curves known at some times can be told at others."""
    soonest = known_s[0] - max(SOONER_SHARE * known_s[0], SOONER_S)
    return wanted_s[0] >= soonest and wanted_s[-1] <= known_s[-1] + LATER_SHARE * abs(known_s[-1])


def span_label(times_s: Sequence[float]) -> str:
    first, last = minutes_and_seconds(times_s[0]), minutes_and_seconds(times_s[-1])
    return f"{first} min" if len(times_s) == 1 else f"{first} to {last} min"


def resampling(known_s: Sequence[float], wanted_s: Sequence[float]) -> Floats:
    """(known, wanted) weights, so that `curves @ weights` are the curves at the wanted times.

    Curves are linear between phases and level after the last, which invents no wash-out.
    """
    wanted = np.array(wanted_s)
    weights = np.array([np.interp(wanted, known_s, unit) for unit in np.eye(len(known_s))])
    if known_s[0] > 0:
        weights[0] *= np.clip(_risen(wanted) / _risen(np.array(known_s[:1])), 0, 1)
    return weights.astype(np.float32)


def _risen(times_s: Doubles) -> Doubles:
    return -np.expm1(-np.maximum(times_s, 0) / WASH_IN_S)
