"""A lesion's three diameters, as calipers would find them."""

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.geometry.grid import Grid, Point
from kinemap.imaging.lesions.lesion import Lesion

_SMOOTHING_VOXELS = 0.7
_LEAST_STEP = 0.05
"""The surface lies at least this far outside a voxel's centre, so that a hull is never flat."""


def measure_diameters(lesion: Lesion, grid: Grid) -> Point:
    """The longest diameter, the longest at right angles to it, and the width across both, in mm.

    The lesion has at least one voxel. No diameter is less than a voxel is wide.
    """
    from scipy.spatial import ConvexHull

    surface = _surface_mm(lesion, grid)
    hull = surface[ConvexHull(surface).vertices]
    start, end = _farthest_pair(hull)
    first = _unit(end - start)
    one, other = _farthest_pair(hull - np.outer(hull @ first, first))
    second = _unit(other - one)
    axes = np.array([first, second, np.cross(first, second)])
    voxel_widths = np.linalg.norm(axes @ grid.affine[:3, :3], axis=1)
    lengths = np.maximum(np.ptp(hull @ axes.T, axis=0), voxel_widths)
    longest, middle, shortest = sorted(lengths.tolist(), reverse=True)
    return longest, middle, shortest


def _surface_mm(lesion: Lesion, grid: Grid) -> Doubles:
    """(n, 3) points, one between each voxel of the lesion and each neighbour outside it.

    Voxel centres would understate a diameter and voxel corners overstate it, each by up to a slice.
    So a point lies where the lightly smoothed mask falls through one half.
    """
    from scipy.ndimage import gaussian_filter

    mask = np.pad(lesion.mask, 1)
    level = gaussian_filter(mask.astype(np.float32), _SMOOTHING_VOXELS, mode="constant")
    points = []
    for axis in range(3):
        for sign in (-1, 1):
            step = sign * np.eye(3, dtype=int)[axis]
            inner = np.argwhere(mask & ~np.roll(mask, -sign, axis))
            inside, outside = level[*inner.T], level[*(inner + step).T]
            share = (inside - 0.5) / np.maximum(inside - outside, 1e-6)
            points.append(inner + np.outer(np.clip(share, _LEAST_STEP, 0.5), step))
    return grid.to_mm(np.concatenate(points) + lesion.corner - 1)


def _farthest_pair(points: Doubles) -> tuple[Doubles, Doubles]:
    from scipy.spatial.distance import cdist

    rows = 512
    reach = [
        cdist(points[start : start + rows], points, "sqeuclidean").max(axis=1)
        for start in range(0, len(points), rows)
    ]
    one = points[np.concatenate(reach).argmax()]
    return one, points[np.linalg.norm(points - one, axis=1).argmax()]


def _unit(vector: Doubles) -> Doubles:
    return vector / float(np.linalg.norm(vector))
