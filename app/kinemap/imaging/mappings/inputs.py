"""What some mappings need beyond an exam and numbers. All of it is plain data, fit for saving."""

from dataclasses import dataclass

from kinemap.arrays import Array, Doubles, Floats


@dataclass(frozen=True, eq=False)
class T1Map:
    """Pre-contrast T1 (z, y, x) on a grid of its own; `affine` is as in `Grid`."""

    t1_ms: Floats
    affine: Doubles


@dataclass(frozen=True, eq=False)
class InputFunction:
    """An artery's curve at `times_s` from injection.

    `values` are whole-blood concentrations in mM if `in_mm`, else % enhancement in this exam.
    """

    times_s: Doubles
    values: Doubles
    in_mm: bool


@dataclass(frozen=True, eq=False)
class Lesson:
    """Curves (n, t) that the user gave a class, and their flat voxel indices (n,)."""

    name: str
    curves: Floats
    voxels: Array


@dataclass(frozen=True, eq=False)
class Classifier:
    """A trained network: softmax(relu(x @ hidden + hidden_bias) @ output + output_bias).

    x (n, d) is `classifier.features` of the post-contrast enhancement at `times_s`.
    """

    classes: tuple[str, ...]
    times_s: tuple[float, ...]
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
