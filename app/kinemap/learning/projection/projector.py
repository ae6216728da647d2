"""All that it takes to place the rows of another table in the same picture."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.errors import InputError
from kinemap.learning.projection.deterministic import Method, Projection
from kinemap.learning.projection.preparation import Preparation

_LARGEST = 1e15


@dataclass(frozen=True, eq=False)
class Projector:
    """A projection together with the columns and the preparation that it was fitted to.

    features: the names of the d columns that are read; `named` if a header gave them.
    fill: (d,), what stands in for an empty cell. chosen: the features that `projection` takes.
    label: the name of the column that held the classes, if one did.
    """

    features: tuple[str, ...]
    named: bool
    label: str | None
    fill: Doubles
    preparation: Preparation
    chosen: Array
    method: Method
    projection: Projection

    @property
    def chosen_names(self) -> list[str]:
        return [self.features[at] for at in self.chosen]

    def prepare(self, values: Doubles) -> Floats:
        return prepared(filled(values, self.fill), self.preparation, self.chosen)


def filled(values: Doubles, fill: Doubles) -> Doubles:
    gaps = np.isnan(values)
    return np.where(gaps, fill, values) if gaps.any() else values


def prepared(values: Doubles, preparation: Preparation, chosen: Array) -> Floats:
    """The `chosen` columns of (n, d) finite values, ready to be projected."""
    rows = preparation.apply(values)
    if not max(rows.max(), -rows.min()) < _LARGEST:
        raise InputError(
            f"Some values are over {_LARGEST:.0e} even when prepared. Scale the columns, or take "
            "their logarithm."
        )
    return rows if len(chosen) == rows.shape[1] else np.ascontiguousarray(rows[:, chosen])
