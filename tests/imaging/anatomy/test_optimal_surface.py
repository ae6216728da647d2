import itertools

import numpy as np
import pytest

from kinemap.imaging.anatomy.optimal_surface import optimal_surface

STEPS = np.float32([0, 0.1, 0.4])
"""Beyond two, each further block costs 0.3."""


def energy(costs, surfaces):
    """Of each of (n, z, x) surfaces."""
    z, x = np.indices(costs.shape[:2])
    total = costs[z, x, surfaces].sum(axis=(1, 2))
    for axis in (1, 2):
        size = np.abs(np.diff(surfaces, axis=axis))
        total += np.where(size < 2, 0.1 * size, 0.3 * size - 0.2).sum(axis=(1, 2))
    return total


@pytest.mark.parametrize("shape", [(1, 6, 5), (6, 1, 5), (2, 3, 6), (3, 3, 3)])
def test_the_surface_is_as_cheap_as_the_best_of_all(shape):
    every = itertools.product(range(shape[2]), repeat=shape[0] * shape[1])
    every = np.reshape(list(every), (-1, *shape[:2]))
    for seed in range(10):
        costs = np.random.default_rng(seed).random(shape, np.float32)
        found = energy(costs, optimal_surface(costs, STEPS, STEPS)[None])[0]
        assert found == pytest.approx(energy(costs, every).min(), abs=0.02)


def test_a_faint_smooth_sheet_beats_scattered_strong_edges():
    random = np.random.default_rng(0)
    z, x = np.indices((30, 40))
    sheet = np.rint(20 + 6 * np.sin(x / 8) + z / 5).astype(int)
    costs = -np.float32(random.random((30, 40, 50)) < 0.05)
    costs[z, x, sheet] -= 0.6 * (random.random(sheet.shape) < 0.8)
    assert np.mean(np.abs(optimal_surface(costs, STEPS, STEPS) - sheet) <= 1) > 0.95
