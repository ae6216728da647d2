"""The search itself, a tile of 32 rows at a time. `screen` gives the reasoning.

`scores` (9 blocks + 2, 32) holds, for each row: each block's least score; the limit that a score
must keep to; the block that does; and each prototype's score. A window is a range of blocks.
"""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning import lanes
from kinemap.learning.lanes import Vector
from kinemap.learning.rows import Rows, round_tile
from kinemap.learning.screen import BINS, NO_SCORE, TILE, Screen, bounds
from kinemap.learning.winner import BLOCK, inlined, winner_of

Window = tuple[int, int]
# Up to here, a block's eight scores are quicker to work out again than to keep.
_FEW_PAIRS = 8
# Long rows are scored in parts that stay in the fastest cache.
_CACHED_PAIRS = 64


@kernel(_nrt=False)
def label_rows(
    labels: Array, rows: Rows, bins: Array, screen: Screen, points: Array, scores: Array
) -> int:
    """Fill `labels` (32 or more). Give how many blocks were scored, or -1 if a row is not finite.

    `bins` is empty unless the rows are sorted along the axis, which makes windows worth finding.
    `points` (d / 2 rounded up, 32) and `scores` are int32 room to work in.
    """
    pairs = screen.pairs.shape[1]
    scored = 0
    for number in range((len(labels) + TILE - 1) // TILE):
        start = min(number * TILE, len(labels) - TILE)
        sums = round_tile(rows, start, screen, points)
        job = (labels, start, bins, screen, points, scores, sums)
        # With as few phases as breast exams have, a constant length gives straight code.
        if pairs == 1:
            window, doubts = _screen_tile(lanes.constant(1), *job)
        elif pairs == 2:
            window, doubts = _screen_tile(lanes.constant(2), *job)
        elif pairs == 3:
            window, doubts = _screen_tile(lanes.constant(3), *job)
        elif pairs == 4:
            window, doubts = _screen_tile(lanes.constant(4), *job)
        else:
            window, doubts = _screen_tile(pairs, *job)
        scored += window[1] - window[0]
        while doubts:
            lane = lanes.lowest_bit(doubts)
            doubts &= doubts - 1
            winner = _measure(rows, start + lane, lane, window, screen, scores)
            if winner < 0:
                return -1
            labels[start + lane] = winner
    return scored


@inlined
def _screen_tile(
    pairs: int,
    labels: Array,
    start: int,
    bins: Array,
    screen: Screen,
    points: Array,
    scores: Array,
    sums: tuple[Vector, Vector],
) -> tuple[Window, int]:
    """Label the rows that just one prototype passes for. Give the window and a bit for the rest."""
    lanes.defer_unrolling()
    squares, errors = sums
    count = len(screen.blocks)
    low, high = 0, count
    if len(bins):
        # A first look around the tile tells how much further its nearest prototypes can be.
        low, high = _window(lanes.load(bins, start, TILE), lanes.spread(0, TILE), screen)
        low, high = max(low - 1 - count // 32, 0), min(high + 1 + count // 32, count)
    done_low = done_high = low
    best = lanes.spread(NO_SCORE, TILE)
    while True:
        for turn in range(low, high - (done_high - done_low)):
            block = turn if turn < done_low else turn + done_high - done_low
            best = lanes.minimum(best, _score_block(pairs, block, screen, points, scores))
        limits, reaches = bounds(best, squares, errors, screen)
        if done_low < done_high or high - low == count:
            break
        done_low, done_high = low, high
        low, high = _window(lanes.load(bins, start, TILE), reaches, screen)
        low, high = min(low, done_low), max(high, done_high)
    lanes.store(scores, count * TILE, limits)

    doubts: int = _choose_blocks((low, high), count, limits, scores)
    for lane in range(TILE):
        block = lanes.item(scores, (count + 1) * TILE + lane)
        within = _scores_within(pairs, block, lane, screen, points, scores)
        limit = lanes.spread(lanes.item(scores, count * TILE + lane), BLOCK)
        passed = lanes.true_lanes(within <= limit)
        first = block * BLOCK + lanes.lowest_bit(passed | 1 << BLOCK - 1)
        labels[np.uintp(start + lane)] = lanes.item(screen.numbers, first)
        doubts |= (passed & (passed - 1) != 0) << lane
    return (low, high), doubts


@inlined
def _window(bins: Vector, reaches: Vector, screen: Screen) -> Window:
    """The blocks within any row's reach of its bin."""
    low = lanes.first_lane(lanes.least(bins - reaches))
    high = -lanes.first_lane(lanes.least(lanes.spread(0, TILE) - bins - reaches))
    return lanes.item(screen.starts, max(low, 0)), lanes.item(screen.stops, min(high, BINS - 1))


@inlined
def _score_block(pairs: int, block: int, screen: Screen, points: Array, scores: Array) -> Vector:
    """Score a block's prototypes, and give each row's least."""
    lanes.defer_unrolling()
    for first in range(0, pairs, _CACHED_PAIRS):
        least = lanes.spread(NO_SCORE, TILE)
        for j in range(BLOCK):
            lanes.reload()
            kept = (len(screen.blocks) + 2 + block * BLOCK + j) * TILE
            if first:
                score = lanes.load(scores, kept, TILE)
            else:
                score = lanes.spread(lanes.item(screen.half_squares, block * BLOCK + j), TILE)
            for pair in range(first, min(first + _CACHED_PAIRS, pairs)):
                weight = lanes.item(screen.pairs, (block * pairs + pair) * BLOCK + j)
                point = lanes.load(points, pair * TILE, TILE)
                score = score + lanes.dot_pairs(lanes.spread(weight, TILE), point)
            least = lanes.minimum(least, score)
            if pairs > _FEW_PAIRS:
                lanes.store(scores, kept, score)
    lanes.store(scores, block * TILE, least)
    return least


@inlined
def _scores_within(
    pairs: int, block: int, lane: int, screen: Screen, points: Array, scores: Array
) -> Vector:
    """One row's score for each prototype of a block."""
    lanes.defer_unrolling()
    if pairs > _FEW_PAIRS:
        at = (len(screen.blocks) + 2 + block * BLOCK) * TILE + lane
        return lanes.gather(scores, at, TILE, BLOCK)
    within = lanes.load(screen.half_squares, block * BLOCK, BLOCK)
    for pair in range(pairs):
        point = lanes.spread(lanes.item(points, pair * TILE + lane), BLOCK)
        weights = lanes.load(screen.pairs, (block * pairs + pair) * BLOCK, BLOCK)
        within = within + lanes.dot_pairs(point, weights)
    return within


@inlined
def _choose_blocks(window: Window, count: int, limits: Vector, scores: Array) -> int:
    """Note each row's block, and give a bit for each row that more than one block passes for.

    The sum of count + block over the blocks that pass tells both.
    """
    tally = lanes.spread(-count, TILE)
    for block in range(*window):
        fails = limits < lanes.load(scores, block * TILE, TILE)
        tally = tally + lanes.where(fails, lanes.spread(0, TILE), lanes.spread(count + block, TILE))
    final = lanes.spread(count - 1, TILE)
    lanes.store(scores, (count + 1) * TILE, lanes.minimum(tally, final))
    several: int = lanes.true_lanes(final < tally)
    return several


@inlined
def _measure(rows: Rows, row: int, lane: int, window: Window, screen: Screen, scores: Array) -> int:
    """The nearest prototype of the blocks that passed, in float64; -1 if the row is not finite."""
    blocks, features = screen.blocks, len(screen.features)
    at = row * rows.row_step
    limit = lanes.item(scores, len(blocks) * TILE + lane)
    # NaN and infinity leave no limit, so the rows that have one need no check.
    if limit == NO_SCORE:
        for f in range(features):
            if not abs(lanes.item(rows.values, at + f * rows.feature_step)) < np.inf:
                return -1
    best, owners = lanes.to_doubles(lanes.spread(np.inf, BLOCK)), lanes.spread(0, BLOCK)
    for block in range(*window):
        if lanes.item(scores, block * TILE + lane) <= limit:
            distances = _distances(rows, row, blocks, block)
            numbers = lanes.load(screen.numbers, block * BLOCK, BLOCK)
            owners = lanes.where(distances == best, lanes.minimum(numbers, owners), owners)
            owners = lanes.where(distances < best, numbers, owners)
            best = lanes.minimum(distances, best)
    return winner_of((best, owners, lanes.spread(NO_SCORE, BLOCK)))


@inlined
def _distances(rows: Rows, row: int, blocks: Floats, block: int) -> Vector:
    """Squared distances to a block. In float64 they neither overflow nor vanish."""
    features = blocks.shape[1]
    total = other = lanes.to_doubles(lanes.spread(0.0, BLOCK))
    for f in range(features):
        value = lanes.item(rows.values, row * rows.row_step + f * rows.feature_step)
        weights = lanes.load(blocks, (block * features + f) * BLOCK, BLOCK)
        gap = lanes.to_doubles(lanes.spread(value, BLOCK)) - lanes.to_doubles(weights)
        total, other = other, lanes.multiply_add(gap, gap, total)
    return total + other
