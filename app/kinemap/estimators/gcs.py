"""Growing cell structures as a scikit-learn estimator."""

from numbers import Integral
from typing import Any

from sklearn.utils import check_scalar

from kinemap.arrays import Floats
from kinemap.estimators.base import PrototypeEstimator
from kinemap.learning.gcs.training import train_gcs
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.progress import Steps


class GCS(PrototypeEstimator):
    """A mesh of triangles that grows to `cells` prototypes. The input is not scaled.

    steps: how many samples to learn from, one at a time; by default it suits the mesh's size.
    random_state: an integer, a `RandomState` or None, as elsewhere in scikit-learn.

    After `fit`, `prototypes_` is (cells, d), oldest first, `edges_` holds the mesh's edges and
    `positions_` the centres of unit tiles that lie along it.
    """

    def __init__(
        self, cells: int = 100, *, steps: int | None = None, random_state: Any = None
    ) -> None:
        self.cells = cells
        self.steps = steps
        self.random_state = random_state

    def _train(self, samples: Floats, seed: int) -> Steps[PrototypeMap]:
        check_scalar(self.cells, "cells", Integral, min_val=1)
        return train_gcs(samples, self.cells, steps=self.steps, seed=seed)
