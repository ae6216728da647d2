import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from kinemap.learning.nearest.pruned_search import label_rows
from kinemap.learning.nearest.search import Search, nearest


def assert_nearest(labels, rows, weights):
    """Each label is as near as float64 finds, whichever way it sums."""
    distances = cdist(np.float32(rows), np.float32(weights))
    chosen = distances[np.arange(len(rows)), labels]
    assert labels.min() >= 0
    assert (chosen <= distances.min(axis=1) * (1 + 1e-13)).all()


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def curves(count, phases, seed=0):
    """Enhancement curves: mostly noise around zero, with a long tail and a zero baseline."""
    random = np.random.default_rng(seed)
    minutes = np.linspace(0, 8, phases)
    rise = 1 - np.exp(-minutes * random.uniform(0.2, 3, (count, 1)))
    fall = np.exp(-minutes * random.uniform(-0.03, 0.08, (count, 1)))
    noise = random.normal(0, 8, (count, phases)) * (minutes > 0)
    return np.float32(random.lognormal(3, 1.2, (count, 1)) * rise * fall + noise)


@pytest.mark.parametrize("make", [normal, curves])
@pytest.mark.parametrize("features", [1, 2, 3, 4, 5, 6, 7, 8, 9, 25, 60])
@pytest.mark.parametrize("count", [1, 7, 100, 1024])
def test_agrees_with_brute_force(make, features, count):
    rows, weights = make(3001, features), make(count, features, seed=1)
    assert_nearest(nearest(rows, weights), rows, weights)


@given(
    st.integers(1, 200),
    st.integers(1, 12),
    st.integers(1, 70),
    st.sampled_from([0, 1, 1e3, 1e6]),
    st.sampled_from([1e-30, 1e-9, 1, 1e9, 1e25]),
    st.integers(0, 99),
)
def test_holds_for_any_size_offset_and_unit(count, features, prototypes, offset, unit, seed):
    values = (normal(count + prototypes, features, seed=seed) + offset) * unit
    rows, weights = values[:count], values[count:]
    assert_nearest(nearest(rows, weights), rows, weights)


@settings(max_examples=200)
@given(st.data(), st.integers(1, 20), st.integers(1, 40), st.integers(1, 70))
def test_holds_for_any_finite_values(data, features, prototypes, count):
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    rows, weights = (
        data.draw(arrays(np.float32, (n, features), elements=values)) for n in (count, prototypes)
    )
    assert_nearest(nearest(rows, weights), rows, weights)


@pytest.mark.parametrize("features", [1, 4, 21])
@pytest.mark.parametrize("decades", [(-44, -38), (-3, 6), (30, 37), (-44, 37)])
def test_values_of_mixed_sizes(features, decades):
    sizes = 10 ** np.random.default_rng(0).uniform(*decades, (3200, 1))
    rows, weights = np.split(np.float32(normal(3200, features) * sizes), [3000])
    assert_nearest(nearest(rows, weights), rows, weights)


@pytest.mark.parametrize("features", [2, 5, 40, 1000])
def test_rows_a_hair_from_the_border_of_two_prototypes(features):
    weights = normal(64, features)
    between = cdist(weights, weights).argsort(axis=1)[:, 1]
    share = 0.5 + normal(60, 64, 1, seed=1) * np.geomspace(1e-8, 1e-3, 60)[:, None, None]
    rows = (weights + share * (weights[between] - weights)).reshape(-1, features)
    assert_nearest(nearest(rows, weights), rows, weights)


@pytest.mark.parametrize("features", [3, 30])
def test_rows_far_outside_the_map(features):
    weights = normal(100, features)
    rows = normal(4000, features, seed=1) * np.geomspace(1, 1e30, 4000, dtype=np.float32)[:, None]
    rows[::2] = normal(2000, features) * np.linspace(1, 20, 2000)[:, None]
    assert_nearest(nearest(rows, weights), rows, weights)


@pytest.mark.parametrize("outlier", [1e4, 1e8, 3e38])
def test_one_outlying_prototype_does_not_blur_the_others(outlier):
    rows, weights = normal(2000, 4), normal(50, 4, seed=1)
    weights[7] = outlier
    assert_nearest(nearest(rows, weights), rows, weights)


def test_spectra_of_ten_thousand_values():
    rows, weights = np.abs(normal(40, 10_000)) ** 3, np.abs(normal(20, 10_000, seed=1)) ** 3
    assert (nearest(rows, weights) == cdist(rows, weights).argmin(axis=1)).all()


@given(st.integers(1, 20), st.integers(1, 400), st.sampled_from(["C", "F"]))
def test_the_first_of_equals_wins(features, count, order):
    random = np.random.default_rng(count)
    rows, weights = (random.integers(0, 4, (n, features)) for n in (2500, count))
    rows = rows.copy(order)
    assert (nearest(rows, weights) == cdist(rows, weights).argmin(axis=1)).all()
    assert not nearest(rows, np.ones((20, features))).any()


def test_layout_type_and_cores_make_no_difference(monkeypatch):
    rows, weights = np.rint(curves(300_001, 5)), curves(100, 5, seed=1)
    expected = nearest(rows, weights)
    frozen = rows.copy()
    frozen.flags.writeable = False
    wide = np.repeat(rows, 2, axis=1)[:, ::2]
    for form in (np.asfortranarray(rows), wide, frozen, np.float64(rows), np.int32(rows)):
        assert (nearest(form, weights) == expected).all()
    assert (nearest(rows[::-1], weights) == expected[::-1]).all()
    assert (Search(weights).by_feature(rows.T.copy()) == expected).all()
    monkeypatch.setenv("KINEMAP_THREADS", "1")
    assert (nearest(rows, weights) == expected).all()


@pytest.mark.parametrize("phases", [2, 7, 30, 131])
def test_sorted_curves_need_few_prototypes_and_stay_exact(phases, monkeypatch):
    rows, weights = curves(30_001, phases), curves(600, phases, seed=1)
    rows[::997] *= np.geomspace(1, 1e12, 31, dtype=np.float32)[:, None] * (-1) ** phases
    search, scored = Search(weights), []
    monkeypatch.setattr(
        "kinemap.learning.nearest.search.label_rows",
        lambda *job: scored.append(label_rows(*job)) or scored[-1],
    )
    assert_nearest(search.by_feature(rows.T), rows, weights)
    assert sum(scored) < 0.7 * (len(rows) / 32) * (600 / 8)
    rows[12_345, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        search.by_feature(rows.T.copy())


@given(st.integers(1, 90), st.integers(1, 9), st.slices(90), st.sampled_from([-2, -1, 1, 2]))
def test_any_view_gives_what_its_copy_gives(count, features, some, step):
    weights = normal(20, features, seed=1)
    table = normal(count, features * abs(step))
    repeated = np.broadcast_to(table[0, ::step], (count, features))
    for rows in (table[some, ::step], table.copy("F")[some, ::step], repeated):
        assert (nearest(rows, weights) == cdist(rows, weights).argmin(axis=1)).all()


def test_no_rows():
    assert nearest(np.empty((0, 3)), normal(4, 3)).shape == (0,)
    assert Search(normal(4, 3)).by_feature(np.empty((3, 0))).shape == (0,)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
@pytest.mark.parametrize("place", [(0, 0), (40, 2), (99, 4)])
def test_a_value_that_is_not_finite_is_refused(bad, place):
    rows = np.float64(curves(100, 5))
    rows[place] = bad
    with pytest.raises(ValueError, match="NaN, infinity"):
        nearest(rows, curves(16, 5))


def test_unfit_prototypes_are_refused():
    with pytest.raises(ValueError, match="4 values, the prototypes 3"):
        nearest(normal(50, 4), normal(5, 3))
    with pytest.raises(ValueError, match="finite prototypes"):
        Search(np.full((3, 3), np.nan))
