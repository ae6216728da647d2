"""The online self-organising map."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.progress import Progress, Steps


@kernel(fastmath=True)
def _train(weights: Floats, samples: Floats, picks: Array, pull: Floats, cols: int) -> None:
    d, k = weights.shape
    total = np.empty(k, np.float32)
    share = np.empty(k, np.float32)
    for pick in picks:
        total[:] = 0
        for f in range(d):
            for j in range(k):
                total[j] += (samples[pick, f] - weights[f, j]) ** 2
        row, col = divmod(np.argmin(total), cols)
        for r in range(k // cols):
            for c in range(cols):
                share[r * cols + c] = pull[abs(r - row), abs(c - col)]
        for f in range(d):
            for j in range(k):
                weights[f, j] += share[j] * (samples[pick, f] - weights[f, j])


def train_som(
    samples: Array, rows: int, cols: int, *, steps: int | None = None, seed: int = 0
) -> Steps[PrototypeMap]:
    """Train a `rows` x `cols` map on `samples` (n, d)."""
    samples = np.ascontiguousarray(samples, np.float32)
    random = np.random.default_rng(seed)
    steps = 600 * rows * cols if steps is None else steps
    weights = samples[random.integers(len(samples), size=rows * cols)].T.copy()
    y, x = np.indices((rows, cols))
    cell = y * cols + x
    positions = np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)
    pairs = (cell[:, :-1], cell[:, 1:]), (cell[:-1], cell[1:])
    edges = np.concatenate([np.column_stack([a.ravel(), b.ravel()]) for a, b in pairs])
    first = max(rows, cols) / 2
    for done in range(0, steps, 2048):
        t = done / steps
        pull = 0.5 * 0.02**t * np.exp(-(x**2 + y**2) / (2 * (first * (0.5 / first) ** t) ** 2))
        pull[pull < 1e-6] = 0
        picks = random.integers(len(samples), size=min(2048, steps - done))
        _train(weights, samples, picks, pull.astype(np.float32), cols)
        yield Progress("Training", t, PrototypeMap(weights.T.copy(), positions, edges, "som"))
    return PrototypeMap(weights.T.copy(), positions, edges, "som")
