"""Classification by the vote of the k nearest neighbours (k-NN; Cover and Hart 1967).

It measures how well a projection keeps classes apart. The search is SciPy's k-d tree.
"""

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.learning.projection.accuracy import Accuracy, accuracy_of
from kinemap.parallel import cores

NEIGHBOURS = 5
MOST_JUDGED = 50_000
_MOST_PASSED_OVER = 16
"""So many rows of a query's own group are fetched and dropped. Larger groups need more trees."""
_JITTER = 1e-11
_THREADED_FROM = 5000


def nearest_others(points: Array, count: int = NEIGHBOURS) -> Array:
    """(n, count): the other points nearest to each of `points` (n, dims), or -1."""
    rows = np.arange(len(points))
    return _nearest_outside_group(_jittered(points), rows, rows, count)


def leave_one_out_accuracy(
    points: Array, classes: Array, groups: Array | None = None
) -> Accuracy | None:
    """How often a point's class wins the vote of its nearest neighbours.

    Classes are numbered from 0, and rows of class -1 take no part. Rows of one group do not vote
    for each other. A tie goes to the lowest class. None if there are fewer than two classes.
    """
    known = classes >= 0
    points, classes = points[known], classes[known]
    if not len(classes) or classes.min() == classes.max():
        return None
    groups = np.arange(len(points)) if groups is None else groups[known]
    judged = _judged_rows(len(points))
    found = _nearest_outside_group(_jittered(points), groups, judged, NEIGHBOURS)
    return accuracy_of(_vote(found, classes), classes[judged], groups[judged])


def held_out_accuracy(
    points: Array, classes: Array, unseen: Array, truth: Array, groups: Array | None = None
) -> Accuracy | None:
    """The same for `unseen` points with the classes `truth`, on which only `points` vote."""
    known = np.flatnonzero(truth >= 0)
    if not (classes >= 0).any() or not len(known):
        return None
    judged = known[_judged_rows(len(known))]
    predicted = classify(points[classes >= 0], classes[classes >= 0], unseen[judged])
    return accuracy_of(predicted, truth[judged], None if groups is None else groups[judged])


def classify(points: Array, classes: Array, unseen: Array) -> Array:
    """(m,): the class that wins the vote of `points` (n, dims) for each of `unseen` (m, dims)."""
    voters = np.arange(len(points))
    return _vote(_query(_jittered(points), voters, unseen, NEIGHBOURS)[1], classes)


def _jittered(points: Array) -> Doubles:
    """Points that coincide are parted at random, far below the precision of float32.

    Rows are often sorted by class, so ties settled by order would favour a row's own class.
    """
    noise = np.random.default_rng(0).random(points.shape)
    return np.asarray(points + noise * (_JITTER * (float(np.abs(points).max()) or 1)))


def _query(points: Doubles, among: Array, queries: Array, count: int) -> tuple[Doubles, Array]:
    """The distances to, and the rows of, the nearest points `among` some; -1 if they run out."""
    from scipy.spatial import KDTree

    tree = KDTree(points[among], leafsize=24, balanced_tree=False)
    workers = cores() if len(queries) >= _THREADED_FROM else 1
    distances, found = tree.query(queries, list(range(1, count + 1)), workers=workers)
    return np.asarray(distances), np.append(among, -1)[found]


def _nearest_outside_group(points: Doubles, groups: Array, judged: Array, count: int) -> Array:
    """(m, count): for each of the rows `judged`, the nearest rows of other groups, or -1."""
    spare = min(int(np.bincount(groups).max()), _MOST_PASSED_OVER)
    found = _query(points, np.arange(len(points)), points[judged], count + spare)[1]
    own = (groups[found] == groups[judged, None]) & (found >= 0)
    found = np.take_along_axis(found, np.argsort(own, axis=1, kind="stable")[:, :count], axis=1)
    if (crowded := own.sum(axis=1) > spare).any():
        found[crowded] = _nearest_by_halves(points, groups, judged[crowded], count)
    return found


def _nearest_by_halves(points: Doubles, groups: Array, judged: Array, count: int) -> Array:
    """The same for groups of any size, with two trees for each bit of the groups' numbers.

    A row of another group differs from the query in some bit. So it is enough to search, for each
    bit, the half of the rows that the query is not in, and leave out those of the earlier halves.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    bits = max(1, int(groups.max()).bit_length())
    distances = np.full((len(judged), bits, count), np.inf)
    found = np.full(distances.shape, -1)
    for bit in range(bits):
        half = groups >> bit & 1
        for side in (0, 1):
            asking, others = half[judged] == side, np.flatnonzero(half != side)
            if asking.any() and len(others):
                answer = _query(points, others, points[judged[asking]], count)
                distances[asking, bit], found[asking, bit] = answer
        offered_before = (groups[found[:, bit]] ^ groups[judged, None]) & ((1 << bit) - 1) != 0
        distances[:, bit][offered_before] = np.inf
    found[np.isinf(distances)] = -1
    order = np.argsort(distances.reshape(len(judged), -1), axis=1)[:, :count]
    return np.take_along_axis(found.reshape(len(judged), -1), order, axis=1)


def _judged_rows(count: int) -> Array:
    if count <= MOST_JUDGED:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, MOST_JUDGED, replace=False)


def _vote(found: Array, classes: Array) -> Array:
    votes = np.sort(np.where(found < 0, -1, classes[found]), axis=1)
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2) * (votes >= 0)
    return np.asarray(votes[np.arange(len(votes)), support.argmax(axis=1)])
