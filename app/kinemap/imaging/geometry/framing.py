"""The part of the patient that a view is fitted to."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.geometry.grid import Grid, Point


@dataclass(frozen=True)
class Framing:
    """A box along the patient's axes (LPS), by its centre and its size."""

    centre_mm: Point
    size_mm: Point

    @classmethod
    def around(cls, points_mm: Doubles, margin_mm: float = 0.0) -> "Framing":
        low, high = points_mm.min(axis=0) - margin_mm, points_mm.max(axis=0) + margin_mm
        return cls(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist()))

    @classmethod
    def whole(cls, grid: Grid) -> "Framing":
        return cls.of_block(grid, tuple(slice(0, size) for size in grid.shape))

    @classmethod
    def of_block(cls, grid: Grid, crop: tuple[slice, ...]) -> "Framing":
        corners = list(product(*((part.start - 0.5, part.stop - 0.5) for part in crop)))
        return cls.around(grid.to_mm(corners))

    def holds(self, point_mm: Point) -> bool:
        return bool((2 * np.abs(np.subtract(point_mm, self.centre_mm)) <= self.size_mm).all())

    def field_mm(self, grid: Grid) -> tuple[float, float]:
        """Its height and width on the slices of a grid, which may be a little oblique."""
        down, across = (self.size_mm[np.abs(grid.affine[:3, axis]).argmax()] for axis in (1, 2))
        return down, across
