"""Training of the online self-organising map (Kohonen 1982).

Each step draws a sample s, finds its best-matching unit (BMU), and moves every prototype j by

    rate * exp(-|l* - l_j|^2 / (2 width^2)) * (s - w_j)

where l are lattice coordinates and l* is the BMU's. Rate and width fall in stages.

Long curves are trained along their leading principal axes; see `subspace`.
"""

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.errors import InputError
from kinemap.learning.nearest.best_matching_unit import (
    from_blocks,
    read_only,
    safe_scale,
    to_blocks,
)
from kinemap.learning.nearest.search import nearest
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.learning.som.subspace import find_subspace
from kinemap.learning.som.update import Neighbourhood, take_steps
from kinemap.progress import Progress, Steps

MAX_SIDE = 255
STAGES = 32
FIRST_RATE, LAST_RATE = 0.5, 0.01
# Of the longer side. Wider leaves more folds in a map of curves; narrower leaves twists.
FIRST_WIDTH_SHARE = 0.2
# Narrower breaks the lattice's order; wider keeps its corners from reaching rare curves.
LAST_WIDTH = 0.65
# About 30 ms, counted as prototypes x features x steps.
_WORK_PER_YIELD = 2**28
_BATCH_ROWS_PER_TILE = 100


def default_steps(prototypes: int) -> int:
    """Three times as many would lower the quantisation error by only a few percent."""
    return 50_000 + 500 * prototypes


def schedule(rows: int, cols: int) -> tuple[Doubles, Doubles]:
    """The rate and the width (in tiles) of each stage. Most stages refine an ordered map."""
    time = np.arange(STAGES) / (STAGES - 1)
    first_width = max(FIRST_WIDTH_SHARE * max(rows, cols), 1)
    rates = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** time
    return rates, LAST_WIDTH * (first_width / LAST_WIDTH) ** ((1 - time) ** 2)


def train_som(
    samples: Array,
    rows: int,
    cols: int,
    *,
    steps: int | None = None,
    seed: int = 0,
    snapshots: bool = True,
) -> Steps[PrototypeMap]:
    """Train a `rows` x `cols` map on finite `samples` (n, d).

    With `snapshots`, every progress has the map so far.
    The prototypes come row by row. Edges join each to those beside, above and below it.
    """
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE):
        raise InputError(f"A map has 1 to {MAX_SIDE} rows and columns, not {rows} x {cols}.")
    if samples.size == 0:
        raise InputError("There is nothing to train the map on.")
    rows, cols = int(rows), int(cols)
    count = rows * cols
    steps = default_steps(count) if steps is None else int(steps)
    random = np.random.default_rng(seed)
    start = random.choice(len(samples), count, replace=len(samples) < count)
    scale = safe_scale(samples[start])
    with np.errstate(over="ignore"):
        samples = whole = read_only(samples if scale == 1 else samples * scale)
    if subspace := find_subspace(whole, count, seed):
        drawn = random.choice(len(whole), min(len(whole), max(steps, count)), replace=False)
        samples, start = subspace.scores(whole, drawn), np.arange(count)
    examples = samples[start]
    fixed = _constant_lead(samples, examples)
    blocks = to_blocks(examples[:, fixed:])
    positions, edges = _lattice(rows, cols)
    neighbourhood = Neighbourhood(rows, cols, *schedule(rows, cols))

    def snapshot(final: bool = False) -> PrototypeMap:
        weights = np.concatenate((examples[:, :fixed], from_blocks(blocks, count)), axis=1)
        if subspace and final and np.isfinite(weights).all():
            some = slice(_BATCH_ROWS_PER_TILE * count)
            bmus = nearest(samples[some], weights)
            rest = subspace.remainders(whole, drawn[some], bmus, (rows, cols), LAST_WIDTH)
            weights = subspace.rows_at(weights) + rest
        elif subspace:
            weights = subspace.rows_at(weights)
        return PrototypeMap(weights if scale == 1 else weights / scale, positions, edges, "som")

    # The first sample is the one that prototype 0 starts as, so its BMU is known.
    pick, bmu = int(start[0]), 0
    stride = max(1, _WORK_PER_YIELD // (blocks.size + 256))
    for stage in range(STAGES):
        begin, end = steps * stage // STAGES, steps * (stage + 1) // STAGES
        pulls = neighbourhood.tabulate(stage)
        for done in range(begin, end, stride):
            yield Progress("Training", done / steps, snapshot() if snapshots else None)
            draws = random.random(min(stride, end - done))
            pick, bmu = take_steps(blocks, samples, pick, bmu, draws, *pulls)
    learnt = snapshot(final=True)
    if not np.isfinite(learnt.weights).all():
        raise InputError("The values span too wide a range to train a map on.")
    return learnt


def _constant_lead(samples: Floats, examples: Floats) -> int:
    """How many features at the start, such as a baseline, are constant and need no training."""
    for f in range(samples.shape[1] - 1):
        if not all((values[:, f] == examples[0, f]).all() for values in (examples, samples)):
            return f
    return int(samples.shape[1] - 1)


def _lattice(rows: int, cols: int) -> tuple[Floats, Array]:
    """Positions (k, 2) as column and row, and edges (m, 2)."""
    numbers = np.arange(rows * cols)
    y, x = np.divmod(numbers, cols)
    across, down = numbers[x < cols - 1], numbers[y < rows - 1]
    edges = np.column_stack((np.append(across, down), np.append(across + 1, down + cols)))
    return np.column_stack((x, y)).astype(np.float32), edges
