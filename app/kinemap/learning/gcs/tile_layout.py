"""The tiles of a GCS, laid like bricks so that they stay large and each touches six others.

The cells are dealt into columns in the order of their positions. Then nearby tiles change places
while that shortens the edges without taking them far from where they were dealt.
"""

import math

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel
from kinemap.learning.gcs.mesh import Mesh

# In tile widths. The gaps are where the edges show.
PITCH = 1.08
_ASPECT = 1.35
_ANCHOR = 1.0
_REACH = 2


@kernel()
def _gain(
    cell: int, other: int, at: Doubles, dealt: Doubles, neighbours: Array, degrees: Array
) -> float:
    """How much less `cell` costs in the place of `other`. The edge between them does not change."""
    gain = 0.0
    for axis in range(2):
        now, then, home = at[cell, axis], at[other, axis], dealt[cell, axis]
        gain += _ANCHOR * ((now - home) ** 2 - (then - home) ** 2)
        for place in range(degrees[cell]):
            if neighbours[cell, place] != other:
                end = at[neighbours[cell, place], axis]
                gain += (now - end) ** 2 - (then - end) ** 2
    return gain


@kernel()
def _shorten_edges(wall: Array, at: Doubles, neighbours: Array, degrees: Array) -> None:
    """Swap nearby tiles greedily. `wall` holds cells or -1, and `at` (cells, 2) their places."""
    dealt = at.copy()
    rows, cols = wall.shape
    for _ in range(6):
        swaps = 0
        for brick in range(wall.size):
            y, x = divmod(brick, cols)
            for v in range(y, min(rows, y + _REACH + 1)):
                for u in range(x + 1 if v == y else max(0, x - _REACH), min(cols, x + _REACH + 1)):
                    one, other = wall[y, x], wall[v, u]
                    if one < 0 or other < 0:
                        continue
                    gain = _gain(one, other, at, dealt, neighbours, degrees)
                    if gain + _gain(other, one, at, dealt, neighbours, degrees) > 1e-9:
                        wall[y, x], wall[v, u] = other, one
                        for axis in range(2):
                            at[one, axis], at[other, axis] = at[other, axis], at[one, axis]
                        swaps += 1
        if not swaps:
            return


def lay_tiles(mesh: Mesh, places: Doubles) -> Floats:
    """(cells, 2) centres of unit tiles that do not overlap, arranged like `places` (cells, 2)."""
    count = len(mesh)
    cols = min(count, round(math.sqrt(count * _ASPECT)))
    rows = math.ceil(count / cols)
    column_of = np.empty(count, np.int64)
    column_of[np.argsort(places[:, 0], kind="stable")] = np.arange(count) // rows
    order = np.lexsort((places[:, 1], column_of))
    x, y = np.divmod(np.arange(count), rows)
    last = x == x[-1]
    y[last] += (rows - last.sum()) // 2
    wall = np.full((rows, cols), -1)
    wall[y, x] = order
    at = np.empty((count, 2))
    at[order] = np.column_stack([x + (y % 2) / 2, y])
    _shorten_edges(wall, at, mesh.neighbours, mesh.degrees)
    return (PITCH * at).astype(np.float32)
