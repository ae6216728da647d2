"""Exact nearest prototypes, by ruling out the others in 16-bit integers, 32 rows at a time.

Rows x and prototypes w are rounded to points X and W of a fine grid, where distances are exact in
int32 and twice as quick as in float32. If e bounds |x - X| + |w - W|, then by the triangle
inequality the nearest prototype has

    |X - W| <= (the least |X - W|) + 2 e

Nearly always one prototype passes. Where several do, their blocks are measured in float32.
Lengths here are in grid steps, and a score is (|X - W|^2 - |X|^2) / 2 = |W|^2 / 2 - X.W.
"""

from typing import NamedTuple

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning import lanes
from kinemap.learning.lanes import Vector
from kinemap.learning.winner import (
    BLOCK,
    block_distances,
    challenge,
    inlined,
    no_leaders,
    to_blocks,
    winner_of,
)

TILE = 32
# Within these lengths no score overflows. A longer row is measured against every prototype.
_LONGEST_PROTOTYPE = 2.0**14
_LONGEST_ROW = 2.0**16
_WIDEST_MARGIN = 2.0**29
_INT16_MAX = 2.0**15 - 1
_INT32_MAX = 2**31 - 1


class Screen(NamedTuple):
    """Prototypes in float32 and on the grid.

    blocks: (blocks, d, 8), as in `winner`.
    order: (d,) the features, those that differ among the prototypes first. The others, such as a
        curve's baseline, cannot change which is nearest, and are left off the grid.
    centre, steps_per_unit: (d,) in that order. X is (x - centre) * steps_per_unit, rounded.
    pairs: (blocks, pairs of features, 8) int32, each -W of two features as int16.
    half_squares: (blocks * 8,) int32, |W|^2 / 2. Spare places have a score that never wins.
    rounding: the largest |w - W|.
    """

    blocks: Floats
    order: Array
    centre: Floats
    steps_per_unit: Floats
    pairs: Array
    half_squares: Array
    rounding: float


def make_screen(weights: Floats) -> Screen:
    count = len(weights)
    low, high = weights.min(axis=0), weights.max(axis=0)
    order = np.argsort(low == high, kind="stable")
    varying = np.count_nonzero(low < high)
    centre = ((low + high) / 2)[order]
    offsets = np.subtract(weights[:, order], centre, dtype=np.float64)[:, :varying]
    steps = np.float32(_LONGEST_PROTOTYPE / max(_longest(offsets), 2.0**-64))
    points = np.rint(offsets * steps)
    halves = np.zeros((count + -count % BLOCK, varying + varying % 2 or 2), np.int16)
    halves[:count, :varying] = -points
    half_squares = np.full(len(halves), _INT32_MAX, np.int32)
    half_squares[:count] = np.einsum("ij,ij->i", points, points) // 2
    pairs = halves.view(np.int32).reshape(len(halves) // BLOCK, BLOCK, -1).transpose(0, 2, 1).copy()
    steps_per_unit = steps * (low < high)[order]
    rounding = _longest(offsets * steps - points)
    return Screen(to_blocks(weights), order, centre, steps_per_unit, pairs, half_squares, rounding)


def _longest(vectors: Array) -> float:
    return float(np.einsum("ij,ij->i", vectors, vectors).max() ** 0.5)


class Rows(NamedTuple):
    """Feature f of row i is `values[i * row_step + f * feature_step]`."""

    values: Floats
    row_step: int
    feature_step: int


@kernel(_nrt=False)
def label_rows(labels: Array, rows: Rows, screen: Screen, points: Array, scores: Array) -> bool:
    """Fill `labels` (32 or more). False if a row is not finite.

    `points` (d / 2 rounded up, 32) and `scores` (blocks + 2, 32) are int32 room to work in.
    """
    pairs = screen.pairs.shape[1]
    for number in range((len(labels) + TILE - 1) // TILE):
        start = min(number * TILE, len(labels) - TILE)
        squares, errors = _round_rows(rows, start, screen, points)
        job = (labels, start, screen, points, scores, squares, errors)
        # With as few phases as breast exams have, a constant length gives straight code.
        if pairs == 1:
            doubts = _screen_tile(np.intp(1), *job)
        elif pairs == 2:
            doubts = _screen_tile(np.intp(2), *job)
        elif pairs == 3:
            doubts = _screen_tile(np.intp(3), *job)
        elif pairs == 4:
            doubts = _screen_tile(np.intp(4), *job)
        else:
            doubts = _screen_tile(pairs, *job)
        while doubts:
            lane = lanes.lowest_bit(doubts)
            doubts &= doubts - 1
            winner = _measure(rows, start + lane, lane, screen.blocks, scores)
            if winner < 0:
                return False
            labels[start + lane] = winner
    return True


@inlined
def _round_rows(rows: Rows, start: int, screen: Screen, points: Array) -> tuple[Vector, Vector]:
    """Put a tile on the grid, a row to each lane. Give |X|^2 and |x - X|^2."""
    squares = errors = lanes.spread(0.0, TILE)
    for f in range(len(screen.order)):
        at = start * rows.row_step + lanes.item(screen.order, f) * rows.feature_step
        if rows.row_step == 1:
            value = lanes.load(rows.values, at, TILE)
        else:
            value = lanes.gather(rows.values, at, rows.row_step, TILE)
        offset = value - lanes.spread(lanes.item(screen.centre, f), TILE)
        exact = offset * lanes.spread(lanes.item(screen.steps_per_unit, f), TILE)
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
def _screen_tile(
    pairs: int,
    labels: Array,
    start: int,
    screen: Screen,
    points: Array,
    scores: Array,
    squares: Vector,
    errors: Vector,
) -> int:
    """Label the rows that only one prototype passes for, and give a bit for each of the others.

    `scores` is left with each block's least score, and then the limit that a score must keep to.
    """
    lanes.defer_unrolling()
    count = len(screen.blocks)
    best = lanes.spread(_INT32_MAX, TILE)
    for block in range(count):
        least = lanes.spread(_INT32_MAX, TILE)
        for j in range(BLOCK):
            lanes.reload()
            score = lanes.spread(lanes.item(screen.half_squares, block * BLOCK + j), TILE)
            for pair in range(pairs):
                weight = lanes.item(screen.pairs, (block * pairs + pair) * BLOCK + j)
                point = lanes.load(points, pair * TILE, TILE)
                score = score + lanes.dot_pairs(lanes.spread(weight, TILE), point)
            least = lanes.minimum(least, score)
        lanes.store(scores, block * TILE, least)
        best = lanes.minimum(best, least)
    limits = _limits(best, squares, errors, len(screen.order), screen.rounding)
    lanes.store(scores, count * TILE, limits)

    # The sum of count + block over the blocks that pass names the block, if there is just one.
    tally = lanes.spread(-count, TILE)
    for block in range(count):
        fails = limits < lanes.load(scores, block * TILE, TILE)
        tally = tally + lanes.where(fails, lanes.spread(0, TILE), lanes.spread(count + block, TILE))
    final = lanes.spread(count - 1, TILE)
    doubts: int = lanes.true_lanes(final < tally)
    lanes.store(scores, (count + 1) * TILE, lanes.minimum(tally, final))

    for lane in range(TILE):
        block = lanes.item(scores, (count + 1) * TILE + lane)
        within = lanes.load(screen.half_squares, block * BLOCK, BLOCK)
        for pair in range(pairs):
            coordinates = lanes.spread(lanes.item(points, pair * TILE + lane), BLOCK)
            weights = lanes.load(screen.pairs, (block * pairs + pair) * BLOCK, BLOCK)
            within = within + lanes.dot_pairs(coordinates, weights)
        limit = lanes.spread(lanes.item(scores, count * TILE + lane), BLOCK)
        passed = lanes.true_lanes(within <= limit)
        labels[np.uintp(start + lane)] = block * BLOCK + lanes.lowest_bit(passed | 1 << BLOCK)
        doubts |= (passed & (passed - 1) != 0) << lane
    return doubts


@inlined
def _limits(
    best: Vector, squares: Vector, errors: Vector, features: int, rounding: float
) -> Vector:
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


@inlined
def _measure(rows: Rows, row: int, lane: int, blocks: Floats, scores: Array) -> int:
    """The nearest prototype in the blocks that passed, or -1 if the row is not finite."""
    count, features = blocks.shape[0], blocks.shape[1]
    at = row * rows.row_step
    limit = lanes.item(scores, count * TILE + lane)
    # NaN and infinity leave no limit, so the rows that have one need no check.
    if limit == _INT32_MAX:
        for f in range(features):
            if not abs(lanes.item(rows.values, at + f * rows.feature_step)) < np.inf:
                return -1
    leaders = no_leaders()
    for block in range(count):
        if lanes.item(scores, block * TILE + lane) <= limit:
            numbers = lanes.spread(block * BLOCK, BLOCK) + lanes.lane_numbers(BLOCK)
            distances = block_distances(blocks, block, features, rows.values, at, rows.feature_step)
            leaders = challenge((leaders[0], leaders[1], numbers), distances)
    return winner_of(leaders)
