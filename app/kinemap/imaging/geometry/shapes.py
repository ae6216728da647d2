"""Simple shapes that the user draws, and the voxels within them."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.geometry.grid import Grid, Plane, Point
from kinemap.imaging.geometry.slice_plane import SlicePlane

Shape = Literal["point", "line", "ellipse", "circle", "arrow"]


@dataclass(frozen=True)
class Mark:
    """An ellipse fills the box between the points; a circle has its centre at the start.

    An arrow points at its start.
    """

    shape: Shape
    plane: Plane
    start_mm: Point
    end_mm: Point

    @property
    def length_mm(self) -> float:
        return math.dist(self.start_mm, self.end_mm)


def ball(grid: Grid, centre_mm: Point, radius_mm: float) -> Mask:
    z, y, x = (
        ((np.arange(count) - centre) * step_mm) ** 2
        for count, centre, step_mm in zip(
            grid.shape, grid.to_index(centre_mm), grid.spacing_mm, strict=True
        )
    )
    return np.asarray((y[:, None] + x) <= (radius_mm**2 - z)[:, None, None])


def voxels_in(grid: Grid, mark: Mark) -> Array:
    """The flat indices of a point's voxel, or of an ellipse's on its slice."""
    if mark.shape == "point":
        return np.array([np.ravel_multi_index(grid.nearest_voxel(mark.start_mm), grid.shape)])
    section = SlicePlane.through(grid, mark.start_mm, mark.plane)
    corners = section.grid.to_index([mark.start_mm, mark.end_mm])[:, 1:]
    halves = np.maximum(np.ptp(corners, axis=0) / 2, 0.71)
    rows, columns = (
        ((np.arange(count) - centre) / half) ** 2
        for count, centre, half in zip(
            section.grid.shape[1:], corners.mean(axis=0), halves, strict=True
        )
    )
    return section.voxels(rows[:, None] + columns <= 1)[1]
