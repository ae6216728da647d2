import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from kinemap.learning.projection.accuracy import accuracy_of
from kinemap.learning.projection.knn import (
    held_out_accuracy,
    leave_one_out_accuracy,
    nearest_others,
)


def leave_one_out_percent(*arguments):
    return leave_one_out_accuracy(*arguments).percent


@given(st.integers(0, 99), st.integers(8, 200), st.integers(1, 4))
def test_neighbours_and_votes_agree_with_scikit_learn(seed, count, dims):
    random = np.random.default_rng(seed)
    points, unseen = random.standard_normal((2, count, dims))
    classes, truth = np.arange(count) % 3, random.integers(3, size=count)
    assert (nearest_others(points) == cdist(points, points).argsort(axis=1)[:, 1:6]).all()
    voters = KNeighborsClassifier(5).fit(points, classes)
    assert leave_one_out_percent(points, classes) == 100 * np.mean(voters.predict(None) == classes)
    assert held_out_accuracy(points, classes, unseen, truth).percent == 100 * voters.score(
        unseen, truth
    )


@pytest.mark.parametrize("size", [4, 40])
def test_replicates_do_not_vote_for_each_other(size):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), size)
    points = random.standard_normal((30, 2))[groups] + random.normal(0, 1e-3, (30 * size, 2))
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
    assert leave_one_out_accuracy(points, np.minimum(classes, 0)) is None


@given(st.integers(0, 99), st.integers(1, 9))
def test_large_groups_that_overlap_agree_with_scikit_learn(seed, count):
    random = np.random.default_rng(seed)
    groups, classes = np.arange(300) % (count + 1), random.integers(3, size=300)
    points = random.normal(0, 4, (10, 2))[groups] + random.standard_normal((300, 2))
    voters = KNeighborsClassifier(5)
    votes = cross_val_predict(voters, points, classes, groups=groups, cv=LeaveOneGroupOut())
    assert leave_one_out_percent(points, classes, groups) == 100 * np.mean(votes == classes)


def test_an_accuracy_comes_with_its_balance_chance_and_interval():
    truth, predicted = np.repeat([0, 1], [80, 20]), np.repeat([0, 1], [95, 5])
    found = accuracy_of(predicted, truth)
    wilson = binomtest(85, 100).proportion_ci(method="wilson")
    assert found.interval_percent == pytest.approx(100 * np.array(wilson))
    assert found.balanced_percent == 100 * balanced_accuracy_score(truth, predicted)
    assert found.chance_percent == 80
    four_times = accuracy_of(predicted.repeat(4), truth.repeat(4), np.arange(400) // 4)
    assert four_times == found
