"""A genetic algorithm that searches for the few features whose projection separates classes.

It has tournament selection, uniform crossover, mutation and an elite (Holland 1975; Goldberg 1989).
"""

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel
from kinemap.learning.feature_selection.separation import STEPS, separation
from kinemap.learning.nearest.best_matching_unit import read_only
from kinemap.parallel import in_parallel
from kinemap.progress import Progress, Steps

_POPULATION = 48
_GENERATIONS = 40
_ELITE = 4
_MOST_ROWS = 400
_BLIND_SHARE = 0.2
_FAVOURED_SHARE = 0.02


def search_features(
    rows: Floats, classes: Array, groups: Array, count: int, seed: int
) -> Steps[Array]:
    """The best set of `count` columns of prepared `rows` (n, d), in rising order."""
    random = np.random.default_rng(seed)
    classes = np.unique(classes, return_inverse=True)[1]
    shares = _odds(rows, classes, count)
    odds = np.cumsum(shares)
    chosen = _balanced_rows(classes, random)
    rows, classes, groups = rows[chosen], classes[chosen], groups[chosen].astype(np.int64)
    by_feature, sizes = np.ascontiguousarray(rows.T), np.bincount(classes)

    def fitness(sets: Array) -> Doubles:
        # Each generation has another mesh, so that no set lives on by one lucky picture.
        picks = random.integers(len(rows), size=STEPS)

        def part(start: int, stop: int) -> list[float]:
            tables = by_feature[sets[start:stop]].transpose(0, 2, 1)
            return [separation(table, classes, sizes, groups, picks) for table in read_only(tables)]

        return np.concatenate(in_parallel(part, len(sets), 12))

    population = np.full((_POPULATION, count), -1)
    _fill(population, odds, random.random(population.shape))
    for generation in range(_GENERATIONS):
        yield Progress("Searching for features", generation / _GENERATIONS)
        population = population[np.argsort(-fitness(population), kind="stable")]
        population[_ELITE:] = _children(population, random)
        _fill(population, odds, random.random(population.shape))
    # The features that are best on their own compete too: breeding can lose one of them.
    finalists = np.vstack([population[: 3 * _ELITE], np.argsort(-shares)[:count]])
    return np.sort(finalists[np.argmax(sum(fitness(finalists) for _ in range(4)))])


def _odds(rows: Floats, classes: Array, count: int) -> Doubles:
    """How often each feature is tried: most often those that tell classes apart on their own.

    The rest keep a share, as features may separate classes only together.
    """
    middle = rows.mean(axis=0, dtype=np.float64)
    between = np.zeros(rows.shape[1])
    for kind, size in enumerate(np.bincount(classes)):
        between += size * (rows[classes == kind].mean(axis=0, dtype=np.float64) - middle) ** 2
    merit = between / (rows.var(axis=0, dtype=np.float64) + 1e-30)
    # The more features there are, the more of the first ranks are there by luck.
    favoured = count + _FAVOURED_SHARE * len(merit)
    weights = 1 / (favoured + np.argsort(np.argsort(-merit, kind="stable")))
    return np.asarray((1 - _BLIND_SHARE) * weights / weights.sum() + _BLIND_SHARE / len(weights))


def _balanced_rows(classes: Array, random: np.random.Generator) -> Array:
    """Up to `_MOST_ROWS` rows in random order, taken from each class in turn."""
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    taken = order[np.argsort(turn, kind="stable")[: max(_MOST_ROWS, 2 * (classes.max() + 1))]]
    return random.permutation(taken)


def _children(ranked: Array, random: np.random.Generator) -> Array:
    """Breed the next generation from sets ranked best first. A gene of -1 is to be redrawn."""
    shape = (len(ranked) - _ELITE, ranked.shape[1])
    mothers, fathers = ranked[random.integers(len(ranked), size=(2, shape[0], 3)).min(axis=2)]
    children = np.where(random.random(shape) < 0.5, mothers, fathers)
    children[random.random(shape) < 1 / max(2, shape[1])] = -1
    return np.asarray(children)


@kernel()
def _fill(sets: Array, odds: Doubles, draws: Doubles) -> None:
    """Draw a feature, by the cumulative `odds`, for each gene that is -1 or a repeat."""
    holder = np.full(len(odds), -1)
    for member in range(len(sets)):
        genes = sets[member]
        for gene in range(len(genes)):
            if genes[gene] >= 0 and holder[genes[gene]] != member:
                holder[genes[gene]] = member
            else:
                genes[gene] = -1
        for gene in range(len(genes)):
            draw = draws[member, gene]
            while genes[gene] < 0:
                feature = min(np.searchsorted(odds, draw), len(odds) - 1)
                if holder[feature] != member:
                    genes[gene], holder[feature] = feature, member
                # Steps of the golden ratio reach every part of 0 to 1.
                draw = (draw + 0.6180339887498949) % 1
