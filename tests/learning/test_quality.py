from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kinemap.learning.quality import quantisation_error, topographic_error
from kinemap.learning.som.training import train_som
from kinemap.progress import finish

ROWS = np.random.default_rng(0).normal(1000, 1, (30_000, 5)).astype(np.float32)


@pytest.fixture(scope="module")
def learnt():
    return finish(train_som(ROWS, 7, 5, steps=5000))


def test_quantisation_error(learnt):
    expected = cdist(ROWS, learnt.weights).min(axis=1).mean()
    assert quantisation_error(ROWS, learnt.weights) == pytest.approx(expected)


def test_a_som_counts_eight_neighbours(learnt):
    first, second = cdist(ROWS, learnt.weights).argsort(axis=1)[:, :2].T
    apart = (abs(first // 5 - second // 5) > 1) | (abs(first % 5 - second % 5) > 1)
    assert 0.05 < apart.mean() == pytest.approx(topographic_error(ROWS, learnt), abs=1e-4)


def test_a_gcs_counts_its_edges(learnt):
    edges = {frozenset(edge) for edge in learnt.edges.tolist()}
    pairs = cdist(ROWS, learnt.weights).argsort(axis=1)[:, :2].tolist()
    expected = np.mean([frozenset(pair) not in edges for pair in pairs])
    assert topographic_error(ROWS, replace(learnt, kind="gcs")) == pytest.approx(expected, abs=1e-4)


def test_one_prototype_is_always_in_order():
    assert topographic_error(ROWS, finish(train_som(ROWS, 1, 1))) == 0
