"""Finding the breasts, with no input from the user, on a coarse grid."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.imaging.anatomy.trunk import breasts_in_view, find_skin, fit_trunk
from kinemap.imaging.filters.connected_components import find_components
from kinemap.imaging.filters.morphology import dilate, erode
from kinemap.imaging.geometry.grid import Grid

WALL_MM = 30.0
"""How far behind the trunk's skin the region ends: past the pectoral muscle in most patients."""
ONE_SIDED_WALL_MM = 45.0
"""Without the sternum in view, the skin that the trunk rests against may lie on thick fat."""
_NO_ORGAN_WITHIN_MM = 8.0
_ORGANS_REACH_MM = 60.0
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
    reorientation = grid.reorientation("axial")
    skin = find_skin(reorientation.view(levels), reorientation.view(solid), reorientation.grid)
    if not skin.seen.any():
        return None
    trunk_mm = fit_trunk(skin)
    in_view = breasts_in_view(skin, trunk_mm, reorientation.grid)
    if in_view is None:
        return None
    past_skin = np.arange(reorientation.grid.shape[1])[:, None] - skin.depth[:, None]
    skin_mm = (skin.points_mm[..., 1] - trunk_mm)[:, None]
    behind_mm = skin_mm + past_skin * reorientation.grid.affine[1, 1]
    zone, filling = np.empty((2, *grid.shape), np.bool_)
    wall_mm = WALL_MM if in_view == "both" else ONE_SIDED_WALL_MM
    reorientation.view(zone)[:] = _before_organs(
        behind_mm, wall_mm, reorientation.view(enhanced), grid.voxel_mm3
    )
    dark = ~reorientation.view(solid) & (behind_mm < _NO_ORGAN_WITHIN_MM)
    reorientation.view(filling)[:] = _enclosed(dark, past_skin < 0)
    return Breasts(zone, filling)


def _before_organs(behind_mm: Floats, wall_mm: float, enhanced: Mask, block_mm3: float) -> Mask:
    """Up to the wall, but short of a heart or liver before it, and around a tumour across it."""
    within = behind_mm > _NO_ORGAN_WITHIN_MM
    # Shrinking parts an organ from the vessels and lesions that only touch it.
    masses = find_components(erode(enhanced) & within)
    owners = masses.labels()
    inside = owners > 0
    depth_mm = np.bincount(owners[inside] - 1, behind_mm[inside]) / masses.sizes
    far = behind_mm > _ORGANS_REACH_MM
    far[:, -3:] = True  # Or out of view; scanners pad the last rows.
    large = masses.sizes * block_mm3 >= _LEAST_ORGAN_MM3
    organ = large & (depth_mm > wall_mm / 2) & masses.touching(far)
    organs = dilate(masses.mask(organ), 2)
    shadow = np.logical_or.accumulate(organs | (dilate(organs) & within), axis=1)
    others = dilate(masses.mask(~organ & (depth_mm <= wall_mm)), 2)
    return ((behind_mm <= wall_mm) & ~shadow) | (others & ~organs)


def _enclosed(dark: Mask, in_front: Mask) -> Mask:
    """The dark blocks behind the skin that air cannot reach, as it can the fold under a breast."""
    # Shrinking seals the gaps where the skin is faint.
    spaces = find_components(erode(dark))
    return dark & ~in_front & ~dilate(spaces.mask(spaces.touching(in_front)))
