"""The inner loop of SOM training, and the table of its Gaussian neighbourhood function."""

import math

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel, simd
from kinemap.learning.nearest.best_matching_unit import (
    BLOCK,
    block_distances,
    bmu_of,
    challenge,
    inlined,
    no_leaders,
)

# The Gaussian is cut off where it has fallen to 0.2% along either axis.
REACH_WIDTHS = 3.5
_LOOK_AHEAD = 8


class Neighbourhood:
    """What share of its way to the sample each prototype moves, for each BMU and stage.

    For each column of the best-matching unit (BMU), the table holds a lattice of 2 rows - 1 rows
    with the BMU in the middle one. The pulls of any BMU on all prototypes are then one run of it.
    """

    def __init__(self, rows: int, cols: int, rates: Doubles, widths: Doubles) -> None:
        tall = 2 * rows - 1
        self._pulls = np.zeros(cols * tall * cols + BLOCK, np.float32)
        self._table = self._pulls[:-BLOCK].reshape(cols, tall, cols)
        y, x = np.divmod(np.arange(rows * cols), cols)
        self._starts = (x * tall + rows - 1 - y) * cols

        spans = np.arange(max(rows, cols)) / widths[:, None]
        bells = (np.exp(-0.5 * spans**2) * (spans <= REACH_WIDTHS)).astype(np.float32)
        self._across = bells.take(np.abs(x[:cols, None, None] - x[:cols]), axis=1)
        down = rates[:, None].astype(np.float32) * bells.take(abs(np.arange(1 - rows, rows)), 1)
        self._down = down[:, :, None]

        # Only the blocks that hold the rows within reach move. Those rows may start in mid-block.
        reach = np.count_nonzero(bells, axis=1) - 1
        run = (2 * reach + 1) * cols + BLOCK - math.gcd(cols, BLOCK)
        self._moved = -(-np.minimum(run, rows * cols) // BLOCK)
        latest = math.ceil(rows * cols / BLOCK) - self._moved[:, None]
        self._firsts = np.minimum(np.maximum(y - reach[:, None], 0) * cols // BLOCK, latest)

    def tabulate(self, stage: int) -> tuple[Floats, Array, Array, int]:
        """The last four arguments of `take_steps`, good until the next call."""
        np.multiply(self._across[stage], self._down[stage], out=self._table)
        return self._pulls, self._starts, self._firsts[stage], self._moved[stage]


@kernel(_nrt=False)
def take_steps(
    blocks: Floats,
    samples: Floats,
    pick: int,
    bmu: int,
    draws: Doubles,
    pulls: Floats,
    starts: Array,
    firsts: Array,
    moved: int,
) -> tuple[int, int]:
    """Take a step for each of `draws` (0 to 1), and give the `pick` and `bmu` to go on with.

    A step learns from `samples[pick]`, whose nearest prototype is `bmu`, and its draw chooses
    the next pick. Prototype j is pulled by `pulls[starts[bmu] + j]`, which is zero outside the
    `moved` blocks from `firsts[bmu]` on. `blocks` may leave out the first features of `samples`.
    """
    job = (blocks, samples, pick, bmu, draws, pulls, starts, firsts, moved)
    # With as few phases as breast exams have, a constant length keeps the samples in registers.
    features = blocks.shape[1]
    if features == 2:
        return _steps(simd.constant(2), *job)
    if features == 3:
        return _steps(simd.constant(3), *job)
    if features == 4:
        return _steps(simd.constant(4), *job)
    if features == 5:
        return _steps(simd.constant(5), *job)
    if features == 6:
        return _steps(simd.constant(6), *job)
    if features == 7:
        return _steps(simd.constant(7), *job)
    return _steps(features, *job)


@inlined
def _steps(
    features: int,
    blocks: Floats,
    samples: Floats,
    pick: int,
    bmu: int,
    draws: Doubles,
    pulls: Floats,
    starts: Array,
    firsts: Array,
    moved: int,
) -> tuple[int, int]:
    """One pass over the prototypes both moves them and measures them against the next sample.

    Every loop has the same length in every step, so the processor never guesses a branch wrong.
    """
    simd.defer_unrolling()
    count = len(blocks)
    choices, length = samples.shape
    skipped = length - features
    for step in range(len(draws)):
        ahead = int(simd.item(draws, min(step + _LOOK_AHEAD, len(draws) - 1)) * choices)
        simd.prefetch(samples, ahead * length + skipped)
        simd.prefetch(samples, ahead * length + length - 1)
        now = pick * length + skipped
        pick = int(simd.item(draws, step) * choices)
        then = pick * length + skipped
        first = simd.item(firsts, bmu)
        start = simd.item(starts, bmu)
        leaders = no_leaders()
        for offset in range(moved):
            block = first + offset
            pull = simd.load(pulls, start + block * BLOCK, BLOCK)
            total = other = simd.spread(0.0, BLOCK)
            for f in range(features):
                at = (block * features + f) * BLOCK
                weight = simd.load(blocks, at, BLOCK)
                gap = simd.spread(simd.item(samples, now + f), BLOCK) - weight
                weight = simd.multiply_add(pull, gap, weight)
                simd.store(blocks, at, weight)
                gap = simd.spread(simd.item(samples, then + f), BLOCK) - weight
                total, other = other, simd.multiply_add(gap, gap, total)
            leaders = challenge(leaders, total + other)
        for offset in range(moved, count):
            block = _wrapped(first + offset, count)
            leaders = challenge(leaders, block_distances(blocks, block, features, samples, then))
        bmu = _wrapped(first * BLOCK + bmu_of(leaders), count * BLOCK)
    return pick, bmu


@inlined
def _wrapped(number: int, count: int) -> int:
    return number if number < count else number - count
