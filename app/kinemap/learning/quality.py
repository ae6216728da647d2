"""How well a map fits its data. Both measures take one or more finite rows (n, d)."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning.nearest.best_matching_unit import (
    BLOCK,
    find_bmu,
    read_only,
    safe_scale,
    to_blocks,
)
from kinemap.learning.nearest.search import nearest
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.parallel import in_parallel

_VALUES_AT_ONCE = 2**16


def quantisation_error(rows: Array, weights: Array) -> float:
    """The mean distance from `rows` to the nearest of `weights` (k, d), in their unit."""
    labels = nearest(rows, weights)

    def total(start: int, stop: int) -> float:
        gaps = np.subtract(rows[start:stop], weights.take(labels[start:stop], 0), dtype=np.float64)
        return float(np.sqrt(np.einsum("ij,ij->i", gaps, gaps)).sum())

    return sum(in_parallel(total, len(rows), 1 + _VALUES_AT_ONCE // rows.shape[1])) / len(rows)


def topographic_error(rows: Array, prototype_map: PrototypeMap) -> float:
    """The share of `rows` whose two nearest prototypes are not neighbours (Kiviluoto 1996).

    In a SOM, neighbours are the eight tiles around; in a GCS, the cells joined by an edge.
    """
    if len(prototype_map) == 1:
        return 0.0
    first = nearest(rows, prototype_map.weights)
    scale = safe_scale(prototype_map.weights)

    def apart(start: int, stop: int) -> int:
        blocks = to_blocks(prototype_map.weights * scale)
        second = _runners_up(blocks, read_only(rows[start:stop] * scale), first[start:stop])
        return int(np.count_nonzero(~_are_neighbours(prototype_map, first[start:stop], second)))

    return sum(in_parallel(apart, len(rows), 64 + _VALUES_AT_ONCE // rows.shape[1])) / len(rows)


@kernel()
def _runners_up(blocks: Floats, rows: Floats, bmus: Array) -> Array:
    """Each row's second-nearest prototype, found by hiding its best-matching unit."""
    second = np.empty_like(bmus)
    for row in range(len(rows)):
        place = bmus[row] // BLOCK, 0, bmus[row] % BLOCK
        kept = blocks[place]
        blocks[place] = np.nan
        second[row] = find_bmu(blocks, len(blocks) * BLOCK, rows, row)
        blocks[place] = kept
    return second


def _are_neighbours(prototype_map: PrototypeMap, first: Array, second: Array) -> Array:
    if prototype_map.kind == "som":
        x, y = prototype_map.positions.T
        return np.asarray((abs(x[first] - x[second]) < 1.5) & (abs(y[first] - y[second]) < 1.5))
    count = np.int64(len(prototype_map))
    a, b = prototype_map.edges.T
    return np.isin(first * count + second, (a * count + b, b * count + a))
