"""Finding a lesion of one visit in the other."""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Doubles
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.filters.morphology import distance_to_mm
from kinemap.imaging.findings.edges import LEVEL_PERCENT, subtraction
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.follow_up.common_times import Times, block_at_times
from kinemap.imaging.lesions.crops import with_margin
from kinemap.imaging.lesions.lesion import Lesion

REACH_MM = 6.0
"""How far beyond the aligned outline to look."""
SMOOTHING_MM = 1.2
CREDIBLE_NOISES = 3.0


def counterpart(
    case: Case, places_mm: Doubles, like: Lesion, times_s: Times, least_percent: float
) -> Lesion | None:
    """The lesion of `case` at (n, 3) places inside it, grown as `like` was; None if there is none.

    It starts from the strongest enhancement there, if that reaches `least_percent`. Without that
    bar, a lesion that has gone would be matched with the gland around its site.
    """
    grid = case.exam.grid
    voxels = np.clip(np.rint(grid.to_index(places_mm)), 0, np.array(grid.shape) - 1).astype(int)
    mask = np.zeros(np.ptp(voxels, axis=0) + 1, bool)
    mask[tuple((voxels - voxels.min(axis=0)).T)] = True
    site = Lesion.from_mask("", mask, tuple(voxels.min(axis=0).tolist()))
    crop = with_margin(site.crop, REACH_MM + 3 * SMOOTHING_MM, grid)
    block, preprocessing = block_at_times(case.exam, case.preprocessing, crop, times_s)
    whole = tuple(slice(0, size) for size in block.grid.shape)
    rise = smooth(
        subtraction(block, block.signal, block.timing.early(), whole), grid.spacing_mm, SMOOTHING_MM
    )
    before = np.maximum(smooth(block.signal[0], grid.spacing_mm, SMOOTHING_MM), preprocessing.floor)
    apart_mm = distance_to_mm(site.mask_in(crop), grid.spacing_mm, REACH_MM)
    credible = (
        (apart_mm <= REACH_MM)
        & preprocessing.tissue
        & (rise > CREDIBLE_NOISES * preprocessing.noise)
    )
    credible &= 100 * rise >= least_percent * before
    if not credible.any():
        return None
    nearness = 1 - 0.5 * np.minimum(apart_mm / REACH_MM, 1)
    seed = np.unravel_index(np.where(credible, rise * nearness, 0).argmax(), rise.shape)
    level_percent = like.level_percent or LEVEL_PERCENT
    try:
        grown = grow_lesion(
            case.exam, case.preprocessing, block.grid.point(seed), like.name, level_percent
        )
    except InputError:
        return None
    return replace(grown, ftv=like.ftv)
