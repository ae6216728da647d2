"""The one rule that says which voxels a mask's values mark, for files and arrays alike."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.geometry.grid import Grid


@dataclass(frozen=True)
class LabelRule:
    """The numbers by which labels, probabilities and flags of exclusion are told apart."""

    overshoot: float = 0.3
    """How far an interpolated probability may lie outside 0 to 1."""
    most_labels: int = 500
    """With more distinct values, a volume is an image."""
    graded_from: int = 64
    """So many distinct values up to 100 or 255 are probabilities on that scale."""
    rim_share: float = 0.98
    """When so much of the slices' rim is not 0, the background is not 0."""
    flag_bits: int = 1 | 2 | 16 | 32 | 64
    """The reasons for exclusion in an I-SPY2 analysis mask, where the tumour is 0."""
    outside_box: int = 32


RULE = LabelRule()


class NotAMask(Exception):
    """The values are those of an image."""


@dataclass(frozen=True, eq=False)
class DrawnSegment:
    """A segment as its file holds it: blocks or slices of voxels, each on a grid of its own."""

    number: int
    name: str
    parts: list[tuple[Mask, Grid]]


def as_labels(values: Array) -> tuple[Array, list[int]]:
    """Values (z, y, x) as whole numbers, and those among them that mark something, in order."""
    if values.dtype.kind == "b":
        return values, [1] * bool(values.any())
    if values.dtype.kind not in "iuf":
        raise NotAMask
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    present = np.unique(values[values != 0])
    if not present.size:
        return values, []
    low, high = float(present[0]), float(present[-1])
    whole = np.abs(present - np.rint(present)).max() < 1e-3
    if not whole and -RULE.overshoot <= low <= high <= 1 + RULE.overshoot:
        return as_labels(values >= 0.5)
    if len(present) >= RULE.graded_from and low > 0 and (high == 100 or 230 <= high <= 255):
        if 2 * np.count_nonzero(values) > values.size:
            raise NotAMask
        return as_labels(values >= (50 if high == 100 else 127.5))
    if not whole or len(present) > RULE.most_labels:
        raise NotAMask
    if values.dtype.kind == "f":
        values = np.rint(values).astype(np.int64)
    labels = sorted({round(label) for label in present.tolist()} - {0})
    if are_exclusion_flags(values):
        return as_labels(values == 0)
    if not fills_rim(values):
        return values, labels
    if len(labels) >= RULE.graded_from:
        raise NotAMask
    zeros = values.size - np.count_nonzero(values)
    if len(labels) == 1 and not 0 < zeros < values.size / 2:
        return values, labels  # A box that was cropped to its own edges.
    on_rim, counts = np.unique(_rim(values), return_counts=True)
    return values, [0] * bool(zeros) + [n for n in labels if n != on_rim[counts.argmax()]]


def are_exclusion_flags(values: Array) -> bool:
    """Whether whole numbers are I-SPY2's reasons for leaving each voxel out of the tumour."""
    if values.dtype.kind not in "iu" or not fills_rim(values):
        return False
    bits = int(np.bitwise_or.reduce(values, axis=None))
    several = bool(bits & RULE.outside_box and bits & 3)
    return several and not bits & ~RULE.flag_bits and bool(np.any(values & 3 == values))


def fills_rim(values: Array) -> bool:
    """Whether the edges of the slices are marked nearly all the way round."""
    rim = _rim(values)
    return bool(np.count_nonzero(rim) >= RULE.rim_share * rim.size)


def _rim(values: Array) -> Array:
    return np.concatenate([values[:, [0, -1]].ravel(), values[:, :, [0, -1]].ravel()])
