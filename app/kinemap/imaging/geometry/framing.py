"""The part of the patient that a view is fitted to."""

from dataclasses import dataclass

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
        return cls.around(grid.to_mm(np.array(list(np.ndindex(2, 2, 2))) * grid.shape - 0.5))

    def length_mm(self, direction: Doubles) -> float:
        """The size of its shadow along a direction."""
        return float(np.abs(direction) @ self.size_mm / np.linalg.norm(direction))

    def field_mm(self, grid: Grid) -> tuple[float, float]:
        """Its height and width on the slices of a grid, which may be a little oblique."""
        down, across = (self.size_mm[np.abs(grid.affine[:3, axis]).argmax()] for axis in (1, 2))
        return down, across
