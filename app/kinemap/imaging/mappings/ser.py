"""The signal enhancement ratio, (S1 − S0) / (S2 − S0), in the five bands of the I-SPY trial."""

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.kinetics.classes import enhancement_at
from kinemap.imaging.kinetics.settings import why_no_delayed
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
)

BOUNDS = tuple(
    Parameter(f"ser_{band}", f"Band {band} ends at", bound, 0, 10)
    for band, bound in enumerate((0.9, 1.0, 1.3, 1.75), 1)
)
_COLOURS = ((46, 100, 214), (138, 66, 190), (28, 150, 76), (216, 44, 44), (206, 170, 16))
_CONCERN = np.array([0, 1, 1, 2, 2])
_ROUNDING = 1e-6


def _obstacle(exam: Exam, settings: ColourSettings) -> str | None:
    points = settings.points(exam)
    if points.delayed:
        return None
    return needs_times(exam, settings) or why_no_delayed(exam.timing, points)


def _prepare(given: MappingInput) -> Colouring:
    timing, settings = given.exam.timing, given.settings
    points = settings.points(given.exam)
    bounds = [bound.value(settings) for bound in BOUNDS]
    if bounds != sorted(bounds):
        raise InputError("Each SER band must end at or above the one before it.")
    swatches = palette.shades(palette.AMOUNT, 5) if settings.colour_blind else _COLOURS
    rgba = palette.table(swatches)

    def values(curves: Floats, _: Array | None) -> dict[str, Floats]:
        early, late = enhancement_at(curves, points.early), enhancement_at(curves, points.late)
        ratio = np.divide(early, late, out=np.full_like(early, np.nan), where=late != 0)
        return {"ser": ratio, "pe": early}

    def bands(curves: Floats) -> Array:
        early, late = enhancement_at(curves, points.early), enhancement_at(curves, points.late)
        # Multiplied out, a curve that washes out to its baseline or below lands in the top band.
        return np.asarray(sum(early > (bound + _ROUNDING) * late for bound in bounds))

    def colours(curves: Floats, _: Array | None) -> Bytes:
        return palette.look_up(rgba, bands(curves), enhancement_at(curves, points.early) > 0)

    names = [*(f"to {bound:g}" for bound in bounds), f"above {bounds[-1]:g}"]
    legend = Legend(
        MAPPING.title,
        tuple(map(Key, names, zip(swatches))),
        f"(S1 − S0) / (S2 − S0), with S1 at {timing.label(points.early)} "
        f"and S2 at {timing.label(points.late)}",
    )
    return Colouring(MAPPING.name, legend, colours, values, lambda curves: _CONCERN[bands(curves)])


MAPPING = Mapping("ser", "Signal enhancement ratio (SER)", _prepare, _obstacle, BOUNDS)
