"""The accuracy of a classification, with what it takes to judge it."""

import math
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array

_Z_95 = 1.959964


@dataclass(frozen=True)
class Accuracy:
    """How often the predicted class was the true one. All figures are percentages.

    balanced_percent: the mean of the classes' own accuracies, so that a rare class counts fully.
    chance_percent: the share of the largest class, which always guessing it would score.
    interval_percent: the 95% confidence interval of `percent`.
    """

    percent: float
    balanced_percent: float
    chance_percent: float
    interval_percent: tuple[float, float]

    def __str__(self) -> str:
        return f"{self.percent:.1f}% ({self.context})"

    @property
    def context(self) -> str:
        low, high = self.interval_percent
        return (
            f"95% interval {low:.0f}–{high:.0f}%, balanced {self.balanced_percent:.1f}%, "
            f"chance {self.chance_percent:.1f}%"
        )


def accuracy_of(predicted: Array, truth: Array, groups: Array | None = None) -> Accuracy:
    """Judge `predicted` classes (n,) against the `truth`, which is numbered from 0.

    The interval is Wilson's score interval (1927). Rows of one of the `groups` are not independent,
    so each group counts as a single observation, by Kish's effective sample size (1965).
    """
    right = predicted == truth
    sizes = np.bincount(truth)
    recalls = np.bincount(truth, right)[sizes > 0] / sizes[sizes > 0]
    count = float(len(truth))
    if groups is not None:
        count = count**2 / float(np.square(np.unique(groups, return_counts=True)[1]).sum())
    share, pull = float(right.mean()), _Z_95**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Accuracy(
        100 * share,
        100 * float(recalls.mean()),
        100 * float(sizes.max()) / len(truth),
        (100 * max(middle - reach, 0), 100 * min(middle + reach, 1)),
    )
