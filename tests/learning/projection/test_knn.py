import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from kinemap.learning.projection.knn import blind_percent, leave_one_out_percent, nearest_others


@given(st.integers(0, 99), st.integers(8, 200), st.integers(1, 4))
def test_neighbours_and_votes_agree_with_scikit_learn(seed, count, dims):
    random = np.random.default_rng(seed)
    points, unseen = random.standard_normal((2, count, dims))
    classes, truth = np.arange(count) % 3, random.integers(3, size=count)
    assert (nearest_others(points) == cdist(points, points).argsort(axis=1)[:, 1:6]).all()
    voters = KNeighborsClassifier(5).fit(points, classes)
    assert leave_one_out_percent(points, classes) == 100 * np.mean(voters.predict(None) == classes)
    assert blind_percent(points, classes, unseen, truth) == 100 * voters.score(unseen, truth)


def test_replicates_do_not_vote_for_each_other():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 4)
    points = random.standard_normal((30, 2))[groups] + random.normal(0, 1e-3, (120, 2))
    classes = groups % 2
    votes = cross_val_predict(
        KNeighborsClassifier(5), points, classes, groups=groups, cv=LeaveOneGroupOut()
    )
    assert leave_one_out_percent(points, classes) == 100
    assert leave_one_out_percent(points, classes, groups) == 100 * np.mean(votes == classes) < 70


def test_points_that_coincide_learn_nothing_from_the_order_of_the_rows():
    percent = leave_one_out_percent(np.zeros((1000, 2)), np.arange(1000) // 500)
    assert percent == pytest.approx(50, abs=6)


def test_rows_without_a_class_take_no_part():
    points, classes = np.arange(12.0)[:, None], np.repeat([0, -1, 1], 4)
    assert leave_one_out_percent(points, classes) == 100
    assert leave_one_out_percent(points, np.minimum(classes, 0)) is None
