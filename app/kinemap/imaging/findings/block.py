"""A block of an exam with an empty frame round it, so that kernels need no bounds checks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.imaging.geometry.grid import Grid, Voxel
from kinemap.imaging.lesions.crops import shape_of
from kinemap.imaging.lesions.lesion import Crop, corner_of

_MOST_IN_BALL = 200


@dataclass(frozen=True, eq=False)
class FramedBlock:
    """The voxels of `grid` in `crop`, framed by `frame_mm`. A place is a flat index into it."""

    grid: Grid
    crop: Crop
    frame_mm: float

    @cached_property
    def frame(self) -> Array:
        """Its width in voxels along (z, y, x). An axis that is one voxel long needs none."""
        width = np.maximum(np.ceil(self.frame_mm / np.array(self.grid.spacing_mm)), 1)
        return np.asarray(width.astype(np.intp) * (np.array(self.grid.shape) > 1))

    @cached_property
    def shape(self) -> Voxel:
        z, y, x = (shape_of(self.crop) + 2 * self.frame).tolist()
        return z, y, x

    @cached_property
    def corner(self) -> Array:
        """The index on the grid of the frame's first voxel, which may be negative."""
        return np.asarray(corner_of(self.crop) - self.frame)

    @property
    def inner(self) -> Crop:
        """Where `crop` lies within the frame."""
        return tuple(slice(at, size - at) for at, size in zip(self.frame, self.shape, strict=True))

    @cached_property
    def strides(self) -> Array:
        """The step in place to the next voxel along (z, y, x), or 0 if the grid has none."""
        _, height, width = self.shape
        return np.asarray(np.array([height * width, width, 1]) * (self.frame > 0))

    def indices(self, places: Array) -> Array:
        """(n, 3) indices within the frame."""
        return np.column_stack(np.unravel_index(places, self.shape))

    def voxels(self, places: Array) -> Array:
        """(n, 3) indices on the grid."""
        return np.asarray(self.indices(places) + self.corner)

    def places(self, voxels: Array) -> Array:
        """Of (n, 3) indices on the grid."""
        return np.asarray(np.ravel_multi_index(tuple((voxels - self.corner).T), self.shape))

    def offsets_mm(self, places: Array) -> Doubles:
        """(n, 3) positions along the block's own axes."""
        return np.asarray(self.indices(places) * np.array(self.grid.spacing_mm))

    def neighbours(self, corners: bool = False) -> Array:
        """The steps to the 6 voxels that share a face, or with `corners` to all 26."""
        steps = np.argwhere(np.ones((3, 3, 3))) - 1
        steps = steps if corners else steps[np.abs(steps).sum(axis=1) == 1]
        return np.setdiff1d(steps @ self.strides, [0])

    def ball(self, radius_mm: float, sparse: bool = False) -> Array:
        """The steps to the voxels within a radius, the farthest first.

        A `sparse` ball skips rows on a fine grid, so that its cost does not grow with resolution.
        """
        spacing_mm = np.array(self.grid.spacing_mm)
        volume_mm3 = 4 / 3 * np.pi * radius_mm**3
        every = np.maximum((volume_mm3 / _MOST_IN_BALL) ** (1 / 3) / spacing_mm * sparse, 1)
        every = np.rint(every).astype(np.intp)
        reach = (radius_mm / (spacing_mm * every)).astype(np.intp) * (self.frame > 0)
        steps = (np.argwhere(np.ones(2 * reach + 1)) - reach) * every
        lengths_mm = np.linalg.norm(steps * spacing_mm, axis=1)
        order = np.argsort(-lengths_mm, kind="stable")
        return np.asarray(steps[order][lengths_mm[order] <= radius_mm] @ self.strides)
