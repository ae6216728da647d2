"""Weighted sums of Gaussians, as kernel PCA and the classifier need for every voxel."""

import numpy as np

from kinemap.arrays import Floats
from kinemap.jit import kernel

_BLOCK = 256


@kernel(fastmath={"contract", "nnan"})
def add_gaussians(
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
