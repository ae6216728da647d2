"""The landmarks of a breast report: the body's midline, the nipples and the axillae."""

from dataclasses import dataclass, field

import numpy as np

from kinemap.arrays import Doubles, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.anatomy.overview import Overview
from kinemap.imaging.anatomy.skin import Front
from kinemap.imaging.anatomy.trunk import Trunk
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.geometry.grid import Point

RIGHT, LEFT = "right", "left"


@dataclass(frozen=True)
class LandmarkRule:
    on_midline_mm: float = 3.0
    """So near to the midline, no side is named."""
    nipple_mm: float = 4.0
    """The Gaussian width of a nipple."""
    nipple_within_mm: float = 25.0
    """How far behind the foremost point of its breast a nipple may lie."""
    bump_per_mm: float = 0.003
    """For each mm that it does, it must have this much less body round it."""
    axilla_outward_mm: float = 15.0
    """The axilla begins this far outward of the middle of the breast's base,"""
    axilla_upward_mm: float = 15.0
    """this far above it,"""
    axilla_forward_mm: float = 10.0
    """and this far before the chest wall there."""
    axilla_slope: float = 1 / 3
    """Lower down, its front recedes by this much, as the pectoral muscle's edge does."""
    arm_mm: float = 145.0
    """Behind the breast's base, arm and back begin this far from the midline,"""
    arm_outward_mm: float = 35.0
    """or this far outward of where the axilla begins, if that is farther."""


RULE = LandmarkRule()


@dataclass(frozen=True)
class Landmarks:
    """`midline_mm` is the L coordinate between right and left, or None if it cannot be known.

    The other two are by side, for each breast in view. `axillae_mm` holds the corner of the axilla
    that is nearest to the breast: the axilla lies outward of it and behind it.
    """

    midline_mm: float | None = None
    nipples_mm: dict[str, Point] = field(default_factory=dict)
    axillae_mm: dict[str, Point] = field(default_factory=dict)

    def side(self, point_mm: Point) -> str | None:
        if self.midline_mm is None or abs(point_mm[0] - self.midline_mm) < RULE.on_midline_mm:
            return None
        return LEFT if point_mm[0] > self.midline_mm else RIGHT

    def in_axilla(self, points_mm: Doubles) -> Mask:
        """For points (..., 3) before the chest wall, whether each lies in an axilla."""
        inside = np.zeros(points_mm.shape[:-1], np.bool_)
        for side, corner_mm in self.axillae_mm.items():
            left, behind, above = np.moveaxis(points_mm - corner_mm, -1, 0)
            outward = left if side == LEFT else -left
            inside |= (outward >= 0) & (behind >= RULE.axilla_slope * np.maximum(-above, 0))
        return inside

    def placed_nipple(self, point_mm: Point) -> dict[str, Point]:
        """A marker of the reader's, by its side."""
        side = self.side(point_mm)
        if side is None:
            raise InputError(
                "The exam does not show which side that is, so a nipple cannot be marked."
            )
        return {side: point_mm}


def locate_landmarks(
    overview: Overview, front: Front, share: Floats, trunk: Trunk, wall: Doubles
) -> Landmarks:
    """`wall` is the chest wall's y index (z, x) on the overview."""
    landmarks = Landmarks(trunk.midline_mm)
    for mound in trunk.mounds:
        z, x = np.nonzero(mound)
        thickness = np.maximum(wall - front.depth, 1)[mound]
        middle_z, middle_x = (round(np.average(index, weights=thickness)) for index in (z, x))
        base_mm = overview.grid.to_mm((middle_z, wall[middle_z, middle_x], middle_x))
        side, outward = (LEFT, 1) if base_mm[0] > trunk.midline_mm else (RIGHT, -1)
        left, posterior, superior = base_mm.tolist()
        landmarks.axillae_mm[side] = (
            left + outward * RULE.axilla_outward_mm,
            posterior - RULE.axilla_forward_mm,
            superior + RULE.axilla_upward_mm,
        )
        if nipple_mm := _nipple(overview, front, share, mound):
            landmarks.nipples_mm[side] = nipple_mm
    return landmarks


def beyond_axillae(overview: Overview, landmarks: Landmarks) -> Mask:
    """The blocks of the arms and the back, as a mask that broadcasts along z."""
    _, rows, columns = overview.grid.shape
    indices = np.zeros((1, rows, columns, 3))
    indices[..., 0] = overview.grid.shape[0] / 2
    indices[0, ..., 1], indices[0, ..., 2] = np.indices((rows, columns))
    left_mm, posterior_mm, _ = np.moveaxis(overview.grid.to_mm(indices), -1, 0)
    midline_mm, corners_mm = landmarks.midline_mm or 0.0, np.array([*landmarks.axillae_mm.values()])
    outward_mm = np.abs(corners_mm[:, 0] - midline_mm).max() + RULE.arm_outward_mm
    behind = posterior_mm > corners_mm[:, 1].max() + RULE.axilla_forward_mm
    return np.asarray(behind & (np.abs(left_mm - midline_mm) > max(RULE.arm_mm, outward_mm)))


def _nipple(overview: Overview, front: Front, share: Floats, mound: Mask) -> Point | None:
    """The sharpest bump near the front of a breast; with none, that is its foremost point.

    None if it lies on the edge of the images, which is where they end and the breast does not.
    """
    grid = overview.grid
    behind_mm = front.points_mm[..., 1] - front.points_mm[mound, 1].min()
    z, x = np.nonzero(mound & (behind_mm <= RULE.nipple_within_mm))
    # The skin's own voxels make steps, so its place is where the share of body crosses a half.
    entered = share[z, :, x].max(axis=1) > 0.5
    if not entered.any():
        return None
    z, x = z[entered], x[entered]
    row = _crossings(share[z, :, x])
    wide = smooth(share[:, : int(row.max()) + 12], grid.spacing_mm, RULE.nipple_mm)
    points = np.stack([z, row, x], axis=1)
    low = np.minimum(row.astype(int), wide.shape[1] - 2)
    around = wide[z, low, x] + (row - low) * (wide[z, low + 1, x] - wide[z, low, x])
    points_mm = grid.to_mm(points)
    scores = around + RULE.bump_per_mm * points_mm[:, 1]
    near = np.linalg.norm(points_mm - points_mm[scores.argmin()], axis=1) <= 4 * RULE.nipple_mm
    best = near & (scores <= scores.min() + 6 * RULE.bump_per_mm)
    tip = points[best].mean(axis=0)
    if any(size > 1 and not 1 <= at <= size - 2 for at, size in zip(tip, grid.shape, strict=True)):
        return None
    return grid.point(tip)


def _crossings(columns: Floats) -> Doubles:
    """The fractional index at which each of the columns (n, y) first passes a half."""
    each, after = np.arange(len(columns)), np.maximum((columns > 0.5).argmax(axis=1), 1)
    outside, inside = columns[each, after - 1], columns[each, after]
    return np.asarray(after - np.clip((inside - 0.5) / np.maximum(inside - outside, 1e-6), 0, 1))
