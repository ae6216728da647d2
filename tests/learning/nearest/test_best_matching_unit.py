import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.spatial.distance import cdist

from kinemap.learning.nearest.best_matching_unit import find_bmu, from_blocks, read_only, to_blocks


@njit
def winners(blocks, count, samples):
    return [find_bmu(blocks, count, samples, row) for row in range(len(samples))]


@given(st.integers(1, 70), st.integers(1, 40))
def test_finds_the_first_nearest(count, features):
    random = np.random.default_rng(count)
    weights, samples = (random.integers(0, 3, (n, features)) for n in (count, 50))
    blocks = to_blocks(weights)
    assert (from_blocks(blocks, count) == weights).all()
    expected = cdist(samples, weights).argmin(axis=1)
    assert winners(blocks, count, read_only(samples)) == expected.tolist()
