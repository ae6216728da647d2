"""How well a map fits its data."""

import numpy as np

from kinemap.arrays import Array
from kinemap.learning.nearest import nearest
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.parallel import in_parallel

_BLOCK_VALUES = 2**18


def quantisation_error(rows: Array, weights: Array) -> float:
    """The mean distance from `rows` (n, d) to the nearest of `weights` (k, d), in their units."""
    labels = nearest(rows, weights)

    def total(start: int, stop: int) -> float:
        gaps = np.subtract(rows[start:stop], weights[labels[start:stop]], dtype=np.float64)
        return float(np.sqrt(np.einsum("ij,ij->i", gaps, gaps)).sum())

    return sum(in_parallel(total, len(rows), 1 + _BLOCK_VALUES // rows.shape[1])) / len(rows)


def topographic_error(rows: Array, prototype_map: PrototypeMap) -> float:
    """The share of `rows` (n, d) whose two nearest prototypes are not neighbours."""
    count = len(prototype_map)
    if count == 1:
        return 0.0
    centre = prototype_map.weights.mean(axis=0, dtype=np.float64)
    weights = prototype_map.weights - centre
    joined = np.eye(count, dtype=bool)
    joined[tuple(prototype_map.edges.T)] = True
    joined |= joined.T
    if prototype_map.kind == "som":
        places = prototype_map.positions
        joined = np.abs(places[:, None] - places).max(axis=2) < 1.5
    apart = 0
    for at in range(0, len(rows), 2048):
        scores = (weights**2).sum(axis=1) - 2 * (rows[at : at + 2048] - centre) @ weights.T
        first = scores.argmin(axis=1)
        scores[np.arange(len(first)), first] = np.inf
        apart += int((~joined[first, scores.argmin(axis=1)]).sum())
    return apart / len(rows)
