"""What is done to a table's numbers before they are projected, in the order of the fields."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.parallel import in_parallel

Transform = Literal["none", "sqrt", "log"]
Scaling = Literal["standard", "pareto", "range", "none"]
TRANSFORMS: dict[Transform, str] = {"none": "None", "sqrt": "Square root", "log": "Logarithm"}
SCALINGS: dict[Scaling, str] = {
    "standard": "Standard deviation",
    "pareto": "Pareto (root of the SD)",
    "range": "Range",
    "none": "None",
}
_BLOCK_VALUES = 2**17


@dataclass(frozen=True)
class PreparationSettings:
    """The steps that prepare a table. `normalise` gives each row the same total.

    That is total-ion-current normalisation.
    The square root and the logarithm, log(1 + |x| / unit), keep the sign of x.
    """

    normalise: bool = False
    transform: Transform = "none"
    scaling: Scaling = "standard"


@dataclass(frozen=True, eq=False)
class Preparation:
    """A recipe fitted to training rows.

    total: their median sum of magnitudes. unit: the size of their small values, for the logarithm.
    centre, spread: (d,), after the transform.
    """

    recipe: PreparationSettings
    total: float
    unit: float
    centre: Doubles
    spread: Doubles

    def apply(self, values: Array) -> Floats:
        """Prepare finite values (n, d)."""
        prepared = np.empty(values.shape, np.float32)

        def part(start: int, stop: int) -> None:
            shaped = _reshape(values[start:stop], self.recipe, self.total, self.unit)
            prepared[start:stop] = (shaped - self.centre) / self.spread

        in_parallel(part, len(values), 1 + _BLOCK_VALUES // values.shape[1])
        return prepared


def fit_preparation(values: Array, recipe: PreparationSettings) -> Preparation:
    total = unit = 1.0
    if recipe.normalise:
        total = float(np.median(np.abs(values).sum(axis=1))) or 1.0
    if recipe.transform == "log":
        sizes = np.abs(_reshape(values, PreparationSettings(recipe.normalise), total, unit))
        unit = float(np.percentile(sizes[sizes > 0], 1)) if sizes.any() else 1.0
    shaped = _reshape(values, recipe, total, unit)
    extent = np.ptp(shaped, axis=0)
    centre = shaped.mean(axis=0)
    if recipe.scaling == "none":
        spread = np.ones_like(centre)
    elif recipe.scaling == "range":
        spread = extent.copy()
    else:
        spread = shaped.std(axis=0) ** (0.5 if recipe.scaling == "pareto" else 1)
    # A constant column's SD is rounding error, which must not be blown up.
    spread[extent <= 1e-13 * np.abs(centre)] = 1
    return Preparation(recipe, total, unit, centre, spread)


def _reshape(values: Array, recipe: PreparationSettings, total: float, unit: float) -> Doubles:
    shaped = np.asarray(values, np.float64)
    if recipe.normalise:
        sums = np.abs(shaped).sum(axis=1, keepdims=True)
        shaped = shaped * (total / np.where(sums > 0, sums, total))
    if recipe.transform == "sqrt":
        shaped = np.copysign(np.sqrt(np.abs(shaped)), shaped)
    elif recipe.transform == "log":
        shaped = np.copysign(np.log1p(np.abs(shaped) / unit), shaped)
    return shaped
