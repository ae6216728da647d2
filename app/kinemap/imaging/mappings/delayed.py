"""What the mappings that judge the delayed phase have in common."""

from collections.abc import Callable
from functools import partial

from kinemap.arrays import Array, Floats
from kinemap.imaging.kinetics.classes import (
    PLATEAU_WITHIN_PERCENT,
    TimePoints,
    delayed_change_percent,
    delayed_classes,
    enhancement_at,
)
from kinemap.imaging.mappings.base import Parameter
from kinemap.imaging.timing.phase_times import Timing

PLATEAU_WITHIN = Parameter(
    "plateau_percent", "Plateau within ±", PLATEAU_WITHIN_PERCENT, 0, 50, "%"
)


def delayed_rule(timing: Timing, points: TimePoints, within_percent: float) -> str:
    return (
        f"(S2 − S1) / S1 from {timing.label(points.early)} to {timing.label(points.late)}: "
        f"plateau within ±{within_percent:g}%"
    )


def why_no_delayed(timing: Timing, points: TimePoints) -> str:
    if points.late.start < points.early.stop:
        return "No delayed phase: no late point follows the early one."
    return f"No delayed phase: {timing.label(points.late)} is too soon to judge wash-out."


def delayed_concern(points: TimePoints, within_percent: float) -> Callable[[Floats], Array] | None:
    classes = partial(delayed_classes, points=points, within_percent=within_percent)
    return classes if points.delayed else None


def kinetic_values(points: TimePoints, curves: Floats) -> dict[str, Floats]:
    """`pe` is the early enhancement; it and `delayed_change` are in %."""
    values = {"pe": enhancement_at(curves, points.early)}
    if points.delayed:
        values["delayed_change"] = delayed_change_percent(curves, points)
    return values
