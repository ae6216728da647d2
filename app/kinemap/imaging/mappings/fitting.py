"""What the mappings that learn from curves have in common."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.kinetics.classes import MEDIUM_FROM_PERCENT
from kinemap.imaging.mappings.base import MappingInput
from kinemap.jit import kernel

_FEWEST = 50
_BLOCK = 256


def evenly(rows: Array, most: int) -> Array:
    """At most so many rows, at even steps."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def enhancing_examples(given: MappingInput, most: int) -> Floats:
    """The kind of curve that gets a colour. The gate plays no part, so moving it refits nothing."""
    if not len(given.sample):
        return np.zeros((1, given.exam.timing.phases), np.float32)
    sample = evenly(given.sample, 20_000)
    enhancing = sample[:, given.exam.timing.baseline_frames :].mean(axis=1) >= MEDIUM_FROM_PERCENT
    return evenly(sample[enhancing] if enhancing.sum() >= _FEWEST else sample, most)


def gamma_for(centres: Floats) -> float:
    """The gamma at which a Gaussian kernel falls to 1/e over the median distance of its centres."""
    squares = np.square(centres[:, None] - centres).sum(axis=2)
    return 1 / float(np.median(squares[squares > 0])) if squares.any() else 1.0


def kernel_sums(points: Floats, centres: Floats, gamma: float, weights: Floats) -> Floats:
    """(k, n) sums over centres (m, d) of weights (m, k) × exp(−gamma |point − centre|²)."""
    sums = np.zeros((weights.shape[1], len(points)), np.float32)
    columns, centres, weights = (
        np.require(each, np.float32, ["C", "W"]) for each in (points.T, centres, weights)
    )
    _add_gaussians(columns, centres, float(gamma), weights, sums)
    return sums


@kernel(fastmath={"contract", "nnan"})
def _add_gaussians(
    columns: Floats, centres: Floats, gamma: float, weights: Floats, sums: Floats
) -> None:
    """Add to sums (k, n) the weights (m, k) × exp(−gamma |columns (d, n) − centres (m, d)|²)."""
    buffer = np.empty(_BLOCK, np.float32)
    scale = np.float32(gamma / 32)
    for start in range(0, columns.shape[1], _BLOCK):
        stop = min(start + _BLOCK, columns.shape[1])
        values = buffer[: stop - start]
        for centre in range(len(centres)):
            values[:] = 0
            for feature in range(len(columns)):
                row, at = columns[feature, start:stop], centres[centre, feature]
                for i in range(len(values)):
                    values[i] += (row[i] - at) * (row[i] - at)
            # exp(−x) as a series for exp(−x / 32), squared five times. It is within 3e-6, and
            # runs on vector instructions, which the library's exp does not.
            for i in range(len(values)):
                x, one = min(values[i] * scale, np.float32(1)), np.float32(1)
                value = one - x * np.float32(1 / 5)
                value = one - x * np.float32(1 / 4) * value
                value = one - x * np.float32(1 / 3) * value
                value = one - x * np.float32(1 / 2) * value
                value = one - x * value
                for _ in range(5):
                    value *= value
                values[i] = value
            for output in range(len(sums)):
                row, weight = sums[output, start:stop], weights[centre, output]
                if weight != 0:
                    for i in range(len(values)):
                        row[i] += weight * values[i]
