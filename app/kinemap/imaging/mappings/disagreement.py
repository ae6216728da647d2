"""Where two mappings tell different stories about the same prototypes."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.imaging.mappings.base import Colouring


@dataclass(frozen=True, eq=False)
class Disagreement:
    """`tiles` is (prototypes,); `rule` says what being marked means."""

    tiles: Mask
    rule: str


def disagreement(first: Colouring, second: Colouring, prototypes: Floats) -> Disagreement:
    """Among the tiles that both colour, those whose colours read differently."""
    colours = [each.colours(prototypes, None) for each in (first, second)]
    shown = np.flatnonzero((colours[0][:, 3] > 0) & (colours[1][:, 3] > 0))
    tiles = np.zeros(len(prototypes), np.bool_)
    concerns = [each.concern(prototypes)[shown] for each in (first, second) if each.concern]
    if not concerns:
        return Disagreement(tiles, "Neither mapping ranks its colours, so no tile is marked.")
    rule = "Marked: the two colours read as different levels of concern (low, middling, high)."
    if len(concerns) == 1:
        ranked, unranked = (first, 1) if first.concern else (second, 0)
        concerns.append(concerns[0][_look_alikes(colours[unranked][shown])])
        rule = (
            f"Marked: {ranked.legend.title} ranks the tile differently from the one that "
            "looks most like it in the other mapping."
        )
    one, other = concerns
    tiles[shown] = (one != other) & (one >= 0) & (other >= 0)
    return Disagreement(tiles, rule)


def _look_alikes(colours: Array) -> Array:
    """For each colour, the index of the nearest other one."""
    if len(colours) < 2:
        return np.arange(len(colours))
    from scipy.spatial import KDTree

    _, pairs = KDTree(colours).query(colours, 2)
    nearest, second = np.transpose(pairs)
    return np.asarray(np.where(nearest == np.arange(len(colours)), second, nearest))
