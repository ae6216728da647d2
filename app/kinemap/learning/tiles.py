"""The nearest prototypes of 32 rows at a time, by measuring every distance.

A tile is (d, 32), a row to each lane. Rows are transposed and checked as they enter it, so the
input is read once. Feature f of row i is `values[i * row_step + f * feature_step]`.
"""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning import lanes
from kinemap.learning.winner import inlined

TILE = 32
_PART = 8


@inlined
def fill_tile(
    tile: Floats, values: Floats, start: int, row_step: int, feature_step: int, scale: float
) -> bool:
    """Copy the 32 rows from `start` on, times `scale`, and tell whether they are all finite."""
    lanes.defer_unrolling()
    zero = lanes.spread(0.0, _PART)
    poison = zero
    for part in range(TILE // _PART):
        for f in range(len(tile)):
            at = (start + part * _PART) * row_step + f * feature_step
            if row_step == 1:
                value = lanes.load(values, at, _PART)
            else:
                value = lanes.gather(values, at, row_step, _PART)
            lanes.store(tile, f * TILE + part * _PART, value * lanes.spread(scale, _PART))
            poison = lanes.where(value * zero == zero, poison, lanes.spread(-1.0, _PART))
    return bool(lanes.first_lane(lanes.least(poison)) == 0)


@kernel(_nrt=False)
def measure_all(
    values: Floats,
    row_step: int,
    feature_step: int,
    labels: Array,
    scale: float,
    tile: Floats,
    weights: Floats,
) -> bool:
    """Fill `labels` (32 or more) from an even number of `weights`. False if a row is not finite."""
    features = len(tile)
    for number in range((len(labels) + TILE - 1) // TILE):
        start = min(number * TILE, len(labels) - TILE)
        if not fill_tile(tile, values, start, row_step, feature_step, scale):
            return False
        if features == 3:
            lanes.store(labels, start, _winners(tile, np.intp(3), weights))
        elif features == 5:
            lanes.store(labels, start, _winners(tile, np.intp(5), weights))
        elif features == 7:
            lanes.store(labels, start, _winners(tile, np.intp(7), weights))
        else:
            lanes.store(labels, start, _winners(tile, features, weights))
    return True


@inlined
def _winners(tile, features, weights):
    lanes.defer_unrolling()
    best = lanes.bits(lanes.spread(np.inf, TILE))
    winners = lanes.spread(0, TILE)
    for pair in range(len(weights) // 2):
        first = second = lanes.spread(0.0, TILE)
        for f in range(features):
            value = lanes.load(tile, f * TILE, TILE)
            at = 2 * pair * features + f
            gap = value - lanes.spread(lanes.item(weights, at), TILE)
            first = lanes.multiply_add(gap, gap, first)
            gap = value - lanes.spread(lanes.item(weights, at + features), TILE)
            second = lanes.multiply_add(gap, gap, second)
        winners = lanes.where(lanes.bits(first) < best, lanes.spread(2 * pair, TILE), winners)
        best = lanes.minimum(lanes.bits(first), best)
        winners = lanes.where(lanes.bits(second) < best, lanes.spread(2 * pair + 1, TILE), winners)
        best = lanes.minimum(lanes.bits(second), best)
    return winners
