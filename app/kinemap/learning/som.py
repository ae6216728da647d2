"""The online self-organising map.

Each step draws a sample s, finds its nearest prototype, and moves every prototype j by

    rate * exp(-|l* - l_j|^2 / (2 width^2)) * (s - w_j)

where l are lattice coordinates and l* is the winner's. Rate and width fall in stages.
"""

import math

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.errors import InputError
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.learning.som_steps import take_steps
from kinemap.learning.winner import BLOCK, from_blocks, read_only, safe_scale, to_blocks
from kinemap.progress import Progress, Steps

MAX_SIDE = 255
STAGES = 32
# The Gaussian is cut off where it has fallen to 0.03% along either axis.
REACH_WIDTHS = 4.0
# About 30 ms, counted as prototypes x features x steps.
_WORK_PER_YIELD = 2**28


def default_steps(prototypes: int) -> int:
    return max(20_000, 1000 * prototypes)


def schedule(rows: int, cols: int) -> tuple[Doubles, Doubles]:
    """The rate and the width (in tiles) of each stage. Both fall geometrically."""
    time = np.linspace(0, 1, STAGES)
    first_width = max(rows, cols) / 2
    return 0.3 * (0.01 / 0.3) ** time, first_width * (0.6 / first_width) ** time


def train_som(
    samples: Array, rows: int, cols: int, *, steps: int | None = None, seed: int = 0
) -> Steps[PrototypeMap]:
    """Train a `rows` x `cols` map on finite `samples` (n, d). Every progress has a snapshot.

    The prototypes come row by row. Edges join each to those beside, above and below it.
    """
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE):
        raise InputError(f"A map has 1 to {MAX_SIDE} rows and columns, not {rows} x {cols}.")
    if samples.size == 0:
        raise InputError("There is nothing to train the map on.")
    count = rows * cols
    steps = default_steps(count) if steps is None else steps
    random = np.random.default_rng(seed)
    start = random.choice(len(samples), count, replace=len(samples) < count)
    scale = safe_scale(samples[start])
    samples = read_only(samples if scale == 1 else samples * scale)
    blocks = to_blocks(samples[start])
    positions, edges = _lattice(rows, cols)
    neighbourhood = _Neighbourhood(rows, cols)

    def snapshot() -> PrototypeMap:
        return PrototypeMap(from_blocks(blocks, count) / scale, positions, edges, "som")

    # The first sample is the one that prototype 0 starts as, so its winner is known.
    picks, winner = start[:1], 0
    stride = max(1, _WORK_PER_YIELD // (blocks.size + 256))
    for stage, (rate, width) in enumerate(zip(*schedule(rows, cols), strict=True)):
        begin, end = steps * stage // STAGES, steps * (stage + 1) // STAGES
        table = neighbourhood.tabulate(rate, width)
        for done in range(begin, end, stride):
            yield Progress("Training", done / steps, snapshot())
            drawn = random.integers(len(samples), size=min(stride, end - done))
            picks = np.concatenate((picks[-1:], drawn))
            winner = take_steps(blocks, samples, picks, winner, *table)
    return snapshot()


def _lattice(rows: int, cols: int) -> tuple[Floats, Array]:
    """Positions (k, 2) as column and row, and edges (m, 2)."""
    numbers = np.arange(rows * cols)
    y, x = np.divmod(numbers, cols)
    across, down = numbers[x < cols - 1], numbers[y < rows - 1]
    edges = np.column_stack((np.append(across, down), np.append(across + 1, down + cols)))
    return np.column_stack((x, y)).astype(np.float32), edges


class _Neighbourhood:
    """How far each winner pulls each prototype, in the form that `take_steps` reads.

    For each column of the winner, the table holds a lattice of 2 rows - 1 rows with the winner in
    the middle one. The pulls of any winner on all prototypes are then one run of that table.
    """

    def __init__(self, rows: int, cols: int) -> None:
        self._rows, self._cols = rows, cols
        tall = 2 * rows - 1
        self._pulls = np.zeros(cols * tall * cols + BLOCK, np.float32)
        self._table = self._pulls[:-BLOCK].reshape(cols, tall, cols)
        self._tiles = np.arange(max(rows, cols))
        self._down = np.abs(np.arange(1 - rows, rows))[:, None]
        self._across = np.abs(np.arange(cols)[:, None, None] - np.arange(cols))
        y, x = np.divmod(np.arange(rows * cols), cols)
        self._places = np.column_stack((y * cols, (x * tall + rows - 1 - y) * cols))

    def tabulate(self, rate: float, width: float) -> tuple[Floats, Array, int, int]:
        reach = int(REACH_WIDTHS * width)
        bell = np.exp(self._tiles**2 * (-0.5 / width**2), dtype=np.float32)
        bell[reach + 1 :] = 0
        np.multiply(bell[self._across], float(rate) * bell[self._down], out=self._table)
        # A run of rows may start anywhere in a block that a multiple of the row length can.
        run = (2 * reach + 1) * self._cols + BLOCK - math.gcd(self._cols, BLOCK)
        moved = math.ceil(min(run, self._rows * self._cols) / BLOCK)
        return self._pulls, self._places, reach * self._cols, moved
