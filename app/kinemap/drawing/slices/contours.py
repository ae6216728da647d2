"""Smooth outlines of masks, by marching squares (the 2-D form of Lorensen and Cline, 1987)."""

import numpy as np

from kinemap.arrays import Array, Doubles

_LEVEL = 0.4
"""Below a half, so that the line runs just outside the margin that is being judged."""
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)])
"""Rows and columns once round a square."""


def contour_of(mask: Array) -> Doubles:
    """(n, 2, 2): both ends of each piece, as (row, column) with a pixel's centre at whole numbers.

    The line rounds off the voxels' corners, yet every voxel's centre stays on its own side of it.
    """
    inside = np.zeros((mask.shape[0] + 4, mask.shape[1] + 4), np.float32)
    inside[2:-2, 2:-2] = mask
    field = (inside[:-2] + 2 * inside[1:-1] + inside[2:]) / 4
    field = (field[:, :-2] + 2 * field[:, 1:-1] + field[:, 2:]) / 4
    above = inside[1:-1, 1:-1] > 0
    field = np.where(above, np.maximum(field, _LEVEL + 0.15), np.minimum(field, _LEVEL - 0.03))
    first = above[:-1, :-1]
    mixed = (first != above[1:, :-1]) | (first != above[:-1, 1:]) | (first != above[1:, 1:])
    corners = np.argwhere(mixed)[:, None] + _CORNERS
    heights = field[corners[..., 0], corners[..., 1]] - _LEVEL
    # Round each square the crossings come in pairs, and each pair is one piece.
    square, side = np.nonzero((heights[:, :-1] > 0) != (heights[:, 1:] > 0))
    before, after = heights[square, side], heights[square, side + 1]
    along = (before / (before - after))[:, None] * (_CORNERS[side + 1] - _CORNERS[side])
    return np.asarray(corners[square, side] + along - 1, np.float64).reshape(-1, 2, 2)
