"""What the mappings that learn from curves have in common."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.kinetics import MEDIUM_FROM_PERCENT
from kinemap.imaging.mappings.base import MappingInput

_FEWEST = 50
_BLOCK = 512
"""Curves at a time: their kernel values stay in the cache, and BLAS stays on this thread."""


def evenly(rows: Array, most: int) -> Array:
    """At most so many rows, at even steps."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def enhancing_examples(given: MappingInput, most: int) -> Floats:
    """The kind of curve that gets a colour. The gate plays no part, so moving it refits nothing."""
    if not len(given.sample):
        return np.zeros((1, given.exam.timing.phases), np.float32)
    sample = evenly(given.sample, 20_000)
    enhancing = sample[:, given.exam.timing.baseline_frames :].mean(axis=1) >= MEDIUM_FROM_PERCENT
    return evenly(sample[enhancing] if enhancing.sum() >= _FEWEST else sample, most)


def gamma_for(centres: Floats) -> float:
    """The gamma at which a Gaussian kernel falls to 1/e over the median distance of its centres."""
    squares = np.square(centres[:, None] - centres).sum(axis=2)
    return 1 / float(np.median(squares[squares > 0])) if squares.any() else 1.0


def kernel_sums(points: Floats, centres: Floats, gamma: float, weights: Floats) -> Floats:
    """(k, n) sums over centres (m, d) of weights (m, k) × exp(−gamma |point − centre|²)."""
    # Centred first, as the expanded square would lose float32's precision otherwise.
    middle, root = centres.mean(axis=0), np.float32(np.sqrt(gamma))
    near = (centres - middle) * root
    left = np.column_stack([2 * near, -np.square(near).sum(axis=1), -np.ones_like(near[:, 0])])
    right = np.ones((left.shape[1], len(points)), np.float32)
    right[:-2] = (points.T - middle[:, None]) * root
    right[-1] = np.square(right[:-2]).sum(axis=0)
    sums = np.empty((weights.shape[1], len(points)), np.float32)
    for start in range(0, len(points), _BLOCK):
        exponents = left @ right[:, start : start + _BLOCK]
        # Below this, exp gives denormal numbers, which are very slow.
        np.clip(exponents, -50, 0, out=exponents)
        sums[:, start : start + _BLOCK] = weights.T @ np.exp(exponents, out=exponents)
    return sums
