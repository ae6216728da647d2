"""Finding the breasts, with no input from the user, on a coarse grid."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.imaging.components import find_components
from kinemap.imaging.filters import grow, shrink
from kinemap.imaging.grid import Grid
from kinemap.imaging.trunk import find_skin, fit_trunk, shows_breasts

WALL_MM = 30.0
"""How far behind the trunk's skin the region ends: past the pectoral muscle in most patients."""
_NO_ORGAN_WITHIN_MM = 8.0
_LEAST_ORGAN_MM3 = 5000.0


@dataclass(frozen=True, eq=False)
class Breasts:
    """`zone` is all that lies in front of the chest's organs, air included.

    `filling` is what the skin encloses there, however dark: suppressed fat and implants.
    """

    zone: Mask
    filling: Mask


def find_breasts(levels: Floats, solid: Mask, enhanced: Mask, grid: Grid) -> Breasts | None:
    """None unless the exam shows a breast and says how the patient lies.

    On `grid`, in blocks: the mean signal, whether it is more than air's, and whether it enhances.
    """
    if not grid.oriented:
        return None
    facing = grid.facing("axial")
    skin = find_skin(facing.view(levels), facing.view(solid), facing.grid)
    if not skin.seen.any():
        return None
    trunk_mm = fit_trunk(skin)
    if not shows_breasts(skin, trunk_mm, facing.grid):
        return None
    past_skin = np.arange(facing.grid.shape[1])[:, None] - skin.depth[:, None]
    skin_mm = (skin.points_mm[..., 1] - trunk_mm)[:, None]
    behind_mm = skin_mm + past_skin * facing.grid.affine[1, 1]
    zone, filling = np.empty((2, *grid.shape), np.bool_)
    facing.view(zone)[:] = _before_organs(behind_mm, facing.view(enhanced), grid.voxel_mm3)
    dark = ~facing.view(solid) & (behind_mm < _NO_ORGAN_WITHIN_MM)
    facing.view(filling)[:] = _enclosed(dark, past_skin < 0)
    return Breasts(zone, filling)


def _before_organs(behind_mm: Floats, enhanced: Mask, block_mm3: float) -> Mask:
    """Up to the wall, but short of a heart or liver before it, and around a tumour across it."""
    # Shrinking parts an organ from the vessels and lesions that only touch it.
    masses = find_components(shrink(enhanced))
    owners = masses.labels()
    inside = owners > 0
    depth_mm = np.bincount(owners[inside] - 1, behind_mm[inside]) / masses.sizes
    deep = depth_mm > WALL_MM
    organs = grow(masses.mask(deep & (masses.sizes * block_mm3 >= _LEAST_ORGAN_MM3)), 3)
    shadow = np.logical_or.accumulate(organs & (behind_mm > _NO_ORGAN_WITHIN_MM), axis=1)
    return ((behind_mm <= WALL_MM) & ~shadow) | grow(masses.mask(~deep), 2)


def _enclosed(dark: Mask, in_front: Mask) -> Mask:
    """The dark blocks behind the skin that the air cannot reach, as it can the fold under a breast."""
    # Shrinking seals the gaps where the skin is faint.
    spaces = find_components(shrink(dark))
    reached = np.bincount(spaces.labels()[in_front], minlength=len(spaces.sizes) + 1)[1:] > 0
    return dark & ~in_front & ~grow(spaces.mask(reached))
