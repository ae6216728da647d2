"""Feature discovery, with an accuracy that the selection cannot flatter.

The whole of it (preparation, search and projection) is run again without each fold of the rows, and
judged on that fold alone: external cross-validation (Ambroise and McLachlan 2002). The features
that are finally offered come from one more run on all rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.errors import InputError
from kinemap.learning.feature_selection.genetic import search_features
from kinemap.learning.projection.accuracy import Accuracy, accuracy_of
from kinemap.learning.projection.deterministic import (
    METHODS,
    Method,
    Projection,
    ProjectionSettings,
    fit_every_method,
    fit_projection,
)
from kinemap.learning.projection.knn import classify
from kinemap.learning.projection.preparation import PreparationSettings, fit_preparation
from kinemap.progress import Progress, Steps, relay, span

FOLDS = 5
REPEATS = 2
_MOST_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Discovery:
    """The outcome of feature discovery.

    features: the chosen columns. times_chosen: (d,), out of `runs` searches.
    accuracy: each method's k-NN accuracy on rows that took no part.
    unselected: the same for the chosen method on all features.
    """

    features: Array
    times_chosen: Array
    runs: int
    accuracy: dict[Method, Accuracy]
    unselected: Accuracy


def discover(
    values: Array,
    classes: Array,
    groups: Array | None,
    count: int,
    recipe: PreparationSettings,
    settings: ProjectionSettings,
) -> Steps[Discovery]:
    """Find `count` of the columns of `values` (n, d). Rows of class -1 take no part."""
    random = np.random.default_rng(settings.seed)
    rows = random.permutation(np.flatnonzero(classes >= 0))[:_MOST_ROWS]
    values, classes = values[rows], classes[rows]
    groups = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    if len(np.unique(classes)) < 2:
        raise InputError("Feature discovery needs labels with at least two classes.")
    if groups.max() + 1 < FOLDS:
        raise InputError(
            f"Feature discovery needs at least {FOLDS} labelled rows, or groups of replicates, "
            f"to hold some out. There are {groups.max() + 1}."
        )
    dealt = [deal_folds(classes, groups, random) for _ in range(REPEATS)]
    held_out = [folds == fold for folds in dealt for fold in range(FOLDS)]
    runs = len(held_out) + 1
    times_chosen = np.zeros(values.shape[1], np.int64)
    votes = []
    for run, out in enumerate([*held_out, np.zeros(len(rows), bool)]):
        prepared = fit_preparation(values[~out], recipe).apply(values)
        own = replace(settings, seed=int(random.integers(2**31)))
        steps = _run(prepared, classes, groups, out, count, own)
        features, predicted = yield from _numbered(steps, run, runs)
        times_chosen[features] += 1
        votes.append(predicted)
    judged = np.concatenate([np.flatnonzero(out) for out in held_out])
    *each, unselected = (
        accuracy_of(predicted, classes[judged], groups[judged]) for predicted in np.hstack(votes)
    )
    by_method = dict(zip(METHODS, each, strict=True))
    return Discovery(features, times_chosen, runs, by_method, unselected)


def deal_folds(classes: Array, groups: Array, random: np.random.Generator) -> Array:
    """Each row's fold. A group stays whole, and the groups of each class are dealt round."""
    order = random.permutation(groups.max() + 1)
    first_rows = np.unique(groups, return_index=True)[1]
    order = order[np.argsort(classes[first_rows[order]], kind="stable")]
    return np.asarray((np.argsort(order) % FOLDS)[groups])


def _run(
    rows: Floats,
    classes: Array,
    groups: Array,
    out: Array,
    count: int,
    settings: ProjectionSettings,
) -> Steps[tuple[Array, Array]]:
    """Search without the rows `out`, and classify them by each method, then by all features."""
    seen, known = rows[~out], classes[~out]
    search = search_features(seen, known, groups[~out], count, settings.seed)
    features = yield from span(search, 0, 0.7)
    if not out.any():
        return features, np.zeros((len(METHODS) + 1, 0), np.int64)

    def judge(projection: Projection, table: Floats) -> Array:
        points = projection.place(table)
        return classify(points[~out], known, points[out])

    fitted = yield from span(fit_every_method(seen[:, features], settings), 0.7, 0.8)
    unselected = yield from span(fit_projection(seen, settings), 0.8, 1)
    votes = [judge(fitted[method], rows[:, features]) for method in METHODS]
    return features, np.array([*votes, judge(unselected, rows)])


def _numbered(steps: Steps[tuple[Array, Array]], run: int, runs: int) -> Steps[tuple[Array, Array]]:
    stage = f"Searching for features, run {run + 1} of {runs}"
    return relay(steps, lambda step: Progress(stage, (run + step.fraction) / runs))
