"""The colours of the mappings, and lookup tables of them.

They lie over grey slices and under a white curve, so none is near black or near white.
"""

from collections.abc import Sequence

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.imaging.habitats.clustering import NO_CLASS, Habitats
from kinemap.imaging.mappings.base import Colour, ColourSettings

Ramp = tuple[Colour, ...]
LEVELS = 256

_DELAYED: tuple[Ramp, ...] = (
    ((28, 56, 134), (50, 112, 226)),
    ((16, 88, 50), (28, 160, 80)),
    ((120, 22, 30), (220, 44, 44)),
)
_DELAYED_COLOUR_BLIND: tuple[Ramp, ...] = (
    ((50, 32, 150), (78, 52, 236)),
    ((48, 142, 170), (66, 170, 202)),
    ((156, 66, 0), (226, 106, 0)),
)
INITIAL: Ramp = ((104, 88, 22), (190, 160, 24))
"""Gold, for enhancement with no delayed phase: it is the hue of no delayed class."""
AMOUNT: Ramp = ((62, 28, 140), (128, 30, 162), (188, 56, 130), (220, 100, 78), (232, 152, 38))
"""Lightness rises all the way, so it reads in order with any colour vision."""
NEUTRAL: Colour = (128, 128, 128)
_HABITATS: tuple[Ramp, ...] = (
    ((84, 70, 190), (56, 120, 236), (110, 204, 246)),
    ((10, 116, 112), (40, 172, 80), (168, 220, 96)),
    ((146, 36, 122), (228, 48, 52), (250, 160, 72)),
)
_HABITATS_COLOUR_BLIND: tuple[Ramp, ...] = (
    ((52, 30, 150), (84, 60, 240), (168, 150, 250)),
    ((20, 100, 122), (66, 170, 202), (176, 228, 238)),
    ((124, 50, 4), (226, 106, 0), (250, 192, 110)),
)
_BACKGROUND: Colour = (96, 104, 118)


def delayed_ramps(settings: ColourSettings) -> tuple[Ramp, ...]:
    """Dim to bright, for persistent, plateau and wash-out."""
    return _DELAYED_COLOUR_BLIND if settings.colour_blind else _DELAYED


def shades(ramp: Ramp, count: int) -> Ramp:
    """`count` colours at even steps along a ramp."""
    at = np.linspace(0, len(ramp) - 1, count)
    channels = [np.interp(at, range(len(ramp)), channel) for channel in zip(*ramp, strict=True)]
    return tuple(map(tuple, np.rint(channels).astype(int).T.tolist()))


def opaque(channels: Floats) -> Bytes:
    """(n, 4) RGBA from (3, n) red, green and blue, each from 0 to 255."""
    rgba = np.full((channels.shape[1], 4), 255, np.uint8)
    for index, channel in enumerate(channels):
        rgba[:, index] = channel + 0.5
    return rgba


def table(colours: Sequence[Colour]) -> Bytes:
    """(n + 1, 4) RGBA. The last row, index −1, is no colour."""
    return np.array([*((*colour, 255) for colour in colours), (0, 0, 0, 0)], np.uint8)


def look_up(rgba: Bytes, indices: Array, coloured: Array) -> Bytes:
    """(n, 4) rows of a `table` where `coloured`, and no colour elsewhere."""
    return rgba.take(np.where(coloured, indices.astype(np.intp), -1), axis=0)


def thirds(steps: Array) -> Array:
    """0, 1 or 2: the third of the ramp that each of its `levels` lies in."""
    return np.asarray(steps * 3 // LEVELS)


def levels(values: Floats, low: float, high: float) -> Array:
    """(n,) steps of a ramp of LEVELS from `low` to `high`. NaN gives the first."""
    steps = (values - np.float32(low)) * np.float32((LEVELS - 1) / (high - low))
    nearest: Array = (np.fmin(np.fmax(steps, 0), LEVELS - 1) + 0.5).astype(np.intp)
    return nearest


AMOUNT_TABLE = table(shades(AMOUNT, LEVELS))


def habitat_colours(habitats: Habitats, settings: ColourSettings) -> tuple[Colour, ...]:
    """A colour for each habitat: the hue tells its delayed class, and the stronger is the lighter.

    The background habitat is grey.
    """
    families = _HABITATS_COLOUR_BLIND if settings.colour_blind else _HABITATS
    colours = [_BACKGROUND] * len(habitats)
    delayed = habitats.delayed[: len(habitats) - habitats.has_background]
    for kind in np.unique(delayed).tolist():
        weakest_first = np.flatnonzero(delayed == kind)[::-1].tolist()
        ramp = AMOUNT if kind == NO_CLASS else families[kind]
        # One or two habitats keep to the middle of the ramp, which has the class's usual hue.
        steps = {1: shades(ramp, 3)[1:], 2: shades(ramp, 11)[3::6]}.get(len(weakest_first))
        for habitat, colour in zip(
            weakest_first, steps or shades(ramp, len(weakest_first)), strict=False
        ):
            colours[habitat] = colour
    return tuple(colours)
