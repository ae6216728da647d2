"""Quantising and sorting rows for the search, in tiles of 32 with a row in each SIMD lane."""

from typing import NamedTuple

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel, simd
from kinemap.jit.simd import Vector
from kinemap.learning.nearest.best_matching_unit import inlined, read_only
from kinemap.learning.nearest.pruning import BINS, TILE, PruningBounds, bins_of

_INT16_MAX = 2.0**15 - 1


class Rows(NamedTuple):
    """Feature f of row i is `values[i * row_step + f * feature_step]`."""

    values: Floats
    row_step: int
    feature_step: int


def as_rows(array: Array) -> Rows:
    """(n, d) values, copied only if they are not float32 in C or Fortran order."""
    if abs(array.strides[0]) >= abs(array.strides[1]):
        return Rows(read_only(array).ravel(), array.shape[1], 1)
    return Rows(read_only(array.T).ravel(), 1, len(array))


@inlined
def _on_grid(rows: Rows, start: int, pruning: PruningBounds, f: int) -> Vector:
    """Coordinate f of the tile from row `start` on, before rounding."""
    at = start * rows.row_step + simd.item(pruning.features, f) * rows.feature_step
    if rows.row_step == 1:
        values = simd.load(rows.values, at, TILE)
        ahead = at + 2 * TILE
    else:
        values = simd.gather(rows.values, at, rows.row_step, TILE)
        ahead = (start + TILE) * rows.row_step + f * TILE
    # The processor cannot foresee reads that go across the rows.
    simd.prefetch(rows.values, ahead)
    simd.prefetch(rows.values, ahead + TILE // 2)
    offsets = values - simd.spread(simd.item(pruning.centre, f), TILE)
    return offsets * simd.spread(simd.item(pruning.steps_per_unit, f), TILE)


@inlined
def round_tile(
    rows: Rows, start: int, pruning: PruningBounds, points: Array
) -> tuple[Vector, Vector]:
    """Put X in `points`, two features to a lane. Give |X|^2 and |x - X|^2."""
    squares = errors = simd.spread(0.0, TILE)
    for f in range(len(pruning.features)):
        exact = _on_grid(rows, start, pruning, f)
        point = simd.minimum(simd.rounded(exact), simd.spread(_INT16_MAX, TILE))
        point = simd.maximum(point, simd.spread(-_INT16_MAX, TILE))
        squares = simd.multiply_add(point, point, squares)
        errors = simd.multiply_add(exact - point, exact - point, errors)
        whole = simd.to_integers(point)
        if f % 2:
            whole = simd.pair_up(simd.load(points, f // 2 * TILE, TILE), whole)
        simd.store(points, f // 2 * TILE, whole)
    return squares, errors


def sort_rows(rows: Rows, count: int, pruning: PruningBounds) -> tuple[Rows, Array, Array]:
    """The first `count` (32 or more) rows in order along the axis, their bins, and where each went.

    The rows of a tile are then alike, and need only the same few prototypes.
    """
    ordered = np.empty((count, len(pruning.features)), np.float32)
    bins, ranks = np.empty((2, count), np.int32)
    _counting_sort(rows, pruning, np.zeros(BINS, np.int32), ordered, bins, ranks)
    return as_rows(ordered), bins, ranks


@kernel(_nrt=False)
def _counting_sort(
    rows: Rows, pruning: PruningBounds, slots: Array, ordered: Floats, bins: Array, ranks: Array
) -> None:
    count, features = ordered.shape
    for number in range((count + TILE - 1) // TILE):
        start = min(number * TILE, count - TILE)
        places = simd.spread(0.0, TILE)
        for f in range(features):
            along = simd.spread(simd.item(pruning.axis, f), TILE)
            places = simd.multiply_add(_on_grid(rows, start, pruning, f), along, places)
        simd.store(ranks, start, bins_of(places))
    # Unsigned indices spare numba's check for negative ones.
    for row in range(count):
        slots[np.uint32(ranks[row])] += 1
    total = 0
    for slot in range(BINS):
        slots[slot], total = total, total + slots[slot]
    for row in range(count):
        key = np.uint32(ranks[row])
        ranks[row] = rank = slots[key]
        slots[key] += 1
        bins[np.uint32(rank)] = key
        for f in range(features):
            value = simd.item(rows.values, row * rows.row_step + f * rows.feature_step)
            ordered[np.uint32(rank), f] = value
