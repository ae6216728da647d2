"""How well the projection of a few features separates classes: the fitness in feature discovery.

A search tries thousands of feature sets, so each gets one small mesh, all within one kernel.
"""

import math

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel
from kinemap.learning.gcs.mesh import learn, start
from kinemap.learning.gcs.mesh_layout import count_hops, relax
from kinemap.learning.nearest.best_matching_unit import BLOCK

_CELLS = 16
STEPS = 480
_NEIGHBOURS = 7


@kernel()
def _plane(rows: Floats, picks: Array) -> Doubles:
    """The axes (2, d) of the deterministic projection of one small mesh, as in `axes_from`."""
    features = rows.shape[1]
    blocks = np.full((_CELLS // BLOCK, features, BLOCK), np.nan, np.float32)
    neighbours, degrees = np.zeros((_CELLS, _CELLS), np.int32), np.zeros(_CELLS, np.int32)
    start(blocks, neighbours, degrees, rows, picks[:3])
    learn(blocks, neighbours, degrees, np.zeros(_CELLS), 3, rows, picks, 0, len(picks), 3)
    hops = count_hops(neighbours, degrees, _CELLS)
    # The first three cells are the corners of the mesh, and give it a rough layout.
    places = np.empty((2, _CELLS))
    for cell in range(_CELLS):
        places[0, cell] = (hops[cell, 0] - hops[cell, 1]) / 2 + 0.01 * math.sin(cell)
        places[1, cell] = (hops[cell, 0] + hops[cell, 1]) / 2 - hops[cell, 2] + 0.01 * cell
    relax(places, hops, neighbours, degrees, 6)
    axes = np.zeros((2, features))
    for axis in range(2):
        middle = places[axis].sum() / _CELLS
        for cell in range(_CELLS):
            for f in range(features):
                weight = blocks[cell // BLOCK, f, cell % BLOCK]
                axes[axis, f] += (places[axis, cell] - middle) * weight
    first, both, second = 1e-30, 0.0, 1e-30
    for f in range(features):
        first += axes[0, f] ** 2
        both += axes[0, f] * axes[1, f]
    for f in range(features):
        axes[1, f] -= both / first * axes[0, f]
        second += axes[1, f] ** 2
    for f in range(features):
        axes[0, f] /= math.sqrt(first)
        axes[1, f] /= math.sqrt(second)
    return axes


@kernel()
def _between_share(points: Doubles, classes: Array, sizes: Array) -> float:
    """The share of the points' variance that lies between their classes."""
    between, total = 0.0, 1e-30
    for axis in range(2):
        middle, sums = points[:, axis].sum() / len(points), np.zeros(len(sizes))
        for row in range(len(points)):
            sums[classes[row]] += points[row, axis] - middle
            total += (points[row, axis] - middle) ** 2
        for kind in range(len(sizes)):
            between += sums[kind] ** 2 / sizes[kind]
    return between / total


@kernel()
def _nearest_neighbours(points: Doubles, groups: Array, found: Array) -> None:
    """Fill `found` (n, k) with each point's nearest neighbours outside its own group, or -1.

    `points` (n, 2) are sorted by x. The search spreads both ways until the gap in x alone is too
    great (Friedman, Baskett and Shustek 1975). For a few hundred points, that is done before a k-d
    tree would be built.
    """
    last = found.shape[1] - 1
    best = np.empty(last + 1)
    for query in range(len(points)):
        best[:] = np.inf
        found[query] = -1
        left, right = query - 1, query
        while left >= 0 or right < len(points):
            for side in range(2):
                at = right if side else left
                if not 0 <= at < len(points):
                    continue
                distance = (points[at, 0] - points[query, 0]) ** 2
                further = distance < best[last]
                if side:
                    right = at + 1 if further else len(points)
                else:
                    left = at - 1 if further else -1
                distance += (points[at, 1] - points[query, 1]) ** 2
                if distance < best[last] and groups[at] != groups[query]:
                    place = last
                    while place and best[place - 1] > distance:
                        best[place], found[query, place] = best[place - 1], found[query, place - 1]
                        place -= 1
                    best[place], found[query, place] = distance, at


@kernel()
def separation(rows: Floats, classes: Array, sizes: Array, groups: Array, picks: Array) -> float:
    """The fitness of a feature set, from 0 to 2.

    It is the share of neighbours with a row's own class, plus the between-class share of variance.
    The first counts each class alike. The second still rises once the classes no longer touch.
    `sizes` counts the rows of each class, and the mesh learns from the rows `picks`.
    """
    axes = _plane(rows, picks)
    count = len(rows)
    points = np.zeros((count, 2))
    for row in range(count):
        x = y = 0.0
        for f in range(rows.shape[1]):
            x += axes[0, f] * rows[row, f]
            y += axes[1, f] * rows[row, f]
        points[row, 0], points[row, 1] = x, y
    order = np.argsort(points[:, 0])
    ordered, own = np.empty_like(points), np.empty_like(groups)
    for at in range(count):
        ordered[at, 0], ordered[at, 1] = points[order[at], 0], points[order[at], 1]
        own[at] = groups[order[at]]
    found = np.empty((count, _NEIGHBOURS), np.int64)
    _nearest_neighbours(ordered, own, found)
    alike = 0.0
    for at in range(count):
        kind = classes[order[at]]
        for other in found[at]:
            if other >= 0 and classes[order[other]] == kind:
                alike += 1 / sizes[kind]
    return alike / (_NEIGHBOURS * len(sizes)) + _between_share(points, classes, sizes)
