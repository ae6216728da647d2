"""What the estimators that learn prototypes share."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import assert_all_finite, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from kinemap.arrays import Array, Floats
from kinemap.errors import InputError
from kinemap.learning.nearest.search import nearest
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.learning.quality import quantisation_error
from kinemap.progress import Steps, finish


def seed_from(random_state: Any) -> int:
    """An integer is the seed itself, so that `random_state=3` and `--seed 3` give the same map."""
    if isinstance(random_state, Integral):
        return int(check_scalar(random_state, "random_state", Integral, min_val=0))
    return int(check_random_state(random_state).randint(2**31 - 1))


class PrototypeEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """The base of the vector quantisers, with the methods of scikit-learn's `KMeans`.

    A subclass stores `steps`, `random_state` and its size, and gives `_train`.
    """

    steps: int | None
    random_state: Any

    @abstractmethod
    def _train(self, samples: Floats, seed: int) -> Steps[PrototypeMap]:
        """Check the size, and start training on (n, d) samples."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn `prototypes_` (k, d), `positions_` (k, 2) and `edges_` (m, 2) from X (n, d).

        `labels_` (n,) is then the best-matching unit of each row of X. `y` is ignored.
        """
        if self.steps is not None:
            check_scalar(self.steps, "steps", Integral, min_val=1)
        # The search for the labels checks every value, which saves a pass over X here.
        samples = validate_data(self, X, dtype=np.float32, ensure_all_finite=False)
        try:
            with np.errstate(all="ignore"):
                learnt = finish(self._train(samples, seed_from(self.random_state)))
            self.labels_ = nearest(samples, learnt.weights)
        except (InputError, ValueError):
            assert_all_finite(samples, input_name="X")
            raise
        self.prototypes_ = learnt.weights
        self.positions_ = learnt.positions
        self.edges_ = learnt.edges
        self._n_features_out = len(learnt)
        return self

    def predict(self, X: Any) -> Array:
        """For each row of X (n, d), the index of the nearest row of `prototypes_`."""
        check_is_fitted(self)
        # The search converts and checks the values as it goes, which saves a pass and a copy.
        rows = validate_data(self, X, reset=False, ensure_all_finite=False)
        return nearest(rows, self.prototypes_)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit to X, and give `labels_`."""
        return self.fit(X).labels_

    def transform(self, X: Any) -> Array:
        """(n, k): the Euclidean distance from each row of X to each prototype."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=(np.float64, np.float32))
        # scikit-learn expands the square, which is exact enough only near the origin.
        centre = self.prototypes_.mean(axis=0).astype(rows.dtype)
        return np.asarray(euclidean_distances(rows - centre, self.prototypes_ - centre))

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the quantisation error of X, so that a greater score is a better fit."""
        check_is_fitted(self)
        return -quantisation_error(validate_data(self, X, reset=False), self.prototypes_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
