import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinemap import GCS, SOM
from kinemap.learning.som.training import train_som
from kinemap.progress import finish

X = np.random.default_rng(0).normal(100, 20, (2000, 6))


@parametrize_with_checks([SOM(), SOM(2, 3, steps=200, random_state=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_predict_indexes_the_prototypes_row_by_row():
    som = SOM(3, 4, random_state=0).fit(X)
    assert som.prototypes_.shape == (12, 6)
    assert som.positions_[6].tolist() == [2, 1]
    assert (som.predict(X) == cdist(X, som.prototypes_).argmin(axis=1)).all()
    assert (som.fit_predict(X) == som.predict(X)).all()


def test_an_integer_state_is_the_seed_of_the_commands():
    expected = finish(train_som(X, 4, 4, steps=900, seed=5)).weights
    assert (SOM(4, 4, steps=900, random_state=5).fit(X).prototypes_ == expected).all()
    assert (SOM(4, 4, steps=900).fit(X).prototypes_ != expected).any()


def test_works_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), SOM(3, 3, random_state=0)).fit(X.tolist())
    assert set(pipeline.predict(X)) == set(range(9))


both_maps = pytest.mark.parametrize(("model", "size"), [(SOM(2, 2), "rows"), (GCS(4), "cells")])


@both_maps
def test_distances_labels_and_score_agree(model, size):
    far = X + 1e4
    distances = model.fit_transform(far)
    assert distances == pytest.approx(cdist(far, model.prototypes_), rel=1e-5)
    assert (model.labels_ == model.predict(far)).all()
    assert model.score(far) == pytest.approx(-distances.min(axis=1).mean())
    assert len(model.get_feature_names_out()) == 4


@both_maps
def test_works_in_a_grid_search(model, size):
    model.set_params(steps=2000, random_state=0)
    assert GridSearchCV(model, {size: [3, 12]}, cv=2).fit(X).best_params_ == {size: 12}
    pipeline = make_pipeline(StandardScaler(), model, LogisticRegression())
    grid = {f"{type(model).__name__.lower()}__{size}": [3, 12]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(X, X[:, 0] > 100).best_score_ > 0.85


@pytest.mark.parametrize("options", [{"rows": 0}, {"cols": 300}, {"steps": 0}, {"rows": 2.5}])
def test_a_bad_parameter_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        SOM(**options).fit(X)
