"""The peaks of the early subtraction, from which candidates are grown."""

from itertools import product

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.lesions.crops import with_margin
from kinemap.imaging.lesions.lesion import Lesion, corner_of
from kinemap.imaging.lesions.segmentation import subtraction
from kinemap.progress import Progress, Steps

STAGE = "Finding candidates"
_SCALE_MM = 2.0
_SLAB_VOXELS = 2**22


def find_peaks(exam: Exam, enhancing: Mask, region: Mask) -> Steps[Array]:
    """(n, 3) the voxels that top their enhancing neighbours in a region.

    The highest, which masses are, take turns with the most pointed, which foci are. A vessel can
    be higher than a focus, but is flat along its length.
    """
    grid = exam.grid
    slab = max(_SLAB_VOXELS // enhancing[0].size, 1)
    voxels, merits = [np.empty((0, 3), int)], [np.empty((0, 2))]
    for start in range(0, grid.shape[0], slab):
        yield Progress(STAGE, start / grid.shape[0])
        slices = slice(start, start + slab)
        part = Lesion.from_mask("", enhancing[slices] & region[slices], (start, 0, 0))
        if not part.voxels:
            continue
        crop = with_margin(part.crop, 3 * _SCALE_MM, grid)
        rise = np.pad(subtraction(exam, exam.timing.early(), crop, _SCALE_MM), 1, mode="edge")
        rivals = np.pad(enhancing[crop] & region[crop], 1)
        tops = part.indices() - corner_of(crop) + 1
        for step in product((-1, 0, 1), repeat=3):
            others = tuple((tops + step).T)
            tops = tops[(rise[*tops.T] >= rise[others]) | ~rivals[others]]
        voxels.append(tops + corner_of(crop) - 1)
        merits.append(np.column_stack([rise[*tops.T], _least_curvature(rise, tops, grid)]))
    ranks = np.argsort(np.argsort(-np.concatenate(merits), axis=0, kind="stable"), axis=0)
    return np.concatenate(voxels)[np.argsort((2 * ranks + (0, 1)).min(axis=1))]


def _least_curvature(heights: Floats, voxels: Array, grid: Grid) -> Array:
    """The smallest eigenvalue of the negative Hessian, per mm², along the axes that have length."""
    axes = [axis for axis in range(3) if grid.shape[axis] > 1] or [0]
    steps = np.eye(3, dtype=int)

    def at(step: Array) -> Floats:
        return np.asarray(heights[*(voxels + step).T])

    bends = np.empty((len(voxels), len(axes), len(axes)))
    for (row, one), (column, other) in product(enumerate(axes), repeat=2):
        a, b = steps[one], steps[other]
        bend = (
            2 * at(a - a) - at(a) - at(-a)
            if one == other
            else (at(a - b) + at(b - a) - at(a + b) - at(-a - b)) / 4
        )
        bends[:, row, column] = bend / (grid.spacing_mm[one] * grid.spacing_mm[other])
    return np.linalg.eigvalsh(bends)[:, 0]
