"""Weighted global k-means (Likas, Vlassis and Verbeek 2003), for the few hundred tiles of a map.

It adds one centre at a time, tries many places for it, and keeps the best after Lloyd's iterations.
Nothing is random, so a saved map has the same clusters wherever it is opened.
"""

import numpy as np

from kinemap.arrays import Array, Doubles

_MOST_FITTED = 400
_MOST_TRIES = 24
_MOST_ITERATIONS = 30


def cluster(points: Doubles, weights: Doubles, count: int) -> Array:
    """The cluster, from 0, of each of `points` (n, d). `weights` (n,) are above 0.

    There are fewer than `count` clusters if there are fewer distinct points.
    """
    fitted = _spaced(len(points), _MOST_FITTED)
    some, weights = points[fitted], weights[fitted]
    tries = some[_spaced(len(some), _MOST_TRIES), None]
    centres = np.average(some, axis=0, weights=weights)[None]
    for _ in range(min(count, len(some)) - 1):
        kept = np.broadcast_to(centres, (len(tries), *centres.shape))
        centres = _best_after_lloyd(some, weights, np.concatenate([kept, tries], axis=1))
    return np.unique(_costs(points, centres).argmin(axis=0), return_inverse=True)[1]


def _spaced(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _costs(points: Doubles, centres: Doubles) -> Doubles:
    """(..., k, n) squared distances from centres (..., k, d), less each point's squared length."""
    return np.asarray(np.square(centres).sum(axis=-1, keepdims=True) - 2 * centres @ points.T)


def _best_after_lloyd(points: Doubles, weights: Doubles, starts: Doubles) -> Doubles:
    """The centres (k, d) with the least squared error that any of `starts` (s, k, d) leads to."""
    centres, numbers = starts, np.arange(starts.shape[1])[:, None]
    for _ in range(_MOST_ITERATIONS):
        members = (_costs(points, centres).argmin(axis=1)[:, None] == numbers) * weights
        totals = members.sum(axis=2, keepdims=True)
        moved = np.divide(members @ points, totals, out=centres.copy(), where=totals > 0)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return np.asarray(centres[(_costs(points, centres).min(axis=1) @ weights).argmin()])
