"""The voxels within simple shapes."""

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.cut import Cut
from kinemap.imaging.grid import Grid, Point


def ball(grid: Grid, centre_mm: Point, radius_mm: float) -> Mask:
    z, y, x = (
        ((np.arange(count) - centre) * step_mm) ** 2
        for count, centre, step_mm in zip(
            grid.shape, grid.to_index(centre_mm), grid.spacing_mm, strict=True
        )
    )
    return np.asarray((y[:, None] + x) <= (radius_mm**2 - z)[:, None, None])


def ellipse_voxels(cut: Cut, corner_mm: Point, opposite_mm: Point) -> Array:
    """Flat indices within the ellipse that fills a box on a slice."""
    corners = cut.grid.to_index([corner_mm, opposite_mm])[:, 1:]
    halves = np.maximum(np.ptp(corners, axis=0) / 2, 0.71)
    rows, columns = (
        ((np.arange(count) - centre) / half) ** 2
        for count, centre, half in zip(
            cut.grid.shape[1:], corners.mean(axis=0), halves, strict=True
        )
    )
    return cut.voxels(rows[:, None] + columns <= 1)[1]
