"""Fat and gland, as a mixture of two classes whose levels drift across the breast.

This is adaptive clustering (Pappas 1992): voxels are classed by the midpoint of the two local
levels, and each level is then the local mean of its class. The level of fat may change within a
centimetre or two, as it does where suppression fails. That of gland follows only the coil.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.imaging.anatomy.overview import Overview
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.filters.morphology import dilate, erode


@dataclass(frozen=True)
class GlandRule:
    fat_mm: float = 6.0
    """The Gaussian width over which the level of fat is taken."""
    coil_mm: float = 24.0
    """That for gland, and for fat where there is none nearby."""
    least_contrast: float = 0.22
    """Gland differs from fat by at least this share of fat's signal, and by `least_noises`."""
    least_noises: float = 2.5
    inert_enhancement: float = 0.04
    enhancement_mm: float = 2.5
    over_fat: float = 0.02
    most_fat_enhancement: float = 0.12
    rounds: int = 10


RULE = GlandRule()
_CELL_BLOCKS = 3
_MOST_SAMPLES = 150_000


def gland_threshold(overview: Overview, inside: Mask, rise: Floats, fat_suppressed: bool) -> Floats:
    """For each block, the signal before contrast that parts gland from fat.

    `inside` holds the blocks that are wholly fat or gland. Each gives one voxel, and not its mean,
    in which thin strands would blur into fat.
    """
    rise = smooth(rise, overview.grid.spacing_mm, RULE.enhancement_mm)
    where = np.flatnonzero(inside)
    where = where[:: 1 + len(where) // _MOST_SAMPLES]
    blocks, rises = np.stack(np.unravel_index(where, inside.shape)), rise.take(where)
    fine = overview.blocks.fine
    to_voxel = fine.inverse @ overview.grid.affine
    voxels = (to_voxel[:3, :3] @ blocks + to_voxel[:3, 3:] + 0.25).astype(int)
    signal = overview.frames[0].take(np.ravel_multi_index(tuple(voxels), fine.shape, mode="clip"))
    signal = signal.astype(np.float64)
    shape = tuple(-(-count // _CELL_BLOCKS) for count in inside.shape)
    cells = np.ravel_multi_index(tuple(blocks // _CELL_BLOCKS), shape)
    z_mm, y_mm, x_mm = (_CELL_BLOCKS * step_mm for step_mm in overview.grid.spacing_mm)

    def local_mean(sums: Array, width_mm: float, fallback: Array | float, prior: float) -> Floats:
        """Normalised convolution of each cell's (weight, weighted signal)."""
        weight, total = (smooth(each, (z_mm, y_mm, x_mm), width_mm) for each in sums)
        least = prior * weight.max() + 1e-30
        return np.asarray((total + least * fallback) / (weight + least), np.float32)

    def summed(weights: Array) -> Array:
        size = int(np.prod(shape))
        sums = [np.bincount(cells, each, size) for each in (weights, weights * signal)]
        return np.reshape(sums, (2, *shape))

    def coil_mean(sums: Array) -> Floats:
        return local_mean(sums, RULE.coil_mm, sums[1].sum() / (sums[0].sum() + 1e-30), 1e-3)

    sign = 1 if fat_suppressed else -1
    threshold = fat = coil_mean(summed(np.ones_like(signal)))
    fat_rise = RULE.inert_enhancement
    for number in range(RULE.rounds):
        watery = sign * (signal - threshold.take(cells)) > 0
        if number == 1 and fat_suppressed and not watery.all():
            fat_rise = min(np.median(rises[~watery]) + RULE.over_fat, RULE.most_fat_enhancement)
        # What looks like water and does not enhance is fat whose suppression failed, or an implant.
        is_gland = watery & (rises > fat_rise)
        is_fat = ~is_gland if fat_suppressed else ~watery
        # The voxels that differ most from fat are the purest gland.
        purity = np.abs(signal - fat.take(cells)) / (np.abs(signal) + overview.noise)
        gland, sums = coil_mean(summed(is_gland * purity)), summed(is_fat)
        fat = local_mean(sums, RULE.fat_mm, coil_mean(sums), 0.02)
        least = np.maximum(RULE.least_contrast * np.abs(fat), RULE.least_noises * overview.noise)
        threshold = fat + sign * np.maximum(sign * (gland - fat) / 2, least)
    for axis, count in enumerate(inside.shape):
        threshold = threshold.take(np.arange(count) // _CELL_BLOCKS, axis)
    inert = (rise < RULE.inert_enhancement) & (sign * (overview.before - threshold) > 0)
    threshold[dilate(erode(inert & inside, 2), 4) & (rise < RULE.most_fat_enhancement)] = (
        sign * np.inf
    )
    return threshold
