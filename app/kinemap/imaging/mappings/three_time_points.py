"""Three time points (Degani): hue from the delayed change, brightness from the wash-in rate."""

from kinemap.arrays import Array, Bytes, Floats
from kinemap.imaging.kinetics.classes import DELAYED_NAMES, delayed_classes, enhancement_at
from kinemap.imaging.kinetics.settings import delayed_rule, why_no_delayed
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.base import (
    PLATEAU_WITHIN,
    Colouring,
    Key,
    Legend,
    Mapping,
    MappingInput,
    Parameter,
    needs_times,
)
from kinemap.imaging.mappings.delayed import delayed_concern, kinetic_values

# The ramp's ends are set as enhancement, not as rates: a protocol whose early phase comes at three
# minutes measures a third of the rate of one at one minute, and would be dim throughout.
BRIGHTEST = Parameter("brightest_percent", "Brightest from", 150, 30, 1000, "%")
_DIMMEST_SHARE = 1 / 3


def _prepare(given: MappingInput) -> Colouring:
    timing, settings = given.exam.timing, given.settings
    points = settings.points(given.exam)
    within, brightest = PLATEAU_WITHIN.value(settings), BRIGHTEST.value(settings)
    dimmest = brightest * _DIMMEST_SHARE
    start_s = timing.axis_s[timing.baseline_frames - 1]
    rise_min = float(timing.axis_s[points.early].mean() - start_s) / 60
    ramps = palette.delayed_ramps(settings) if points.delayed else (palette.INITIAL,)
    rgba = palette.table([c for ramp in ramps for c in palette.shades(ramp, palette.LEVELS)])

    def colours(curves: Floats, _: Array | None) -> Bytes:
        early = enhancement_at(curves, points.early)
        index = palette.levels(early, dimmest, brightest)
        if points.delayed:
            index += delayed_classes(curves, points, within).astype(index.dtype) * palette.LEVELS
        return palette.look_up(rgba, index, early > 0)

    def values(curves: Floats, _: Array | None) -> dict[str, Floats]:
        found = kinetic_values(points, curves)
        return found | {"wash_in": found["pe"] / rise_min}

    rates = f"{dimmest / rise_min:.0f}", f"{brightest / rise_min:.0f}%/min"
    if points.delayed:
        keys = tuple(map(Key, DELAYED_NAMES, ramps))[::-1]
        rule = f"{delayed_rule(timing, points, within)}. Brighter: wash-in {'–'.join(rates)}"
        legend = Legend(MAPPING.title, keys, rule)
    else:
        legend = Legend(
            "Initial enhancement",
            (Key("wash-in", palette.INITIAL, rates),),
            f"Rise to {timing.label(points.early)}, (S1 − S0) / S0 per minute",
            why_no_delayed(timing, points),
        )
    return Colouring(MAPPING.name, legend, colours, values, delayed_concern(points, within))


MAPPING = Mapping(
    "3tp", "Three time points (3TP)", _prepare, needs_times, (PLATEAU_WITHIN, BRIGHTEST)
)
