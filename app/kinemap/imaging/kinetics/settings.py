"""The time points and thresholds by which curves are classed, for colours and measurements."""

from dataclasses import dataclass

from kinemap.imaging.kinetics.classes import (
    FAST_ABOVE_PERCENT,
    MEDIUM_FROM_PERCENT,
    PLATEAU_WITHIN_PERCENT,
    TimePoints,
    time_points,
)
from kinemap.imaging.timing.phase_times import Timing


@dataclass(frozen=True)
class KineticSettings:
    """The rule of the BI-RADS kinetic classes.

    early_s, late_s: the time points in seconds from injection. None is the phase nearest 90 s, and
        the last phase.
    medium_percent, fast_percent: the initial rise from which it is medium, and above which fast.
    plateau_percent: the delayed change within which a curve is a plateau.
    """

    early_s: float | None = None
    late_s: float | None = None
    medium_percent: float = MEDIUM_FROM_PERCENT
    fast_percent: float = FAST_ABOVE_PERCENT
    plateau_percent: float = PLATEAU_WITHIN_PERCENT

    def points(self, timing: Timing) -> TimePoints:
        return time_points(timing, self.early_s, self.late_s)


def delayed_rule(timing: Timing, points: TimePoints, within_percent: float) -> str:
    return (
        f"(S2 − S1) / S1 from {timing.label(points.early)} to {timing.label(points.late)}: "
        f"plateau within ±{within_percent:g}%"
    )


def why_no_delayed(timing: Timing, points: TimePoints) -> str:
    if points.late.start < points.early.stop:
        return "No delayed phase: no late point follows the early one."
    return f"No delayed phase: {timing.label(points.late)} is too soon to judge wash-out."
