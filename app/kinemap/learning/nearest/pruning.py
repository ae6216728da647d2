"""Bounds that prune almost all prototypes from an exact nearest-neighbour search.

Rows x and prototypes w are rounded to points X and W of a fine grid, where distances are exact in
int32 and twice as quick as in float32. If e bounds |x - X| + |w - W|, then by the triangle
inequality the nearest prototype has

    |X - W| <= (the least |X - W|) + 2 e

Nearly always one prototype passes. The prototypes are also sorted along their main axis: two points
are at least as far apart as their places on it, so those far along it need not be looked at
(Friedman, Baskett and Shustek 1975).

Lengths on the grid are in its steps. A score is (|X - W|^2 - |X|^2) / 2 = |W|^2 / 2 - X.W.
"""

from typing import NamedTuple

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import simd
from kinemap.jit.simd import Vector
from kinemap.learning.nearest.best_matching_unit import BLOCK, inlined, to_blocks

TILE = 32
BINS = 1024
NO_SCORE = 2**31 - 1
# Within these lengths no score overflows. A longer row is measured against every prototype.
_LONGEST_PROTOTYPE = 2.0**14
_LONGEST_ROW = 1.7 * 2.0**16
_WIDEST_MARGIN = 2.0**27
_BIN_LENGTH = 2 * _LONGEST_PROTOTYPE / BINS


class PruningBounds(NamedTuple):
    """Prototypes in their order along the main axis, eight to a block.

    numbers: (blocks * 8,) int32, each one's index among the weights.
    blocks: (blocks, d, 8), their float32 values.
    features: (d,) the features that differ among the prototypes, then the others. Those, such as a
        curve's baseline, cannot change which is nearest, and have no steps on the grid.
    centre, steps_per_unit, axis: (d,) in that order. X is (x - centre) * steps_per_unit, rounded.
        A point's place is its dot product with the axis.
    pairs: (blocks, pairs of features, 8) int32, each -W of two features as int16.
    half_squares: (blocks * 8,) int32, |W|^2 / 2. Spare places have `NO_SCORE`.
    rounding: the largest |w - W|.
    starts, stops: (BINS,) blocks before `starts[b]` lie below bin b of the axis, and those from
        `stops[b]` on above it.
    """

    numbers: Array
    blocks: Floats
    features: Array
    centre: Floats
    steps_per_unit: Floats
    axis: Floats
    pairs: Array
    half_squares: Array
    rounding: float
    starts: Array
    stops: Array


def pruning_bounds(weights: Floats) -> PruningBounds:
    count, spare = len(weights), -len(weights) % BLOCK
    low, high = weights.min(axis=0), weights.max(axis=0)
    features = np.argsort(low == high, kind="stable")
    centre = (low / 2 + high / 2)[features]
    exact = np.subtract(weights[:, features], centre, dtype=np.float64)
    axis, share = _main_axis(exact)
    # Prototypes of shapeless data huddle in its middle, so its rows need more of the grid.
    longest = _LONGEST_PROTOTYPE if share > 0.5 else _LONGEST_PROTOTYPE / 2
    steps = np.float32(longest / max(_lengths(exact).max(), 2.0**-100))
    exact *= steps
    points = np.rint(exact)
    rounding = float(_lengths(exact - points).max())

    places = np.einsum("ij,j", points, axis)
    numbers = np.argsort(places).astype(np.int32)
    points, places = points[numbers], places[numbers]
    edges = (np.arange(1, BINS) - BINS // 2) * _BIN_LENGTH
    below = np.concatenate(([0], np.searchsorted(places, edges), [count]))

    varying = int(np.count_nonzero(low < high))
    halves = np.zeros((count + spare, max(varying + varying % 2, 2)), np.int16)
    halves[:count, :varying] = -points[:, :varying]
    half_squares = np.einsum("ij,ij->i", points, points) // 2
    return PruningBounds(
        np.append(numbers, np.zeros(spare, np.int32)),
        to_blocks(weights[numbers]),
        features,
        centre,
        steps * (low < high)[features],
        axis,
        to_blocks(halves.view(np.int32), np.int32),
        np.append(half_squares, [NO_SCORE] * spare).astype(np.int32),
        rounding,
        below[:-1] // BLOCK,
        -(-below[1:] // BLOCK),
    )


def _lengths(vectors: Doubles) -> Doubles:
    lengths: Doubles = np.sqrt(np.einsum("...j,...j", vectors, vectors))
    return lengths


def _main_axis(points: Doubles) -> tuple[Floats, float]:
    """Roughly the first principal axis and its share of the variance. Neither affects answers."""
    centred = points - points.mean(axis=0)
    lengths = _lengths(centred)
    if not lengths.any():
        return np.zeros(points.shape[1], np.float32), 0.0
    axis = centred[lengths.argmax()]
    for _ in range(3):
        axis = np.einsum("i,ij", np.einsum("ij,j", centred, axis), centred)
        axis /= _lengths(axis)
    share = (_lengths(np.einsum("ij,j", centred, axis)) / _lengths(lengths)) ** 2
    return axis.astype(np.float32), float(share)


@inlined
def bins_of(places: Vector) -> Vector:
    """The bin of each place on the axis. The first and last bins have no outer end."""
    bins = places * simd.spread(1 / _BIN_LENGTH, TILE) + simd.spread(BINS / 2, TILE)
    bins = simd.minimum(bins, simd.spread(BINS - 1.0, TILE))
    return simd.to_integers(simd.maximum(bins, simd.spread(0.0, TILE)))


@inlined
def bounds(
    best: Vector, squares: Vector, errors: Vector, pruning: PruningBounds
) -> tuple[Vector, Vector]:
    """The highest score that the nearest prototype can have, and how many bins away it can be.

    They follow from the best score so far, |X|^2 and |x - X|^2, and are boundless for a row that
    is too long or not finite. `excess` and the small constants outweigh float32's rounding.
    """
    slack = (len(pruning.features) + 32) * 2.0**-23
    excess, two = simd.spread(1 + slack, TILE), simd.spread(2.0, TILE)
    e = simd.square_root(errors) * excess + simd.spread(pruning.rounding + 0.02, TILE)
    square = squares * excess + two * simd.to_floats(best) + simd.spread(256.0, TILE)
    distance = simd.square_root(square)
    margin = two * e * (distance + e) * excess + two
    radius = (distance + two * e) * excess + simd.spread(slack * _LONGEST_ROW, TILE)
    widest = simd.spread(_WIDEST_MARGIN, TILE)
    margin = simd.where(squares < simd.spread(_LONGEST_ROW**2, TILE), margin, widest)
    limits = best + simd.to_integers(simd.minimum(margin, widest))
    reach = radius * simd.spread(1 / _BIN_LENGTH, TILE) + simd.spread(1.0, TILE)
    return (
        simd.where(margin < widest, limits, simd.spread(NO_SCORE, TILE)),
        simd.to_integers(simd.where(margin < widest, reach, simd.spread(float(BINS), TILE))),
    )
