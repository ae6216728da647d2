"""The self-organising map as a scikit-learn estimator."""

from numbers import Integral
from typing import Any

from sklearn.utils import check_scalar

from kinemap.arrays import Floats
from kinemap.estimators.base import PrototypeEstimator
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.learning.som.training import MAX_SIDE, train_som
from kinemap.progress import Steps


class SOM(PrototypeEstimator):
    """An online self-organising map of `rows` x `cols` prototypes. The input is not scaled.

    steps: how many samples to learn from, one at a time; by default it suits the map's size.
    random_state: an integer, a `RandomState` or None, as elsewhere in scikit-learn.

    After `fit`, `prototypes_` is (rows * cols, d), row by row, and `positions_` holds the column
    and the row of each.
    """

    def __init__(
        self, rows: int = 10, cols: int = 10, *, steps: int | None = None, random_state: Any = None
    ) -> None:
        self.rows = rows
        self.cols = cols
        self.steps = steps
        self.random_state = random_state

    def _train(self, samples: Floats, seed: int) -> Steps[PrototypeMap]:
        check_scalar(self.rows, "rows", Integral, min_val=1, max_val=MAX_SIDE)
        check_scalar(self.cols, "cols", Integral, min_val=1, max_val=MAX_SIDE)
        return train_som(
            samples, self.rows, self.cols, steps=self.steps, seed=seed, snapshots=False
        )
