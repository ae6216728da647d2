import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from kinemap.errors import InputError
from kinemap.learning.quality import quantisation_error, topographic_error
from kinemap.learning.som import training as som
from kinemap.learning.som.training import schedule, train_som
from kinemap.learning.som.update import REACH_WIDTHS
from kinemap.progress import finish


def normal(*shape):
    return np.random.default_rng(7).standard_normal(shape, np.float32)


def plain_som(samples, rows, cols, steps, seed):
    """The update rule as the manual states it, in float64, with the same random draws."""
    random = np.random.default_rng(seed)
    start = random.choice(len(samples), rows * cols, replace=False)
    picks = [start[0], *(random.random(steps - 1) * len(samples)).astype(int)]
    weights = samples[start].astype(np.float64)
    places = np.indices((rows, cols)).reshape(2, -1).T
    rates, widths = schedule(rows, cols)
    ends = steps * np.arange(1, len(rates) + 1) // len(rates)
    for step, pick in enumerate(picks):
        stage = np.searchsorted(ends, step, side="right")
        gaps = samples[pick] - weights
        apart = np.abs(places - places[np.linalg.norm(gaps, axis=1).argmin()]) / widths[stage]
        pull = np.exp(-(apart**2).sum(axis=1) / 2) * (apart.max(axis=1) <= REACH_WIDTHS)
        weights += rates[stage] * pull[:, None] * gaps
    return weights


@pytest.mark.parametrize("features", [1, 2, 3, 4, 5, 6, 7, 8, 41, 1000])
@pytest.mark.parametrize(("rows", "cols"), [(1, 1), (1, 19), (23, 1), (10, 10), (13, 7), (20, 16)])
def test_agrees_with_plain_numpy(rows, cols, features):
    samples = normal(1000, features)
    learnt = finish(train_som(samples, rows, cols, steps=100, seed=3))
    np.testing.assert_allclose(learnt.weights, plain_som(samples, rows, cols, 100, 3), atol=1e-5)


@pytest.mark.parametrize("odd_row", [False, True])
def test_a_constant_baseline_changes_nothing(odd_row):
    samples = normal(60, 6)
    samples[:, :2] = 0, 5
    samples[-1, 1] += odd_row
    learnt = finish(train_som(samples, 3, 3, steps=500))
    np.testing.assert_allclose(learnt.weights, plain_som(samples, 3, 3, 500, 0), atol=1e-4)
    assert (learnt.weights[:, 1] > 5).any() == odd_row


@pytest.mark.parametrize("seed", range(5))
def test_the_lattice_unfolds_over_a_square(seed):
    samples = np.random.default_rng(seed).random((5000, 2))
    learnt = finish(train_som(samples, 10, 10, seed=seed))
    assert topographic_error(samples, learnt) < 0.005
    # A perfect 10 x 10 grid gives 0.038.
    assert quantisation_error(samples, learnt.weights) < 0.042


def test_a_chain_sorts_numbers():
    learnt = finish(train_som(normal(2000, 1), 1, 30))
    assert abs(spearmanr(learnt.weights[:, 0], learnt.positions[:, 0]).statistic) > 0.9999


def test_a_rare_extreme_group_gets_a_prototype():
    samples = normal(20_000, 5) * 10
    samples[:200] += 200
    weights = finish(train_som(samples, 10, 10)).weights
    assert quantisation_error(samples[:200], weights) < 1.1 * 10 * np.sqrt(5)


def test_the_seed_alone_decides_the_result(monkeypatch):
    samples = np.rint(normal(300, 3))  # Many equal rows, so many ties.
    first = finish(train_som(samples, 12, 9, steps=3000, seed=1)).weights
    assert (finish(train_som(samples, 12, 9, steps=3000, seed=2)).weights != first).any()
    monkeypatch.setattr(som, "_WORK_PER_YIELD", 4000)
    monkeypatch.setenv("KINEMAP_THREADS", "1")
    again = train_som(np.asfortranarray(samples, np.float64), 12, 9, steps=3000, seed=1)
    assert (finish(again).weights == first).all()


def test_snapshots_run_from_examples_to_the_map_and_are_safe_to_keep():
    samples, seen = normal(500, 1), []
    learnt = finish(train_som(samples, 4, 4), seen.append)
    fractions = [step.fraction for step in seen]
    assert len(seen) >= 30
    assert fractions == sorted(set(fractions))
    assert np.isin(seen[0].snapshot.weights, samples).all()
    np.testing.assert_allclose(seen[-1].snapshot.weights, learnt.weights, atol=0.2)


def test_positions_and_edges():
    learnt = finish(train_som(normal(10, 2), 2, 3, steps=1))
    assert learnt.positions.tolist() == [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]]
    assert sorted(learnt.edges.tolist()) == [[0, 1], [0, 3], [1, 2], [1, 4], [2, 5], [3, 4], [4, 5]]


@given(st.integers(1, 50), st.integers(1, 12), st.integers(1, 45), st.integers(1, 45))
def test_prototypes_stay_within_the_data(count, features, rows, cols):
    samples = normal(count, features)
    weights = finish(train_som(samples, rows, cols, steps=200)).weights
    assert weights.shape == (rows * cols, features)
    assert weights.dtype == np.float32
    assert (weights >= samples.min(axis=0)).all()
    assert (weights <= samples.max(axis=0)).all()


@pytest.mark.parametrize("unit", [2.0**-90, 2.0**90])
def test_the_unit_of_the_data_makes_no_difference(unit):
    samples = normal(500, 4)
    weights = finish(train_som(samples, 5, 5, steps=2000)).weights
    assert (finish(train_som(samples * unit, 5, 5, steps=2000)).weights == weights * unit).all()


def test_values_that_overflow_are_refused():
    samples = normal(2000, 2) * 1e-30
    samples[-5:] = 1e30
    with pytest.raises(InputError, match="too wide a range"):
        finish(train_som(samples, 2, 2))


def test_long_spectra_yield_often():
    steps = train_som(normal(20, 10_000), 10, 10, steps=10**6)
    next(steps)
    assert next(steps).fraction < 0.001


@pytest.mark.parametrize(("count", "rows", "cols"), [(0, 4, 4), (9, 0, 4), (9, 4, 256)])
def test_impossible_jobs_are_refused(count, rows, cols):
    with pytest.raises(InputError):
        finish(train_som(normal(count, 3), rows, cols))
