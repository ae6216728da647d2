"""The habitats of a map: clusters of its prototypes (Vesanto and Alhoniemi 2000)."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.habitats.k_means import cluster
from kinemap.imaging.habitats.naming import curve_names
from kinemap.imaging.kinetics.classes import (
    MEDIUM_FROM_PERCENT,
    delayed_classes,
    enhancement_at,
    time_points,
)
from kinemap.imaging.timing.phase_times import Timing

DEFAULT_HABITATS = 6
FEWEST_HABITATS, MOST_HABITATS = 2, 12
SUB_REGIONS = 4
"""The habitats that a magnified lesion gets, besides the one for all other tissue."""
NO_CLASS = -1


@dataclass(frozen=True)
class HabitatRule:
    """The numbers by which tiles are grouped.

    least_percent: tiles with less early enhancement make up the background habitat.
    shape_weight: how much more a curve's course over time counts than its level.
    """

    least_percent: float = MEDIUM_FROM_PERCENT
    shape_weight: float = 2.0


RULE = HabitatRule()


@dataclass(frozen=True, eq=False)
class Habitats:
    """A division of a map's tiles. Habitats are indexed from 0, strongest enhancement first.

    of_tile: (tiles,) each tile's habitat.
    curves: (habitats, t) the mean of each one's prototypes, in % enhancement.
    delayed: (habitats,) the delayed class of that curve, or NO_CLASS.
    has_background: whether the last habitat gathers the tiles that were left out of the clustering.
    """

    of_tile: Array
    curves: Floats
    names: tuple[str, ...]
    delayed: Array
    has_background: bool

    def __len__(self) -> int:
        return len(self.names)

    @property
    def numbers(self) -> Array:
        """(tiles + 1,) by a voxel's label, its habitat's number from 1; 0 stays 0."""
        return np.concatenate([[0], self.of_tile + 1]).astype(np.uint8)

    def tiles(self, habitat: int) -> frozenset[int]:
        return frozenset(np.flatnonzero(self.of_tile == habitat).tolist())

    def totals(self, by_tile: Array) -> Doubles:
        """(habitats,) sums of an amount that is given by tile."""
        return np.bincount(self.of_tile, by_tile, len(self)).astype(np.float64)


def find_habitats(
    prototypes: Floats,
    timing: Timing,
    count: int = DEFAULT_HABITATS,
    voxels: Array | None = None,
    rule: HabitatRule = RULE,
) -> Habitats:
    """Divide prototypes (tiles, t) into at most `count` habitats, the background among them.

    Only the curves decide, so a saved scale has the same habitats in every exam. With `voxels`,
    a lesion's count on each tile, the habitats are that lesion's sub-regions instead.
    """
    points = time_points(timing)
    if voxels is None:
        enhances = enhancement_at(prototypes, points.early) >= rule.least_percent
        weights = enhances.astype(np.float64)
    else:
        weights = voxels.astype(np.float64)
    if not weights.any():  # A series that barely enhances still has kinds of curve.
        weights = np.ones(len(prototypes))
    used = weights > 0
    has_background = not used.all()
    features = _features(prototypes[used, timing.baseline_frames :], rule)
    found = cluster(features, weights[used], count - has_background)
    of_tile = np.full(len(prototypes), found.max() + 1)
    of_tile[used] = found

    members = (of_tile == np.arange(of_tile.max() + 1)[:, None]) * np.where(used, weights, 1)
    curves = (members @ prototypes / members.sum(axis=1, keepdims=True)).astype(np.float32)
    clustered = found.max() + 1
    order = np.arange(len(curves))
    order[:clustered] = np.argsort(-enhancement_at(curves[:clustered], points.early), kind="stable")
    curves = curves[order]
    names = curve_names(curves[:clustered], timing)
    delayed = np.full(len(curves), NO_CLASS)
    if points.delayed:
        delayed[:clustered] = delayed_classes(curves[:clustered], points)
    if has_background:
        names += ("little enhancement" if voxels is None else "other tissue",)
    return Habitats(np.argsort(order)[of_tile], curves, names, delayed, has_background)


def _features(post_contrast: Floats, rule: HabitatRule) -> Doubles:
    """log(S / S0), in which a wash-out is the same step at any height, with the shape stressed."""
    logs = np.log(np.maximum(1 + post_contrast.astype(np.float64) / 100, 0.2))
    level = logs.mean(axis=1, keepdims=True)
    return np.asarray(level + rule.shape_weight * (logs - level))
