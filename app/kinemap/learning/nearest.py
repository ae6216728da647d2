"""The nearest prototype of each row, by Euclidean distance.

The answer is that of comparing every distance in float32, worked out from differences so that it
holds for data far from zero. Of prototypes that are equally near, the first is chosen.
"""

import numpy as np

from kinemap.arrays import Array
from kinemap.learning.screen import TILE, Rows, label_rows, make_screen
from kinemap.learning.winner import aligned, read_only, safe_scale
from kinemap.parallel import in_parallel

MAX_PROTOTYPES = 2**18
# A chunk is about a millisecond of work, counted as rows x prototypes x features.
_CHUNK_WORK = 2**26


class Search:
    """Finds the nearest of `weights` (k, d). Threads may share one.

    Rows that hold NaN or infinity raise ValueError.
    """

    def __init__(self, weights: Array) -> None:
        if not (0 < len(weights) <= MAX_PROTOTYPES and np.isfinite(weights).all()):
            raise ValueError(f"A search needs 1 to {MAX_PROTOTYPES:,} finite prototypes.")
        self._scale = safe_scale(weights)
        self._screen = make_screen(read_only(weights * self._scale))

    def by_feature(self, columns: Array) -> Array:
        """(d, n) values to (n,) int32 indices, on this thread."""
        labels = np.empty(columns.shape[1], np.int32)
        self._fill(labels, columns.T)
        return labels

    def by_row(self, rows: Array) -> Array:
        """(n, d) values to (n,) int32 indices, on all cores."""
        labels = np.empty(len(rows), np.int32)
        blocks = self._screen.blocks
        chunk = TILE * (1 + _CHUNK_WORK // (TILE * (blocks.size + 64 * blocks.shape[1])))
        in_parallel(lambda a, b: self._fill(labels[a:b], rows[a:b]), len(rows), chunk)
        return labels

    def _fill(self, labels: Array, rows: Array) -> None:
        count = len(rows)
        blocks, features, _ = self._screen.blocks.shape
        if rows.shape[1] != features:
            raise ValueError(f"The rows have {rows.shape[1]} values, the prototypes {features}.")
        if 0 < count < TILE:
            labels[:] = self.by_feature(np.resize(rows, (TILE, features)).T)[:count]
            return
        with np.errstate(over="ignore"):  # The kernel reports the infinity that results.
            if self._scale != 1:
                rows = rows * self._scale
            if abs(rows.strides[0]) >= abs(rows.strides[1]):
                flat = Rows(read_only(rows).ravel(), features, 1)
            else:
                flat = Rows(read_only(rows.T).ravel(), 1, count)
        points = aligned(((features + 1) // 2, TILE), np.int32)
        scores = aligned((blocks + 2, TILE), np.int32)
        if not label_rows(labels, flat, self._screen, points, scores):
            raise ValueError("The input contains NaN, infinity or a value too large for float32.")


def nearest(rows: Array, weights: Array) -> Array:
    """(n, d) rows with any strides and (k, d) weights to (n,) int32 indices, on all cores."""
    return Search(weights).by_row(rows)
