"""The nearest prototype of each row, by Euclidean distance.

The answer is that of comparing every distance in float32, worked out from differences so that it
holds for data far from zero. Of prototypes that are equally near, the first is chosen.
"""

import numpy as np

from kinemap.arrays import Array
from kinemap.learning.screen import make_screen, measure_screened
from kinemap.learning.tiles import TILE, measure_all
from kinemap.learning.winner import aligned, read_only, safe_scale
from kinemap.parallel import in_parallel

# A chunk is about a millisecond of work, counted as rows x prototypes x features.
_CHUNK_WORK = 2**25


class Search:
    """Finds the nearest of `weights` (k, d). Threads may share one."""

    def __init__(self, weights: Array, screened=None) -> None:
        self._scale = safe_scale(weights)
        scaled = read_only(weights) * self._scale
        self._features = scaled.shape[1]
        self._screen = make_screen(scaled) if (screened if screened is not None else _worth_screening(*scaled.shape)) else None
        self._weights = read_only(np.concatenate((scaled, scaled[: len(scaled) % 2])))

    def by_feature(self, columns: Array) -> Array:
        """(d, n) values to (n,) int32 indices, on this thread."""
        labels = np.empty(columns.shape[1], np.int32)
        self.fill(labels, columns.T)
        return labels

    def fill(self, labels: Array, rows: Array) -> None:
        """Set `labels` (n,) int32 for `rows` (n, d), on this thread."""
        count, features = rows.shape
        if features != self._features:
            raise ValueError(f"The rows have {features} values, the prototypes {self._features}.")
        if count < TILE:
            padded = np.zeros((TILE, features), np.float32)
            padded[:count] = rows
            labels[:] = self.by_feature(padded.T)[:count]
            return
        if abs(rows.strides[0]) >= abs(rows.strides[1]):
            layout = (read_only(rows).ravel(), features, 1)
        else:
            layout = (read_only(rows.T).ravel(), 1, count)
        job = (*layout, labels, self._scale, aligned((features, TILE)))
        if self._screen is None:
            finite = measure_all(*job, self._weights)
        else:
            points = aligned((self._screen.pairs.shape[1], TILE), np.int32)
            scores = aligned((len(self._screen.blocks) + 3, TILE), np.int32)
            finite = measure_screened(*job, points, scores, self._screen)
        if not finite:
            raise ValueError("The input contains NaN, infinity or a value too large for float32.")


def _worth_screening(count: int, features: int) -> bool:
    return count * features > 1000


def nearest(rows: Array, weights: Array) -> Array:
    """(n, d) rows with any strides and (k, d) weights to (n,) int32 indices, on all cores."""
    search = Search(weights)
    labels = np.empty(len(rows), np.int32)
    chunk = TILE * (1 + _CHUNK_WORK // (TILE * (weights.size + 64 * weights.shape[1])))
    in_parallel(lambda a, b: search.fill(labels[a:b], rows[a:b]), len(rows), chunk)
    return labels
