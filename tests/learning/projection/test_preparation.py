import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import StandardScaler

from kinemap.learning.projection.preparation import (
    SCALINGS,
    TRANSFORMS,
    PreparationSettings,
    fit_preparation,
)

ROWS, UNSEEN = np.random.default_rng(0).lognormal(3, 1, (2, 50, 7))
RECIPES = st.builds(
    PreparationSettings,
    st.booleans(),
    st.sampled_from(list(TRANSFORMS)),
    st.sampled_from(list(SCALINGS)),
)


def prepare(recipe, rows=ROWS, unseen=UNSEEN):
    return fit_preparation(rows, recipe).apply(unseen)


def test_unseen_rows_are_scaled_as_the_training_rows():
    centred = UNSEEN - ROWS.mean(axis=0)
    expected = {
        "standard": StandardScaler().fit(ROWS).transform(UNSEEN),
        "pareto": centred / np.sqrt(ROWS.std(axis=0)),
        "range": centred / np.ptp(ROWS, axis=0),
        "none": centred,
    }
    for scaling in SCALINGS:
        assert prepare(PreparationSettings(scaling=scaling)) == pytest.approx(
            expected[scaling], rel=1e-5
        )
    roots = StandardScaler().fit(np.sqrt(ROWS)).transform(np.sqrt(UNSEEN))
    assert prepare(PreparationSettings(transform="sqrt")) == pytest.approx(roots, rel=1e-5)


def test_normalising_hides_how_much_of_a_sample_there_was():
    doses = np.arange(1, 51)[:, None]
    assert prepare(PreparationSettings(True), unseen=UNSEEN * doses) == pytest.approx(
        prepare(PreparationSettings(True))
    )


def test_the_logarithm_does_not_depend_on_the_unit():
    recipe = PreparationSettings(transform="log")
    assert prepare(recipe, ROWS * 1e-9, UNSEEN * 1e-9) == pytest.approx(prepare(recipe), abs=1e-5)
    assert np.corrcoef(prepare(recipe)[:, 0], np.log(UNSEEN[:, 0]))[0, 1] > 0.99


@given(arrays(float, (6, 3), elements=st.integers(-(10**9), 10**9).map(lambda n: n / 10)), RECIPES)
def test_zeros_negatives_and_constant_columns_give_finite_numbers(rows, recipe):
    assert np.isfinite(prepare(recipe, rows, rows)).all()
