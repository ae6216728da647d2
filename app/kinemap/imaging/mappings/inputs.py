"""What some mappings need beyond an exam and numbers. All of it is plain data, fit for saving."""

from dataclasses import dataclass

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.geometry.grid import Grid


@dataclass(frozen=True, eq=False)
class T1Map:
    """Pre-contrast T1 (z, y, x) on a grid of its own; `affine` and `oriented` are `Grid`'s."""

    t1_ms: Floats
    affine: Doubles
    oriented: bool = True

    @property
    def grid(self) -> Grid:
        return Grid(self.t1_ms.shape, self.affine, self.oriented)


@dataclass(frozen=True, eq=False)
class InputFunction:
    """An artery's curve at `times_s`.

    `values` are whole-blood concentrations in mM if `in_mm`, else % enhancement in this exam.
    """

    times_s: Doubles
    values: Doubles
    in_mm: bool


@dataclass(frozen=True, eq=False)
class Lesson:
    """Voxels, as sorted flat indices, that the user gave a class."""

    name: str
    voxels: Array


@dataclass(frozen=True, eq=False)
class Classifier:
    """Probabilities are softmax(exp(−gamma |x − centres|²) @ weights + bias).

    x is `classifier.features` of the post-contrast enhancement at `times_s`, which is None if it
    was taught on an exam without times. centres: (m, phases). weights: (m, classes).
    """

    classes: tuple[str, ...]
    times_s: tuple[float, ...] | None
    centres: Floats
    gamma: float
    weights: Floats
    bias: Floats
