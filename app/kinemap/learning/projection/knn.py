"""Nearest neighbours in a picture, and how often they have the right class."""

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

NEIGHBOURS = 5
MOST_JUDGED = 50_000


@kernel()
def sweep(
    points: Doubles, groups: Array, queries: Doubles, own_groups: Array, starts: Array, found: Array
) -> None:
    """Fill `found` (m, k) with each query's nearest `points` outside its own group, or -1.

    `points` (n, dims) are sorted by x. The search spreads both ways from `starts`, until the gap
    in x alone is too great.
    """
    last = found.shape[1] - 1
    best = np.empty(last + 1)
    for query in range(len(queries)):
        best[:] = np.inf
        found[query] = -1
        left, right = starts[query] - 1, starts[query]
        while left >= 0 or right < len(points):
            for side in range(2):
                at = right if side else left
                if not 0 <= at < len(points):
                    continue
                distance = (points[at, 0] - queries[query, 0]) ** 2
                further = distance < best[last]
                if side:
                    right = at + 1 if further else len(points)
                else:
                    left = at - 1 if further else -1
                for axis in range(1, points.shape[1]):
                    distance += (points[at, axis] - queries[query, axis]) ** 2
                if distance < best[last] and groups[at] != own_groups[query]:
                    place = last
                    while place and best[place - 1] > distance:
                        best[place], found[query, place] = best[place - 1], found[query, place - 1]
                        place -= 1
                    best[place], found[query, place] = distance, at


def _search(
    points: Array, groups: Array, queries: Array | None, judged: Array, count: int
) -> Array:
    # Rows are often sorted by class. Unshuffled, points that coincide would pick their own kind.
    order = np.random.default_rng(0).permutation(len(points))
    order = order[np.argsort(points[order, 0], kind="stable")]
    ordered, ordered_groups = points[order].astype(np.float64), groups[order].astype(np.int64)
    if queries is None:
        starts = np.empty_like(order)
        starts[order] = np.arange(len(order))
        starts = starts[judged]
        asked, own = ordered[starts], ordered_groups[starts]
    else:
        asked, own = queries[judged].astype(np.float64), np.full(len(judged), -1)
        starts = np.searchsorted(ordered[:, 0], asked[:, 0])
    found = np.empty((len(asked), count), np.int64)

    def part(a: int, b: int) -> None:
        sweep(ordered, ordered_groups, asked[a:b], own[a:b], starts[a:b], found[a:b])

    in_parallel(part, len(asked), 2048)
    return np.where(found < 0, -1, order[found])


def nearest_others(points: Array, count: int = NEIGHBOURS) -> Array:
    """(n, count): the other points nearest to each of `points` (n, dims), or -1."""
    rows = np.arange(len(points))
    return _search(points, rows, None, rows, count)


def leave_one_out_percent(
    points: Array, classes: Array, groups: Array | None = None, count: int = NEIGHBOURS
) -> float | None:
    """The share of points whose class wins the vote of their nearest neighbours.

    Classes are numbered from 0, and rows of class -1 take no part. Rows of one group do not vote
    for each other. A tie goes to the lowest class. None if there are fewer than two classes.
    """
    known = classes >= 0
    points, classes = points[known], classes[known]
    if not len(classes) or classes.min() == classes.max():
        return None
    groups = np.arange(len(points)) if groups is None else groups[known]
    judged = _spread(len(points))
    return _percent_right(_search(points, groups, None, judged, count), classes, classes[judged])


def blind_percent(
    points: Array, classes: Array, unseen: Array, truth: Array, count: int = NEIGHBOURS
) -> float | None:
    """The same for `unseen` points with the classes `truth`, on which only `points` vote."""
    points, classes = points[classes >= 0], classes[classes >= 0]
    unseen, truth = unseen[truth >= 0], truth[truth >= 0]
    if not len(classes) or not len(truth):
        return None
    judged = _spread(len(unseen))
    found = _search(points, np.arange(len(points)), unseen, judged, count)
    return _percent_right(found, classes, truth[judged])


def _spread(count: int) -> Array:
    if count <= MOST_JUDGED:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, MOST_JUDGED, replace=False)


def _percent_right(found: Array, classes: Array, truth: Array) -> float:
    votes = np.sort(np.where(found < 0, -1, classes[found]), axis=1)
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2) * (votes >= 0)
    winners = votes[np.arange(len(votes)), support.argmax(axis=1)]
    return 100 * float(np.mean(winners == truth))
