"""What the mappings that judge the delayed phase have in common."""

from collections.abc import Callable
from functools import partial

from kinemap.arrays import Array, Floats
from kinemap.imaging.kinetics.classes import (
    TimePoints,
    delayed_change_percent,
    delayed_classes,
    enhancement_at,
)


def delayed_concern(points: TimePoints, within_percent: float) -> Callable[[Floats], Array] | None:
    classes = partial(delayed_classes, points=points, within_percent=within_percent)
    return classes if points.delayed else None


def kinetic_values(points: TimePoints, curves: Floats) -> dict[str, Floats]:
    """`pe` is the early enhancement; it and `delayed_change` are in %."""
    values = {"pe": enhancement_at(curves, points.early)}
    if points.delayed:
        values["delayed_change"] = delayed_change_percent(curves, points)
    return values
