"""Growing cell structures (Fritzke 1994): a mesh of simplices that grows to fit the data.

Each sample s moves its best-matching unit (BMU), the nearest cell, by 0.06 (s - w) and that cell's
neighbours by 0.002 (s - w), and adds its distance to the BMU's error.

At even intervals the longest edge of the cell with the
most error is split, and the new cell is joined to both ends and to their common neighbours. No cell
is removed, as that can split the mesh and erase rare curves. Once the mesh is grown, the rates fall
so that the cells settle.

Splitting an edge never makes a clique that is not a simplex, so the edges describe the whole mesh.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel
from kinemap.learning.nearest.best_matching_unit import (
    BLOCK,
    find_bmu,
    from_blocks,
    inlined,
    read_only,
    to_blocks,
)

STEPS_PER_CELL = 600
BMU_RATE, NEIGHBOUR_RATE = 0.06, 0.002
_GROWING_SHARE = 0.7
_LAST_RATE_SHARE = 0.15
_MEMORY_STEPS_PER_CELL = 30
_VALUES_PER_CALL = 2**28


@dataclass(frozen=True, eq=False)
class Mesh:
    """The cells of a GCS, oldest first, and its edges.

    `weights` is (n, d). Cell j is joined to `neighbours[j, :degrees[j]]`.
    """

    weights: Floats
    neighbours: Array
    degrees: Array

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def edges(self) -> Array:
        """The pairs (m, 2) of joined cells, each pair once."""
        cells, places = np.nonzero(np.arange(self.neighbours.shape[1]) < self.degrees[:, None])
        pairs = np.column_stack([cells, self.neighbours[cells, places]])
        return pairs[pairs[:, 0] < pairs[:, 1]]


@inlined
def _pull(blocks: Floats, cell: int, samples: Floats, row: int, rate: np.float32) -> float:
    """Move a cell towards a sample, and give the squared distance that it had."""
    block, lane = np.uint64(cell) // np.uint64(BLOCK), np.uint64(cell) % np.uint64(BLOCK)
    total = np.float32(0)
    for f in range(blocks.shape[1]):
        gap = samples[np.uint64(row), f] - blocks[block, f, lane]
        blocks[block, f, lane] += rate * gap
        total += gap * gap
    return float(total)


@kernel()
def _join(neighbours: Array, degrees: Array, one: int, other: int) -> None:
    neighbours[one, degrees[one]] = other
    neighbours[other, degrees[other]] = one
    degrees[one] += 1
    degrees[other] += 1


@kernel()
def _split(blocks: Floats, neighbours: Array, degrees: Array, errors: Doubles, new: int) -> None:
    """Put cell `new` in the middle of the longest edge of the cell with the most error."""
    worst = 0
    for cell in range(new):
        if errors[cell] > errors[worst]:
            worst = cell
    far, longest = 0, -1.0
    for place in range(degrees[worst]):
        cell, length = neighbours[worst, place], 0.0
        for f in range(blocks.shape[1]):
            gap = blocks[cell // BLOCK, f, cell % BLOCK] - blocks[worst // BLOCK, f, worst % BLOCK]
            length += float(gap) ** 2
        if length > longest:
            far, longest = cell, length
    for f in range(blocks.shape[1]):
        blocks[new // BLOCK, f, new % BLOCK] = (
            0.5 * blocks[worst // BLOCK, f, worst % BLOCK]
            + 0.5 * blocks[far // BLOCK, f, far % BLOCK]
        )
    for end, other in ((worst, far), (far, worst)):
        for place in range(degrees[end]):
            if neighbours[end, place] == other:
                neighbours[end, place] = new
        neighbours[new, degrees[new]] = end
        degrees[new] += 1
        errors[new] += errors[end] / 3
        errors[end] *= 0.6
    for place in range(degrees[worst]):
        cell = neighbours[worst, place]
        for other_place in range(degrees[far]):
            if cell != new and neighbours[far, other_place] == cell:
                _join(neighbours, degrees, new, np.int64(cell))  # type: ignore[arg-type]


@kernel()
def learn(
    blocks: Floats,
    neighbours: Array,
    degrees: Array,
    errors: Doubles,
    count: int,
    samples: Floats,
    picks: Array,
    done: int,
    steps: int,
    first: int,
) -> int:
    """Take steps `done` onwards of `steps`, one for each of `picks`, and give the new cell count.

    The mesh began with `first` cells, has `count` now, and will have `len(errors)`.
    """
    cells = len(errors)
    growing = _GROWING_SHARE * steps
    interval = growing / max(1, cells - first)
    cooling = _LAST_RATE_SHARE ** (1 / (steps - growing))
    pace = cooling ** max(0.0, done - growing)
    for at in range(len(picks)):
        step, row = done + at + 1, picks[at]
        if step > growing:
            pace *= cooling
        bmu = find_bmu(blocks, count, samples, row)
        if bmu < count:  # No cell wins a sample whose distances overflow.
            rate = np.float32(BMU_RATE * pace)
            errors[bmu] += math.sqrt(_pull(blocks, bmu, samples, row, rate))
            rate = np.float32(NEIGHBOUR_RATE * pace)
            for place in range(degrees[bmu]):
                _pull(blocks, neighbours[bmu, place], samples, row, rate)
        while count < cells and step >= (count + 1 - first) * interval:
            _split(blocks, neighbours, degrees, errors, count)
            count += 1
            kept = math.exp(-interval / (_MEMORY_STEPS_PER_CELL * count))
            for cell in range(count):
                errors[cell] *= kept
    return count


@kernel()
def start(blocks: Floats, neighbours: Array, degrees: Array, samples: Floats, picks: Array) -> None:
    """Make the first simplex, with a corner on each of the picked samples."""
    for cell in range(len(picks)):
        for f in range(blocks.shape[1]):
            blocks[cell // BLOCK, f, cell % BLOCK] = samples[picks[cell], f]
        for other in range(cell):
            _join(neighbours, degrees, cell, other)


def grow_mesh(
    samples: Array, cells: int, *, dims: int = 2, steps: int | None = None, seed: int = 0
) -> Iterator[tuple[float, Mesh]]:
    """Grow a mesh on finite `samples` (n, d), yielding the share done and the mesh so far.

    Its simplices have `dims` + 1 corners. The last mesh has `cells` cells.
    """
    samples = read_only(samples)
    random = np.random.default_rng(seed)
    steps = STEPS_PER_CELL * cells if steps is None else steps
    count = first = min(cells, dims + 1)
    blocks = to_blocks(np.full((cells, samples.shape[1]), np.nan, np.float32))
    neighbours, degrees = np.zeros((cells, first), np.int32), np.zeros(cells, np.int32)
    errors = np.zeros(cells)
    start(blocks, neighbours, degrees, samples, random.integers(len(samples), size=first))
    done = 0
    while done < steps:
        # About a tenth more cells each time, so that the early growth can be seen.
        size = min(steps * (1 + count // 10) / cells, _VALUES_PER_CALL / count / samples.shape[1])
        picks = random.integers(len(samples), size=min(math.ceil(size), steps - done))
        # A split adds at most one neighbour to any cell.
        splits = math.ceil(len(picks) * cells / (_GROWING_SHARE * steps)) + 2
        room = min(cells, int(degrees.max()) + splits) - neighbours.shape[1]
        if room > 0:
            neighbours = np.pad(neighbours, ((0, 0), (0, 2 * room)))
        count = learn(
            blocks, neighbours, degrees, errors, count, samples, picks, done, steps, first
        )
        done += len(picks)
        joined = neighbours[:count, : max(1, degrees.max())].copy()
        yield done / steps, Mesh(from_blocks(blocks, count), joined, degrees[:count].copy())
