"""What the estimators that learn prototypes share."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from kinemap.arrays import Array, Floats
from kinemap.learning.nearest.search import nearest
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.progress import Steps, finish


def seed_from(random_state: Any) -> int:
    """An integer is the seed itself, so that `random_state=3` and `--seed 3` give the same map."""
    if isinstance(random_state, Integral):
        return int(check_scalar(random_state, "random_state", Integral, min_val=0))
    return int(check_random_state(random_state).randint(2**31 - 1))


class PrototypeEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    """A subclass stores `steps`, `random_state` and its size, and gives `_train`."""

    steps: int | None
    random_state: Any

    @abstractmethod
    def _train(self, samples: Floats, seed: int) -> Steps[PrototypeMap]:
        """Check the size, and start training on finite (n, d) samples."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn `prototypes_` (k, d), `positions_` (k, 2) and `edges_` (m, 2) from X (n, d)."""
        if self.steps is not None:
            check_scalar(self.steps, "steps", Integral, min_val=1)
        samples = validate_data(self, X, dtype=np.float32)
        learnt = finish(self._train(samples, seed_from(self.random_state)))
        self.prototypes_ = learnt.weights
        self.positions_ = learnt.positions
        self.edges_ = learnt.edges
        return self

    def predict(self, X: Any) -> Array:
        """For each row of X (n, d), the index of the nearest row of `prototypes_`."""
        check_is_fitted(self)
        # The search converts and checks the values as it goes, which saves a pass and a copy.
        rows = validate_data(self, X, reset=False, ensure_all_finite=False)
        return nearest(rows, self.prototypes_)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).predict(X)
