"""The pruned search for best-matching units, 32 rows at a time. `pruning` gives the reasoning.

`scores` (9 blocks + 2, 32) holds, for each row: each block's least score; the limit that a score
must keep to; the block that does; and each prototype's score. A window is a range of blocks.
"""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel, simd
from kinemap.jit.simd import Vector
from kinemap.learning.nearest.best_matching_unit import BLOCK, bmu_of, inlined
from kinemap.learning.nearest.pruning import BINS, NO_SCORE, TILE, PruningBounds, bounds
from kinemap.learning.nearest.row_tiles import Rows, round_tile

Window = tuple[int, int]
# Up to here, a block's eight scores are quicker to work out again than to keep.
_FEW_PAIRS = 8
# Long rows are scored in parts that stay in the fastest cache.
_CACHED_PAIRS = 64


@kernel(_nrt=False)
def label_rows(
    labels: Array, rows: Rows, bins: Array, pruning: PruningBounds, points: Array, scores: Array
) -> int:
    """Fill `labels` (32 or more). Give how many blocks were scored, or -1 if a row is not finite.

    `bins` is empty unless the rows are sorted along the axis, which makes windows worth finding.
    `points` (d / 2 rounded up, 32) and `scores` are int32 room to work in.
    """
    pairs = pruning.pairs.shape[1]
    scored = 0
    for number in range((len(labels) + TILE - 1) // TILE):
        start = min(number * TILE, len(labels) - TILE)
        sums = round_tile(rows, start, pruning, points)
        job = (labels, start, bins, pruning, points, scores, sums)
        # With as few phases as breast exams have, a constant length gives straight code.
        if pairs == 1:
            window, doubts = _screen_tile(simd.constant(1), *job)
        elif pairs == 2:
            window, doubts = _screen_tile(simd.constant(2), *job)
        elif pairs == 3:
            window, doubts = _screen_tile(simd.constant(3), *job)
        elif pairs == 4:
            window, doubts = _screen_tile(simd.constant(4), *job)
        else:
            window, doubts = _screen_tile(pairs, *job)
        scored += window[1] - window[0]
        while doubts:
            lane = simd.lowest_bit(doubts)
            doubts &= doubts - 1
            bmu = _measure(rows, start + lane, lane, window, pruning, scores)
            if bmu < 0:
                return -1
            labels[start + lane] = bmu
    return scored


@inlined
def _screen_tile(
    pairs: int,
    labels: Array,
    start: int,
    bins: Array,
    pruning: PruningBounds,
    points: Array,
    scores: Array,
    sums: tuple[Vector, Vector],
) -> tuple[Window, int]:
    """Label the rows that just one prototype passes for. Give the window and a bit for the rest."""
    simd.defer_unrolling()
    squares, errors = sums
    count = len(pruning.blocks)
    low, high = 0, count
    if len(bins):
        # A first look around the tile tells how much further its nearest prototypes can be.
        low, high = _window(simd.load(bins, start, TILE), simd.spread(0, TILE), pruning)
        low, high = max(low - 1 - count // 32, 0), min(high + 1 + count // 32, count)
    done_low = done_high = low
    best = simd.spread(NO_SCORE, TILE)
    while True:
        for turn in range(low, high - (done_high - done_low)):
            block = turn if turn < done_low else turn + done_high - done_low
            best = simd.minimum(best, _score_block(pairs, block, pruning, points, scores))
        limits, reaches = bounds(best, squares, errors, pruning)
        if done_low < done_high or high - low == count:
            break
        done_low, done_high = low, high
        low, high = _window(simd.load(bins, start, TILE), reaches, pruning)
        low, high = min(low, done_low), max(high, done_high)
    simd.store(scores, count * TILE, limits)

    doubts: int = _choose_blocks((low, high), count, limits, scores)
    for lane in range(TILE):
        block = simd.item(scores, (count + 1) * TILE + lane)
        within = _scores_within(pairs, block, lane, pruning, points, scores)
        limit = simd.spread(simd.item(scores, count * TILE + lane), BLOCK)
        passed = simd.true_lanes(within <= limit)
        first = block * BLOCK + simd.lowest_bit(passed | 1 << BLOCK - 1)
        labels[np.uintp(start + lane)] = simd.item(pruning.numbers, first)
        doubts |= (passed & (passed - 1) != 0) << lane
    return (low, high), doubts


@inlined
def _window(bins: Vector, reaches: Vector, pruning: PruningBounds) -> Window:
    """The blocks within any row's reach of its bin."""
    low = simd.first_lane(simd.least(bins - reaches))
    high = -simd.first_lane(simd.least(simd.spread(0, TILE) - bins - reaches))
    return simd.item(pruning.starts, max(low, 0)), simd.item(pruning.stops, min(high, BINS - 1))


@inlined
def _score_block(
    pairs: int, block: int, pruning: PruningBounds, points: Array, scores: Array
) -> Vector:
    """Score a block's prototypes, and give each row's least."""
    simd.defer_unrolling()
    for first in range(0, pairs, _CACHED_PAIRS):
        least = simd.spread(NO_SCORE, TILE)
        for j in range(BLOCK):
            simd.reload()
            kept = (len(pruning.blocks) + 2 + block * BLOCK + j) * TILE
            if first:
                score = simd.load(scores, kept, TILE)
            else:
                score = simd.spread(simd.item(pruning.half_squares, block * BLOCK + j), TILE)
            for pair in range(first, min(first + _CACHED_PAIRS, pairs)):
                weight = simd.item(pruning.pairs, (block * pairs + pair) * BLOCK + j)
                point = simd.load(points, pair * TILE, TILE)
                score = score + simd.dot_pairs(simd.spread(weight, TILE), point)
            least = simd.minimum(least, score)
            if pairs > _FEW_PAIRS:
                simd.store(scores, kept, score)
    simd.store(scores, block * TILE, least)
    return least


@inlined
def _scores_within(
    pairs: int, block: int, lane: int, pruning: PruningBounds, points: Array, scores: Array
) -> Vector:
    """One row's score for each prototype of a block."""
    simd.defer_unrolling()
    if pairs > _FEW_PAIRS:
        at = (len(pruning.blocks) + 2 + block * BLOCK) * TILE + lane
        return simd.gather(scores, at, TILE, BLOCK)
    within = simd.load(pruning.half_squares, block * BLOCK, BLOCK)
    for pair in range(pairs):
        point = simd.spread(simd.item(points, pair * TILE + lane), BLOCK)
        weights = simd.load(pruning.pairs, (block * pairs + pair) * BLOCK, BLOCK)
        within = within + simd.dot_pairs(point, weights)
    return within


@inlined
def _choose_blocks(window: Window, count: int, limits: Vector, scores: Array) -> int:
    """Note each row's block, and give a bit for each row that more than one block passes for.

    The sum of count + block over the blocks that pass tells both.
    """
    tally = simd.spread(-count, TILE)
    for block in range(*window):
        fails = limits < simd.load(scores, block * TILE, TILE)
        tally = tally + simd.where(fails, simd.spread(0, TILE), simd.spread(count + block, TILE))
    final = simd.spread(count - 1, TILE)
    simd.store(scores, (count + 1) * TILE, simd.minimum(tally, final))
    several: int = simd.true_lanes(final < tally)
    return several


@inlined
def _measure(
    rows: Rows, row: int, lane: int, window: Window, pruning: PruningBounds, scores: Array
) -> int:
    """The nearest prototype of the blocks that passed, in float64; -1 if the row is not finite."""
    blocks, features = pruning.blocks, len(pruning.features)
    at = row * rows.row_step
    limit = simd.item(scores, len(blocks) * TILE + lane)
    # NaN and infinity leave no limit, so the rows that have one need no check.
    if limit == NO_SCORE:
        for f in range(features):
            if not abs(simd.item(rows.values, at + f * rows.feature_step)) < np.inf:
                return -1
    best, owners = simd.to_doubles(simd.spread(np.inf, BLOCK)), simd.spread(0, BLOCK)
    for block in range(*window):
        if simd.item(scores, block * TILE + lane) <= limit:
            distances = _distances(rows, row, blocks, block)
            numbers = simd.load(pruning.numbers, block * BLOCK, BLOCK)
            owners = simd.where(distances == best, simd.minimum(numbers, owners), owners)
            owners = simd.where(distances < best, numbers, owners)
            best = simd.minimum(distances, best)
    return bmu_of((best, owners, simd.spread(NO_SCORE, BLOCK)))


@inlined
def _distances(rows: Rows, row: int, blocks: Floats, block: int) -> Vector:
    """Squared distances to a block. In float64 they neither overflow nor vanish."""
    features = blocks.shape[1]
    total = other = simd.to_doubles(simd.spread(0.0, BLOCK))
    for f in range(features):
        value = simd.item(rows.values, row * rows.row_step + f * rows.feature_step)
        weights = simd.load(blocks, (block * features + f) * BLOCK, BLOCK)
        gap = simd.to_doubles(simd.spread(value, BLOCK)) - simd.to_doubles(weights)
        total, other = other, simd.multiply_add(gap, gap, total)
    return total + other
