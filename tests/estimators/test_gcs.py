import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinemap import GCS

X = np.random.default_rng(0).normal(100, 20, (2000, 6))


@parametrize_with_checks([GCS(12, random_state=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_predict_indexes_the_prototypes():
    gcs = GCS(random_state=0).fit(X)
    assert (gcs.prototypes_.shape, gcs.positions_.shape) == ((100, 6), (100, 2))
    assert (gcs.predict(X) == cdist(X, gcs.prototypes_).argmin(axis=1)).all()
    assert set(gcs.edges_.ravel()) == set(range(100))


@pytest.mark.parametrize("options", [{"cells": 0}, {"cells": 2.5}, {"steps": 0}])
def test_a_bad_parameter_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        GCS(**options).fit(X)
