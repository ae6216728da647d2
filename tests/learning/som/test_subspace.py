import numpy as np
import pytest

from kinemap.learning.quality import quantisation_error
from kinemap.learning.som import training
from kinemap.learning.som.subspace import find_subspace
from kinemap.progress import finish
from tests.learning.nearest.test_nearest import curves


@pytest.mark.parametrize("phases", [40, 400])
def test_long_curves_get_as_good_a_map_as_in_full_with_their_rare_shapes(phases, monkeypatch):
    samples = curves(6000, phases)
    samples[:60, phases // 4 : phases // 3] += 300
    assert find_subspace(samples, 64, 0)
    quick = finish(training.train_som(samples, 8, 8, steps=20_000)).weights
    monkeypatch.setattr(training, "find_subspace", lambda *_: None)
    full = finish(training.train_som(samples, 8, 8, steps=20_000)).weights
    assert quantisation_error(samples, quick) < 1.03 * quantisation_error(samples, full)
    assert quantisation_error(samples[:60], quick) < 1.2 * quantisation_error(samples[:60], full)
    assert not quick[:, 0].any()


def test_data_that_fill_many_directions_are_trained_in_full():
    random = np.random.default_rng(0)
    noise = random.standard_normal((4000, 60), np.float32)
    clusters = noise + np.float32(random.normal(0, 30, (40, 60)))[np.arange(4000) % 40]
    assert not find_subspace(noise, 100, 0) and not find_subspace(clusters, 100, 0)
