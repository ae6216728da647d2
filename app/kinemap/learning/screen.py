"""Exact nearest prototypes on large maps: rule out most in 16-bit integers, and measure the rest.

Rows x and prototypes w are rounded to points X and W of a fine grid, where distances are exact in
int32 and twice as quick as in float32. If e bounds |x - X| + |w - W|, then by the triangle
inequality the nearest prototype has

    |X - W| <= (the least |X - W|) + 2 e

Only the blocks of eight that hold such a prototype are measured in float32: nearly always one.
Lengths here are in grid steps, and a score is (|X - W|^2 - |X|^2) / 2 = |W|^2 / 2 - X.W.
"""

from typing import NamedTuple

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning import lanes
from kinemap.learning.lanes import Vector
from kinemap.learning.tiles import TILE, fill_tile
from kinemap.learning.winner import (
    BLOCK,
    block_distances,
    challenge,
    inlined,
    no_leaders,
    to_blocks,
    winner_of,
)

# Within these lengths no score overflows. A longer row is measured against every prototype.
_LONGEST_PROTOTYPE = 2.0**14
_LONGEST_ROW = 2.0**16
_INT16_MAX = 2.0**15 - 1
_WIDEST_MARGIN = 2.0**29
_INT32_MAX = 2**31 - 1


class Screen(NamedTuple):
    """Prototypes in both forms. A point x lies at (x - centre) * steps_per_unit on the grid."""

    blocks: Floats
    centre: Floats
    steps_per_unit: float
    pairs: Array
    half_squares: Array
    rounding: float


def make_screen(weights: Floats) -> Screen:
    count, features = weights.shape
    centre = weights.min(axis=0) / 2 + weights.max(axis=0) / 2
    # Repeating the last prototype fills its block without changing any least score.
    offsets = weights[np.minimum(np.arange(count + -count % BLOCK), count - 1)] - np.float64(centre)
    longest = max(np.linalg.norm(offsets, axis=1).max(), 1.0)
    steps_per_unit = float(np.float32(_LONGEST_PROTOTYPE / longest))
    offsets *= steps_per_unit
    points = np.rint(offsets)
    halves = np.zeros((len(points), features + features % 2), np.int16)
    halves[:, :features] = -points
    return Screen(
        to_blocks(weights),
        centre,
        steps_per_unit,
        halves.view(np.int32),
        (np.square(points).sum(axis=1) // 2).astype(np.int32),
        float(np.linalg.norm(offsets - points, axis=1).max()),
    )


@kernel(_nrt=False)
def measure_screened(
    values: Floats,
    row_step: int,
    feature_step: int,
    labels: Array,
    scale: float,
    tile: Floats,
    points: Array,
    scores: Array,
    screen: Screen,
) -> bool:
    """As `measure_all`. `points` (d / 2 rounded up, 32) and `scores` (blocks + 3, 32) are room."""
    blocks = screen.blocks
    count, features = blocks.shape[0], blocks.shape[1]
    for number in range((len(labels) + TILE - 1) // TILE):
        start = min(number * TILE, len(labels) - TILE)
        if not fill_tile(tile, values, start, row_step, feature_step, scale):
            return False
        squares, errors = _round_tile(tile, screen, points)
        pairs = len(points)
        if pairs == 2:
            best = _score_blocks(points, np.intp(2), screen, scores)
        elif pairs == 3:
            best = _score_blocks(points, np.intp(3), screen, scores)
        elif pairs == 4:
            best = _score_blocks(points, np.intp(4), screen, scores)
        else:
            best = _score_blocks(points, pairs, screen, scores)
        limits = _limits(best, squares, errors, features, screen.rounding)
        first = last = lanes.spread(0, TILE)
        for block in range(count):
            last = lanes.where(limits < lanes.load(scores, block * TILE, TILE), last, lanes.spread(block, TILE))
        for back in range(count):
            block = count - 1 - back
            first = lanes.where(limits < lanes.load(scores, block * TILE, TILE), first, lanes.spread(block, TILE))
        lanes.store(scores, count * TILE, limits)
        lanes.store(scores, (count + 1) * TILE, first)
        lanes.store(scores, (count + 2) * TILE, last)
        for lane in range(TILE):
            limit = lanes.item(scores, count * TILE + lane)
            lowest = lanes.item(scores, (count + 1) * TILE + lane)
            highest = lanes.item(scores, (count + 2) * TILE + lane)
            leaders = challenge(no_leaders(), block_distances(blocks, lowest, features, tile, lane, TILE))
            for block in range(lowest + 1, highest + 1):
                if lanes.item(scores, block * TILE + lane) <= limit:
                    leaders = challenge(leaders, block_distances(blocks, block, features, tile, lane, TILE))
                else:
                    leaders = challenge(leaders, lanes.spread(np.inf, BLOCK))
            labels[start + lane] = lowest * BLOCK + winner_of(leaders)
    return True


@inlined
def _round_tile(tile: Floats, screen: Screen, points: Array) -> tuple[Vector, Vector]:
    """Put the rows on the grid, two features to a lane. Give |X|^2 and |x - X|^2."""
    lanes.defer_unrolling()
    squares = errors = lanes.spread(0.0, TILE)
    previous = lanes.spread(0, TILE)
    for f in range(len(tile)):
        offset = lanes.load(tile, f * TILE, TILE) - lanes.spread(lanes.item(screen.centre, f), TILE)
        exact = offset * lanes.spread(screen.steps_per_unit, TILE)
        point = lanes.minimum(lanes.rounded(exact), lanes.spread(_INT16_MAX, TILE))
        point = lanes.maximum(point, lanes.spread(-_INT16_MAX, TILE))
        squares = lanes.multiply_add(point, point, squares)
        errors = lanes.multiply_add(exact - point, exact - point, errors)
        whole = lanes.to_integers(point)
        if f % 2:
            whole = lanes.pair_up(lanes.load(points, f // 2 * TILE, TILE), whole)
        lanes.store(points, f // 2 * TILE, whole)
    return squares, errors


@inlined
def _score_blocks(points: Array, pairs: int, screen: Screen, scores: Array) -> Vector:
    """Store each block's least score, and give the least of all."""
    lanes.defer_unrolling()
    best = lanes.spread(_INT32_MAX, TILE)
    for block in range(len(screen.blocks)):
        least = lanes.spread(_INT32_MAX, TILE)
        for couple in range(BLOCK // 2):
            j = block * BLOCK + 2 * couple
            first = lanes.spread(lanes.item(screen.half_squares, j), TILE)
            second = lanes.spread(lanes.item(screen.half_squares, j + 1), TILE)
            for pair in range(pairs):
                point = lanes.load(points, pair * TILE, TILE)
                weight = lanes.spread(lanes.item(screen.pairs, j * pairs + pair), TILE)
                first = first + lanes.dot_pairs(point, weight)
                weight = lanes.spread(lanes.item(screen.pairs, (j + 1) * pairs + pair), TILE)
                second = second + lanes.dot_pairs(point, weight)
            least = lanes.minimum(least, lanes.minimum(first, second))
        lanes.store(scores, block * TILE, least)
        best = lanes.minimum(best, least)
    return best


@inlined
def _limits(best: Vector, squares: Vector, errors: Vector, features: int, rounding: float) -> Vector:
    """The highest score that the nearest prototype can have: best + 2 e (|X - W| + e).

    `excess` and the small constants outweigh the rounding of this arithmetic in float32.
    """
    excess = lanes.spread(1 + (features + 32) * 2.0**-23, TILE)
    two = lanes.spread(2.0, TILE)
    e = lanes.square_root(errors) * excess + lanes.spread(rounding + 0.02, TILE)
    square = squares * excess + two * lanes.to_floats(best) + lanes.spread(256.0, TILE)
    margin = two * e * (lanes.square_root(square) + e) * excess + two
    widest = lanes.spread(_WIDEST_MARGIN, TILE)
    margin = lanes.where(squares < lanes.spread(_LONGEST_ROW**2, TILE), margin, widest)
    limits = best + lanes.to_integers(lanes.minimum(margin, widest))
    return lanes.where(margin < widest, limits, lanes.spread(_INT32_MAX, TILE))
