"""Blocks of a grid: lesions are small, so all work on them is done in a block around them."""

from itertools import product

import numpy as np

from kinemap.arrays import Array, Doubles, Floats, Mask
from kinemap.imaging.cut import Cut
from kinemap.imaging.grid import Grid, Point, Voxel
from kinemap.imaging.lesions.lesion import Box, Lesion, Window, corner_of, window_at

_ROUNDING_MM = 1e-4


def shape_of(window: Window) -> Voxel:
    z, y, x = (int(part.stop - part.start) for part in window)
    return z, y, x


def widened(window: Window, voxels: int | Array, shape: Voxel) -> Window:
    """A block with a margin of `voxels` (one number, or one for each axis), within `shape`."""
    start = np.array(corner_of(window))
    return _between(start - voxels, start + shape_of(window) + voxels, shape)


def with_margin(window: Window, margin_mm: float, grid: Grid) -> Window:
    return widened(window, np.ceil(margin_mm / np.array(grid.spacing_mm)), grid.shape)


def block_around(voxel: Voxel, reach_mm: float, grid: Grid) -> Window:
    return with_margin(window_at(voxel, (1, 1, 1)), reach_mm, grid)


def spot_at(voxel: Voxel, grid: Grid) -> Lesion:
    """A voxel and its neighbours, whose mean curve is not one voxel's noise."""
    window = widened(window_at(voxel, (1, 1, 1)), 1, grid.shape)
    return Lesion("", corner_of(window), np.ones(shape_of(window), bool))


def union(first: Window, second: Window) -> Window:
    pairs = zip(first, second, strict=True)
    return tuple(slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in pairs)


def window_of(box: Box, grid: Grid) -> Window:
    """A block that holds every voxel of a box."""
    corners = grid.to_index(list(product(*zip(box.low_mm, box.high_mm, strict=True))))
    return _between(np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0)) + 1, grid.shape)


def _between(start: Array, stop: Array, shape: Voxel) -> Window:
    starts, stops = np.clip([start, stop], 0, shape).astype(int).tolist()
    return tuple(map(slice, starts, stops))


def coordinates_mm(grid: Grid, window: Window) -> list[Doubles]:
    """The L, P and S of a block's voxel centres, each shaped (z, y, x)."""
    z, y, x = np.ogrid[window]
    return [row[0] * z + row[1] * y + (row[2] * x + row[3]) for row in grid.affine[:3]]


def in_box(box: Box, grid: Grid, window: Window) -> Mask:
    inside = np.ones(shape_of(window), bool)
    for along, low, high in zip(coordinates_mm(grid, window), box.low_mm, box.high_mm, strict=True):
        inside &= (along >= low - _ROUNDING_MM) & (along <= high + _ROUNDING_MM)
    return inside


def distances_mm(point_mm: Point, grid: Grid, window: Window) -> Doubles:
    pairs = zip(coordinates_mm(grid, window), point_mm, strict=True)
    return np.asarray(np.sqrt(sum((along - centre) ** 2 for along, centre in pairs)))


def mean_signal(signal: Array, frames: slice, window: Window) -> Floats:
    """The mean of some frames of `signal[t, z, y, x]` in a block."""
    return np.asarray(signal[frames, *window].mean(axis=0, dtype=np.float32))


def slice_window(cut: Cut) -> Window:
    """The block of `cut.source` that a cut shows."""
    shape = cut.source.shape
    index = shape[cut.axis] - 1 - cut.index if cut.facing.flips[0] else cut.index
    return tuple(
        slice(index, index + 1) if axis == cut.axis else slice(0, size)
        for axis, size in enumerate(shape)
    )


def innermost_point(lesion: Lesion, grid: Grid) -> Point:
    """The lesion's voxel that is nearest to its centroid, which may lie outside it."""
    indices = lesion.indices()
    offsets_mm = (indices - indices.mean(axis=0)) * grid.spacing_mm
    return grid.point(indices[np.einsum("ij,ij->i", offsets_mm, offsets_mm).argmin()])
