"""The statistics of a study. All tests go by rank, as features are seldom normal.

SciPy's statistics are slow to import, and a study that compares nothing needs none of them.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Mask

SIGNIFICANT = 0.05
PERMUTATIONS = 9_999
_PERMUTATIONS_AT_ONCE = 500


@dataclass(frozen=True)
class RankEffect:
    """Cliff's delta with its 95% interval, and the two-sided p of the Mann-Whitney U test.

    The delta is the chance that a value of the group exceeds one of the reference, less the chance
    of the reverse. It runs from −1 to 1, and equals 2 AUC − 1.
    """

    delta: float
    low: float
    high: float
    p: float


def rank_effect(group: Doubles, reference: Doubles) -> RankEffect:
    from scipy import stats

    test = stats.mannwhitneyu(group, reference)
    area = float(test.statistic) / (len(group) * len(reference))
    low, high = _area_interval(area, len(group), len(reference))
    p = float(test.pvalue)
    return RankEffect(2 * area - 1, 2 * low - 1, 2 * high - 1, p if p == p else 1.0)


def _area_interval(area: float, m: int, n: int) -> tuple[float, float]:
    """Newcombe's score interval for U / mn, on the variance of Hanley and McNeil.

    Unlike one from a standard error, it has a width even when the groups do not overlap.
    """
    from scipy import optimize, stats

    z, size = float(stats.norm.isf(SIGNIFICANT / 2)), (m + n) / 2 - 1

    def beyond(true: float) -> float:
        spread = 1 + size * ((1 - true) / (2 - true) + true / (1 + true))
        return (area - true) ** 2 - z**2 * true * (1 - true) * spread / (m * n)

    inner = min(max(area, 1e-9), 1 - 1e-9)
    low = float(optimize.brentq(beyond, 0, inner)) if area > 0 else 0.0
    return low, float(optimize.brentq(beyond, inner, 1)) if area < 1 else 1.0


def corrected(p: Doubles) -> Doubles:
    """Benjamini and Hochberg's q: the least false discovery rate at which each test passes."""
    from scipy import stats

    return np.asarray(stats.false_discovery_control(p)) if len(p) else p


def permutation_p(values: Array, in_group: Mask, seed: int = 0) -> Doubles:
    """For each column of (patients, columns), the p that the group's ranks differ from the rest's.

    It is corrected for all the columns by Westfall and Young's maximum statistic: it is the share
    of shuffled groups in which any column differs as much.
    """
    from scipy import stats

    ranks = stats.rankdata(values, axis=0) - (len(values) + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-12)
    seen, random = np.abs(in_group @ ranks), np.random.default_rng(seed)
    as_far = np.ones(len(seen))
    for start in range(0, PERMUTATIONS, _PERMUTATIONS_AT_ONCE):
        count = min(_PERMUTATIONS_AT_ONCE, PERMUTATIONS - start)
        shuffled = random.permuted(np.tile(in_group, (count, 1)), axis=1)
        as_far += (np.abs(shuffled @ ranks).max(axis=1)[:, None] >= seen - 1e-9).sum(axis=0)
    return as_far / (PERMUTATIONS + 1)


def agreement(first: Doubles, second: Doubles) -> float | None:
    """The intraclass correlation of two measurements, ICC(A,1) of McGraw and Wong.

    It asks for absolute agreement, so a bias lowers it. It is None if nothing varies.
    """
    pairs, count = np.column_stack([first, second]), len(first)
    between = 2 * pairs.mean(axis=1).var(ddof=1)
    sessions = count * pairs.mean(axis=0).var(ddof=1)
    error = (first - second).var(ddof=1) / 2
    total = between + error + 2 * (sessions - error) / count
    return float((between - error) / total) if total > 0 else None
