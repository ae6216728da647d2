"""Feature discovery, with an accuracy that the selection cannot flatter.

The whole of it (preparation, search and projection) is run again without each fold of the rows, and
judged on that fold alone. The features that are finally offered come from one more run on all rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.errors import InputError
from kinemap.learning.feature_selection.genetic import search_features
from kinemap.learning.projection.deterministic import (
    METHODS,
    Method,
    Projection,
    ProjectionSettings,
    fit_every_method,
    fit_projection,
)
from kinemap.learning.projection.knn import blind_percent
from kinemap.learning.projection.preparation import PreparationSettings, fit_preparation
from kinemap.progress import Progress, Steps, relay, span

FOLDS = 5
REPEATS = 2
_MOST_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Discovery:
    """features: the chosen columns. times_chosen: (d,), out of `runs` searches.

    percent: each method's k-NN accuracy on rows that took no part. unselected_percent: the same
    for the chosen method on all features. chance_percent: the share of the largest class.
    """

    features: Array
    times_chosen: Array
    runs: int
    percent: dict[Method, float]
    unselected_percent: float
    chance_percent: float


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
    right = np.zeros(len(METHODS) + 1)
    for run, out in enumerate([*held_out, np.zeros(len(rows), bool)]):
        prepared = fit_preparation(values[~out], recipe).apply(values)
        own = replace(settings, seed=int(random.integers(2**31)))
        steps = _run(prepared, classes, groups, out, count, own)
        features, percents = yield from _numbered(steps, run, runs)
        times_chosen[features] += 1
        right += percents * out.sum()
    *percent, unselected = (right / (REPEATS * len(rows))).tolist()
    chance = 100 * float(np.bincount(classes).max()) / len(classes)
    by_method = dict(zip(METHODS, percent, strict=True))
    return Discovery(features, times_chosen, runs, by_method, unselected, chance)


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
) -> Steps[tuple[Array, Doubles]]:
    """Search without the rows `out`, and judge each method, then no selection, on them."""
    seen, known = rows[~out], classes[~out]
    search = search_features(seen, known, groups[~out], count, settings.seed)
    features = yield from span(search, 0, 0.7)
    if not out.any():
        return features, np.zeros(len(METHODS) + 1)

    def judge(projection: Projection, table: Floats) -> float | None:
        points = projection.place(table)
        return blind_percent(points[~out], known, points[out], classes[out])

    fitted = yield from span(fit_every_method(seen[:, features], settings), 0.7, 0.8)
    unselected = yield from span(fit_projection(seen, settings), 0.8, 1)
    percents = [judge(fitted[method], rows[:, features]) for method in METHODS]
    return features, np.array([*percents, judge(unselected, rows)])


def _numbered(
    steps: Steps[tuple[Array, Doubles]], run: int, runs: int
) -> Steps[tuple[Array, Doubles]]:
    stage = f"Searching for features, run {run + 1} of {runs}"
    return relay(steps, lambda step: Progress(stage, (run + step.fraction) / runs))
