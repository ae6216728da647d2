"""BI-RADS kinetics (Kuhl): hue from the delayed class, one of three shades from the initial one."""

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.errors import InputError
from kinemap.imaging.kinetics import classes as kinetics
from kinemap.imaging.kinetics.settings import delayed_rule, why_no_delayed
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.base import (
    FAST_ABOVE,
    MEDIUM_FROM,
    PLATEAU_WITHIN,
    Colouring,
    Key,
    Legend,
    Mapping,
    MappingInput,
    needs_times,
)
from kinemap.imaging.mappings.delayed import delayed_concern, kinetic_values


def _prepare(given: MappingInput) -> Colouring:
    timing, settings = given.exam.timing, given.settings
    points = settings.points(given.exam)
    medium, fast, within = (parameter.value(settings) for parameter in MAPPING.parameters)
    if medium > fast:
        raise InputError(f"A medium rise ({medium:g}%) cannot start above a fast one ({fast:g}%).")
    ramps = palette.delayed_ramps(settings) if points.delayed else (palette.INITIAL,)
    shades = [palette.shades(ramp, 3) for ramp in ramps]
    rgba = palette.table([colour for three in shades for colour in three])

    def colours(curves: Floats, _: Array | None) -> Bytes:
        index = kinetics.initial_classes(curves, points, medium, fast)
        if points.delayed:
            index += 3 * kinetics.delayed_classes(curves, points, within)
        return palette.look_up(rgba, index, kinetics.enhancement_at(curves, points.early) > 0)

    def values(curves: Floats, _: Array | None) -> dict[str, Floats]:
        classes = {"initial_class": kinetics.initial_classes(curves, points, medium, fast)}
        if points.delayed:
            classes["delayed_class"] = kinetics.delayed_classes(curves, points, within)
        # From 1, as 0 is the background of a value map.
        numbered = {name: found.astype(np.float32) + 1 for name, found in classes.items()}
        return kinetic_values(points, curves) | numbered

    rise = f"slow below {medium:g}%, fast above {fast:g}%"
    if points.delayed:
        keys = tuple(map(Key, kinetics.DELAYED_NAMES, shades))
        rule = f"{delayed_rule(timing, points, within)}. Brighter: initial rise, {rise}"
        legend = Legend(MAPPING.title, keys[::-1], rule)
    else:
        keys = tuple(map(Key, kinetics.INITIAL_NAMES, zip(shades[0])))
        rule = f"Rise to {timing.label(points.early)}, (S1 − S0) / S0: {rise}"
        legend = Legend("Initial enhancement", keys[::-1], rule, why_no_delayed(timing, points))
    return Colouring(MAPPING.name, legend, colours, values, delayed_concern(points, within))


MAPPING = Mapping(
    "kinetics", "BI-RADS kinetics", _prepare, needs_times, (MEDIUM_FROM, FAST_ABOVE, PLATEAU_WITHIN)
)
