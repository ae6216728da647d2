"""The nearest prototype of each row, by Euclidean distance."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.parallel import in_parallel


@kernel()
def _search(columns: Floats, weights: Floats, labels: Array) -> None:
    best = np.full(len(labels), np.inf, np.float32)
    total = np.empty(len(labels), np.float32)
    for j in range(len(weights)):
        total[:] = 0
        for f in range(len(columns)):
            w = weights[j, f]
            for i in range(len(labels)):
                total[i] += (columns[f, i] - w) * (columns[f, i] - w)
        for i in range(len(labels)):
            labels[i] = j if total[i] < best[i] else labels[i]
            best[i] = min(total[i], best[i])


class Search:
    """Finds the nearest of `weights` (k, d)."""

    def __init__(self, weights: Array) -> None:
        self._weights = np.array(weights, np.float32, order="C")

    def by_feature(self, columns: Array) -> Array:
        """(d, n) to (n,) int32."""
        labels = np.zeros(columns.shape[1], np.int32)
        for at in range(0, len(labels), 1024):
            tile = np.array(columns[:, at : at + 1024], np.float32, order="C")
            _search(tile, self._weights, labels[at : at + 1024])
        return labels


def nearest(rows: Array, weights: Array) -> Array:
    """(n, d) rows and (k, d) weights to (n,) int32, on all cores."""
    search = Search(weights)
    parts = in_parallel(lambda start, stop: search.by_feature(rows[start:stop].T), len(rows), 2**16)
    return np.concatenate([np.empty(0, np.int32), *parts])
