"""What the mappings that learn from curves have in common."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.kinetics.classes import MEDIUM_FROM_PERCENT
from kinemap.imaging.mappings.base import MappingInput

_FEWEST = 50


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
    from kinemap.imaging.mappings.gaussian_sums import add_gaussians

    sums = np.zeros((weights.shape[1], len(points)), np.float32)
    columns, centres, weights = (
        np.require(each, np.float32, ["C", "W"]) for each in (points.T, centres, weights)
    )
    add_gaussians(columns, centres, float(gamma), weights, sums)
    return sums
