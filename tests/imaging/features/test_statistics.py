import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from kinemap.imaging.features.comparison import compare_features, compare_tiles, contrasts_of
from kinemap.imaging.features.statistics import agreement, corrected, permutation_p, rank_effect


def test_the_effect_is_twice_the_area_under_the_roc_curve_less_one():
    random = np.random.default_rng(0)
    group, reference = random.integers(2, 9, 14), random.integers(0, 7, 9)
    area = roc_auc_score([1] * 14 + [0] * 9, [*group, *reference])
    found = rank_effect(group, reference)
    assert found.delta == pytest.approx(2 * area - 1)
    assert found.low < found.delta < found.high


@pytest.mark.parametrize(("shift", "sizes"), [(0, (8, 8)), (1, (10, 25)), (2.5, (6, 6))])
def test_the_interval_holds_the_true_effect(shift, sizes):
    random, true = np.random.default_rng(1), 2 * stats.norm.cdf(shift / 2**0.5) - 1
    found = [
        rank_effect(random.normal(shift, 1, sizes[0]), random.normal(0, 1, sizes[1]))
        for _ in range(200)
    ]
    assert np.mean([each.low <= true <= each.high for each in found]) >= 0.92


def test_groups_that_do_not_overlap_have_an_interval_and_the_exact_p():
    found = rank_effect(np.arange(4.0) + 9, np.arange(4.0))
    assert (found.delta, found.high, found.p) == (1, 1, pytest.approx(2 / 70))
    assert 0 < found.low < 0.5


def test_q_is_benjamini_and_hochbergs():
    assert corrected(np.array([0.01, 0.04, 0.03, 0.5])) == pytest.approx(
        [0.04, 0.16 / 3, 0.16 / 3, 0.5]
    )


def test_one_columns_permutation_p_is_that_of_the_exact_rank_test():
    values = np.random.default_rng(2).normal(size=15) + (inside := np.arange(15) < 6)
    exact = stats.mannwhitneyu(values[inside], values[~inside], method="exact").pvalue
    assert permutation_p(values[:, None], inside)[0] == pytest.approx(exact, abs=0.01)


def test_many_columns_are_allowed_for():
    values, inside = np.random.default_rng(3).normal(size=(24, 100)), np.arange(24) < 12
    values[inside, 7] += 3
    values[:, 8] = 0
    assert np.flatnonzero(permutation_p(values, inside) < 0.05).tolist() == [7]


def test_agreement_is_that_of_a_two_way_analysis_of_variance():
    pairs = np.random.default_rng(4).normal(size=(12, 1)) * 3 + [0, 1]
    pairs += np.random.default_rng(5).normal(size=(12, 2))
    rows, columns = (((pairs.mean(axis, keepdims=True) - pairs.mean()) ** 2) for axis in (1, 0))
    rows, columns = 2 * rows.sum(), 12 * columns.sum()
    error = (((pairs - pairs.mean()) ** 2).sum() - rows - columns) / 11
    expected = (rows / 11 - error) / (rows / 11 + error + 2 * (columns - error) / 12)
    assert agreement(*pairs.T) == pytest.approx(expected)
    assert agreement(np.ones(5), np.ones(5)) is None


def test_a_patient_with_many_lesions_counts_once():
    ids, groups = [*"aaaaaaaa", *"bbbbbbbb", "c"], ["no"] * 8 + ["yes"] * 8 + [""]
    contrasts = contrasts_of(ids, groups, ["no", "yes"])
    (found,) = compare_features({"x": np.arange(17.0), "same": np.ones(17)}, contrasts)
    assert (found.contrast.group, found.group_values.tolist(), found.q) == ("yes", [11.5], 1)
    assert compare_tiles(np.eye(17), np.array([[0, 1]]), contrasts)[0].patients == (1, 1)


def test_each_of_several_groups_stands_against_the_others():
    contrasts = contrasts_of(list("abcdef"), list("xxyyzz"), list("wxyz"))
    assert [(c.group, c.reference, sum(c.in_group)) for c in contrasts] == [
        (name, "all others", 2) for name in "xyz"
    ]
