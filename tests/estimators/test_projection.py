import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinemap import DeterministicProjection
from kinemap.learning.projection.deterministic import METHODS
from tests.learning.projection.projection_accuracy import agreement_percent, picture, standardised

X, CLASSES = standardised("wine")


@parametrize_with_checks([DeterministicProjection(method=m, cells=12, meshes=2) for m in METHODS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(
    st.integers(1, 40),
    st.sampled_from((4, 9, 130, 1100)),
    st.integers(1, 4),
    st.sampled_from((0, 1e-20, 1, 1e20)),
    st.sampled_from(("gcs", "random", "pca")),
)
def test_it_is_a_product_with_orthonormal_axes(count, features, dims, unit, method):
    rows = unit * np.random.default_rng(count).standard_normal((count, features))
    fitted = DeterministicProjection(dims, method=method, cells=10, meshes=2).fit(rows)
    assert fitted.components_ @ fitted.components_.T == pytest.approx(np.eye(dims), abs=1e-6)
    assert fitted.transform(rows) == pytest.approx(rows @ fitted.components_.T, abs=unit * 1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_neither_the_order_of_rows_nor_the_cores_change_the_picture(method, monkeypatch):
    first = picture(X, 3, method=method)
    monkeypatch.setenv("KINEMAP_THREADS", "1")
    assert picture(X[::-1], 3, method=method)[::-1] == pytest.approx(first, abs=1e-9)


def test_centred_rows_ignore_a_rows_level():
    fitted = DeterministicProjection(centre_rows=True, random_state=0).fit(X)
    assert fitted.transform(X + 5) == pytest.approx(fitted.transform(X))


def test_centroid_mapping_has_a_place_for_each_cell():
    assert len(np.unique(picture(X, 0, method="centroid", cells=9), axis=0)) == 9


def test_added_rows_refine_the_picture_without_turning_it():
    """The first batch has two of the three classes."""
    fitted = DeterministicProjection(random_state=0).partial_fit(X[CLASSES < 2])
    before, whole = fitted.transform(X), picture(X, 0)
    after = fitted.partial_fit(X[CLASSES == 2]).transform(X)
    assert fitted.n_samples_seen_ == len(X)
    assert agreement_percent([after, whole])[1] > 99 > agreement_percent([before, whole])[1]
    as_drawn, at_best = agreement_percent([after, before])
    assert as_drawn == pytest.approx(at_best)


@pytest.mark.parametrize(
    "options", [{"n_components": 14}, {"method": "tsne"}, {"cells": 1}, {"meshes": 0}]
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        DeterministicProjection(**options).fit(X)
