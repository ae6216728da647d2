"""The best-matching unit of each row: its nearest prototype by Euclidean distance.

Rows and prototypes are taken as float32. The answer is that of comparing all their distances in
float64, whatever their size. Of prototypes that are equally near, the first is chosen.
"""

from functools import cached_property

import numpy as np

from kinemap.arrays import Array
from kinemap.learning.nearest.best_matching_unit import BLOCK, aligned, read_only
from kinemap.learning.nearest.pruned_search import label_rows
from kinemap.learning.nearest.pruning import TILE, PruningBounds, pruning_bounds
from kinemap.learning.nearest.row_tiles import Rows, as_rows, sort_rows
from kinemap.learning.nearest.subspace_search import (
    FlatPrototypes,
    flat_prototypes,
    label_long_rows,
)
from kinemap.parallel import in_parallel

MAX_PROTOTYPES = 2**18
# A chunk is about a millisecond of work, counted as rows x prototypes x features.
_CHUNK_WORK = 2**26
# Rows are sorted in batches that stay in the cache, yet fill many tiles.
_BATCH_VALUES = 2**17
_LEAST_BATCH = 2048
# Sorting a row takes about as long as scoring this many blocks.
_SORT_BLOCKS = 8
_TRIAL_ROWS = 64
_NOT_FINITE = "The input contains NaN, infinity or a value too large for float32."


class Search:
    """Finds the nearest of `weights` (k, d). Threads may share one.

    Rows that hold NaN or infinity raise ValueError.
    """

    def __init__(self, weights: Array) -> None:
        weights = read_only(weights)
        if not (0 < len(weights) <= MAX_PROTOTYPES and np.isfinite(weights).all()):
            raise ValueError(f"A search needs 1 to {MAX_PROTOTYPES:,} finite prototypes.")
        self._weights, self._features = weights, weights.shape[1]
        self._blocks = -(-len(weights) // BLOCK)
        self._batch = max(_BATCH_VALUES // self._features, _LEAST_BATCH)
        # Sorting pays for curves but not for shapeless data, so it goes on while it is in credit.
        # The credit is in blocks not scored, and has no effect on any answer.
        self._credit = 0 if self._blocks >= 2 * _SORT_BLOCKS else -1

    @cached_property
    def _pruning(self) -> PruningBounds:
        return pruning_bounds(self._weights)

    def by_feature(self, columns: Array) -> Array:
        """The (n,) int32 best-matching units of values (d, n), found on this thread."""
        labels = np.empty(columns.shape[1], np.int32)
        self._fill(labels, columns.T)
        return labels

    def by_row(self, rows: Array) -> Array:
        """The (n,) int32 best-matching units of values (n, d), found on all cores."""
        labels = np.empty(len(rows), np.int32)
        chunk = max(_CHUNK_WORK // ((self._blocks * BLOCK + 64) * self._features), _LEAST_BATCH)
        in_rows = rows.shape[1] == self._features and rows.strides[0] > rows.strides[1]
        flat = flat_prototypes(self._weights) if in_rows and len(rows) >= _LEAST_BATCH else None
        trial = rows[:: len(rows) // _TRIAL_ROWS or 1][:_TRIAL_ROWS]
        # The general search costs about as much as measuring one prototype in every two blocks.
        if (
            flat
            and _by_subspace(labels[:_TRIAL_ROWS], trial, flat) < _TRIAL_ROWS * self._blocks / 2
        ):
            in_parallel(lambda a, b: _by_subspace(labels[a:b], rows[a:b], flat), len(rows), chunk)
            return labels
        in_parallel(lambda a, b: self._fill(labels[a:b], rows[a:b]), len(rows), chunk)
        return labels

    def _fill(self, labels: Array, array: Array) -> None:
        count, features = array.shape
        if features != self._features:
            raise ValueError(f"The rows have {features} values, the prototypes {self._features}.")
        if count < TILE:
            if count:
                labels[:] = self.by_feature(np.resize(array, (TILE, features)).T)[:count]
            return
        with np.errstate(over="ignore"):  # The kernel reports the infinity that results.
            rows = as_rows(array)
        while self._credit >= 0 and len(labels) >= _LEAST_BATCH:
            count = len(labels) if len(labels) < self._batch + _LEAST_BATCH else self._batch
            ordered, bins, ranks = sort_rows(rows, count, self._pruning)
            found = np.empty(count, np.int32)
            scored = self._label(found, ordered, bins)
            self._credit += count // TILE * (self._blocks - _SORT_BLOCKS) - scored
            found.take(ranks, out=labels[:count], mode="clip")
            labels = labels[count:]
            rows = rows._replace(values=rows.values[count * rows.row_step :])
        if len(labels):
            self._label(labels, rows, np.empty(0, np.int32))

    def _label(self, labels: Array, rows: Rows, bins: Array) -> int:
        points = aligned(((self._features + 1) // 2, TILE), np.int32)
        scores = aligned((self._blocks * (1 + BLOCK) + 2, TILE), np.int32)
        scored = label_rows(labels, rows, bins, self._pruning, points, scores)
        if scored < 0:
            raise ValueError(_NOT_FINITE)
        return scored


def _by_subspace(labels: Array, rows: Array, flat: FlatPrototypes) -> int:
    """Fill `labels`, and give how many distances had to be measured in full."""
    with np.errstate(over="ignore"):
        rows = read_only(rows)
    measured = label_long_rows(labels, rows, flat, aligned((len(flat.half_squares),)))
    if measured < 0:
        raise ValueError(_NOT_FINITE)
    return measured


def nearest(rows: Array, weights: Array) -> Array:
    """For each of `rows` (n, d), with any strides, the index of the nearest of `weights` (k, d)."""
    return Search(weights).by_row(rows)
