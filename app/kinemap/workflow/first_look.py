"""Where to look first."""

import numpy as np

from kinemap.arrays import Array
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.grid import Grid, Point

_CELL_MM = 12.0


def most_enhancing_point(case: Case) -> Point:
    """A voxel in the region's densest, strongest early enhancement; the middle if there is none."""
    exam, grid = case.exam, case.exam.grid
    voxels = np.flatnonzero(case.enhancing & case.region.mask)
    voxels = voxels[:: len(voxels) // 50_000 + 1]
    if not len(voxels):
        return grid.point(np.array(grid.shape) // 2)
    signal = exam.signal.reshape(len(exam.signal), -1)
    early = signal[exam.timing.early(case.colour_settings.early_s), voxels].mean(axis=0)
    rise = np.maximum(early - signal[: exam.timing.baseline_frames, voxels].mean(axis=0), 0) + 1e-9
    return densest_point(grid, voxels, rise)


def densest_point(grid: Grid, voxels: Array, weights: Array | None = None) -> Point:
    """The one of some flat voxel indices that lies amid most of them."""
    indices = np.column_stack(np.unravel_index(voxels, grid.shape))
    cells = (indices * grid.spacing_mm / _CELL_MM).astype(np.intp)
    cell_of = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    there = indices[cell_of == np.bincount(cell_of, weights).argmax()]
    return grid.point(there[np.abs(there - there.mean(axis=0)).sum(axis=1).argmin()])
