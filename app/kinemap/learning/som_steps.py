"""The inner loop of SOM training."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning import lanes
from kinemap.learning.winner import (
    BLOCK,
    block_distances,
    challenge,
    inlined,
    no_leaders,
    winner_of,
)

_LOOK_AHEAD = 8


@kernel(_nrt=False)
def take_steps(
    blocks: Floats,
    samples: Floats,
    picks: Array,
    winner: int,
    pulls: Floats,
    places: Array,
    reach: int,
    moved: int,
) -> int:
    """Learn from each of `samples[picks[:-1]]`. Take the first pick's winner and give the last's.

    For a winner at `row_start, pulls_start = places[winner]`, prototype j moves by
    `pulls.flat[pulls_start + j]` of its way to the sample. That is done for `moved` blocks, from
    `reach` prototypes before `row_start` on, or as near to there as the lattice allows.
    """
    job = (blocks, samples, picks, winner, pulls, places, reach, moved)
    # With as few phases as breast exams have, a constant length keeps the samples in registers.
    features = samples.shape[1]
    if features == 3:
        return _steps(np.intp(3), *job)
    if features == 4:
        return _steps(np.intp(4), *job)
    if features == 5:
        return _steps(np.intp(5), *job)
    if features == 6:
        return _steps(np.intp(6), *job)
    if features == 7:
        return _steps(np.intp(7), *job)
    return _steps(features, *job)


@inlined
def _steps(
    features: int,
    blocks: Floats,
    samples: Floats,
    picks: Array,
    winner: int,
    pulls: Floats,
    places: Array,
    reach: int,
    moved: int,
) -> int:
    """One pass over the prototypes both moves them and measures them against the next sample.

    Every loop has the same length in every step, so the processor never guesses a branch wrong.
    """
    lanes.defer_unrolling()
    count = len(blocks)
    last = len(picks) - 1
    for step in range(last):
        ahead = lanes.item(picks, min(step + _LOOK_AHEAD, last)) * features
        lanes.prefetch(samples, ahead)
        lanes.prefetch(samples, ahead + features - 1)
        now = lanes.item(picks, step) * features
        then = lanes.item(picks, step + 1) * features
        first = min(max(lanes.item(places, 2 * winner) - reach, 0) // BLOCK, count - moved)
        pulls_start = lanes.item(places, 2 * winner + 1)
        leaders = no_leaders()
        for offset in range(moved):
            block = first + offset
            pull = lanes.load(pulls, pulls_start + block * BLOCK, BLOCK)
            total = other = lanes.spread(0.0, BLOCK)
            for f in range(features):
                at = (block * features + f) * BLOCK
                weight = lanes.load(blocks, at, BLOCK)
                gap = lanes.spread(lanes.item(samples, now + f), BLOCK) - weight
                weight = lanes.multiply_add(pull, gap, weight)
                lanes.store(blocks, at, weight)
                gap = lanes.spread(lanes.item(samples, then + f), BLOCK) - weight
                total, other = other, lanes.multiply_add(gap, gap, total)
            leaders = challenge(leaders, total + other)
        for offset in range(moved, count):
            block = _wrapped(first + offset, count)
            leaders = challenge(leaders, block_distances(blocks, block, features, samples, then, 1))
        winner = _wrapped(first * BLOCK + winner_of(leaders), count * BLOCK)
    return winner


@inlined
def _wrapped(number: int, count: int) -> int:
    return number if number < count else number - count
