"""The directions in which rows vary most, and a fixed choice of sign for directions."""

import numpy as np

from kinemap.arrays import Array, Doubles

_MOST_FOR_COVARIANCE = 1000
_BLOCK_VALUES = 2**22


def principal_axes(rows: Array, count: int) -> Doubles:
    """(count, d) orthonormal axes of `rows` (n, d), by falling variance. `count` is at most d."""
    mean = rows.mean(axis=0, dtype=np.float64)
    features = rows.shape[1]
    if features <= _MOST_FOR_COVARIANCE:
        scatter = np.zeros((features, features))
        for at in range(0, len(rows), _BLOCK_VALUES // features):
            block = rows[at : at + _BLOCK_VALUES // features] - mean
            scatter += block.T @ block
        return np.asarray(np.linalg.eigh(scatter)[1].T[::-1][:count])
    # Subspace iteration (Halko and others 2011). It is exact for up to `width` rows.
    centred = rows - mean.astype(rows.dtype)
    width = min(features, max(count + 10, 110))
    mixture = np.random.default_rng(0).standard_normal((len(rows), width))
    for _ in range(0 if len(rows) <= width else 4):
        mixture = np.linalg.qr(centred @ (centred.T @ mixture.astype(rows.dtype)))[0]
    basis = np.linalg.qr((centred.T @ mixture.astype(rows.dtype)).astype(np.float64))[0]
    inside = (centred @ basis.astype(rows.dtype)).astype(np.float64)
    return np.asarray((basis @ np.linalg.eigh(inside.T @ inside)[1]).T[::-1][:count])


def with_fixed_signs(axes: Doubles) -> Doubles:
    """Each axis points the way of its heavier weights: the sum of their cubes is positive."""
    return np.asarray(axes * np.where((axes**3).sum(axis=1, keepdims=True) < 0, -1, 1))


def turn_towards(points: Array, target: Array) -> Doubles:
    """The rotation or mirroring R (t, t) that brings `points @ R` nearest to `target` (n, t)."""
    left, _, right = np.linalg.svd(points.T @ target)
    return np.asarray(left @ right, np.float64)
