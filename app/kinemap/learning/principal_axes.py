"""Principal component analysis (PCA; Pearson 1901), and ways to fix the sign and turn of axes."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np

from kinemap.arrays import Array, Doubles

_MOST_FOR_COVARIANCE = 1000
_BLOCK_VALUES = 2**22
_ROUGH_FROM_FEATURES = 96


def one_blas_thread() -> AbstractContextManager[Any]:
    """For small products, which BLAS's own threads slow down a hundredfold on a busy machine."""
    limit: AbstractContextManager[Any] = _blas().limit(limits=1)
    return limit


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def leading_eigenvectors(matrix: Array, count: int) -> tuple[Doubles, Doubles]:
    """The largest `count` eigenvalues of a symmetric matrix, falling, and their vectors as rows."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors.T[::-1][:count]


def principal_components(
    rows: Array, count: int, *, rough: bool = False
) -> tuple[Doubles, Doubles]:
    """The variances (count,), falling, and orthonormal axes (count, d) of `rows` (n, d).

    `count` is at most d. Wide rows take randomised subspace iteration (Halko, Martinsson and Tropp
    2011). With `rough` it is much quicker, but finds only axes that stand well above the rest.
    """
    mean = rows.mean(axis=0, dtype=np.float64)
    features = rows.shape[1]
    if features <= (_ROUGH_FROM_FEATURES if rough else _MOST_FOR_COVARIANCE):
        scatter = np.zeros((features, features))
        for at in range(0, len(rows), _BLOCK_VALUES // features):
            block = rows[at : at + _BLOCK_VALUES // features] - mean
            scatter += block.T @ block
        return leading_eigenvectors(scatter / len(rows), count)
    centred = rows - mean.astype(rows.dtype)
    # The result is exact for up to `width` rows.
    width = min(features, count + 8 if rough else max(count + 10, 110))
    mixture = np.random.default_rng(0).standard_normal((len(rows), width))
    for _ in range(0 if len(rows) <= width else 1 if rough else 4):
        mixture = np.linalg.qr(centred @ (centred.T @ mixture.astype(rows.dtype)))[0]
    basis = np.linalg.qr((centred.T @ mixture.astype(rows.dtype)).astype(np.float64))[0]
    inside = (centred @ basis.astype(rows.dtype)).astype(np.float64)
    variances, axes = leading_eigenvectors(inside.T @ inside / len(rows), count)
    return variances, axes @ basis.T


def principal_axes(rows: Array, count: int) -> Doubles:
    """The axes (count, d) of `principal_components` alone."""
    return principal_components(rows, count)[1]


def with_fixed_signs(axes: Doubles) -> Doubles:
    """The axes, each pointing the way of its heavier weights: their cubes sum to more than 0."""
    return np.asarray(axes * np.where((axes**3).sum(axis=1, keepdims=True) < 0, -1, 1))


def procrustes_rotation(points: Array, target: Array) -> Doubles:
    """The rotation or mirroring R (t, t) that brings `points @ R` nearest to `target` (n, t).

    This is the orthogonal Procrustes problem (Schönemann 1966).
    """
    left, _, right = np.linalg.svd(points.T @ target)
    return np.asarray(left @ right, np.float64)
