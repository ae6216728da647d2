"""Projecting a table, judging the picture, and laying a second table on it."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kinemap.arrays import Doubles, Floats
from kinemap.errors import InputError
from kinemap.learning.feature_selection.discovery import Discovery, discover
from kinemap.learning.projection.accuracy import Accuracy
from kinemap.learning.projection.deterministic import Method, ProjectionSettings, fit_every_method
from kinemap.learning.projection.knn import held_out_accuracy, leave_one_out_accuracy
from kinemap.learning.projection.preparation import PreparationSettings, fit_preparation
from kinemap.learning.projection.projector import Projector, filled, prepared
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.tables.dataset import Dataset
from kinemap.workflow.tables.notes import new_class_notes

FEWEST_ROWS = 3
MOST_DIMS = 20
MOST_CELLS = 2000
MOST_DISCOVERED = 500
_MASS_PREFIX = re.compile(r"^m/?z[ _]?", re.I)

Accuracies = dict[Method, Accuracy | None]


@dataclass(frozen=True)
class Plan:
    """How a table is projected. `discover` is how many features to keep; None keeps all."""

    recipe: PreparationSettings = field(default_factory=PreparationSettings)
    settings: ProjectionSettings = field(default_factory=ProjectionSettings)
    discover: int | None = None


@dataclass(frozen=True, eq=False)
class Placed:
    """A dataset's prepared `rows` (n, chosen) and each method's `points` (n, t) and accuracy."""

    dataset: Dataset
    rows: Floats
    points: dict[Method, Floats]
    accuracy: Accuracies


@dataclass(frozen=True, eq=False)
class ProjectedTable:
    """A table with its projections and their accuracy.

    `plan` is None for a saved projection, which has one method. `test` is the blind table.
    """

    plan: Plan | None
    method: Method
    projectors: dict[Method, Projector]
    placed: Placed
    discovery: Discovery | None = None
    test: Placed | None = None

    @property
    def dataset(self) -> Dataset:
        return self.placed.dataset

    @property
    def projector(self) -> Projector:
        return self.projectors[self.method]

    @property
    def points(self) -> Floats:
        return self.placed.points[self.method]

    @property
    def notes(self) -> list[str]:
        test = self.test and self.test.dataset
        of_test = [f"{test.table.path.name}: {note}" for note in test.notes] if test else []
        return [*self.dataset.notes, *of_test]

    @property
    def accuracy_rule(self) -> str:
        if self.discovery is not None:
            return "on rows that took no part in choosing the features"
        return "leaving one row out" if self.dataset.groups is None else "leaving one group out"

    @cached_property
    def spectrum_axis(self) -> Doubles | None:
        """Where the chosen features lie along a spectrum: their m/z, or else their number.

        Unnamed columns are taken for a spectrum if their means run on smoothly.
        """
        projector = self.projector
        if not projector.named:
            means = projector.preparation.centre
            smooth = len(means) > 100 and np.diff(means).var() < means.var()
            return projector.chosen + 1.0 if smooth else None
        try:
            masses = [_MASS_PREFIX.sub("", name) for name in projector.features]
            along = np.array(masses, np.float64)[projector.chosen]
        except ValueError:
            return None
        return along if np.isfinite(along).all() else None


def project(dataset: Dataset, plan: Plan) -> Steps[ProjectedTable]:
    _check(dataset, plan)
    yield Progress("Preparing the table", 0)
    table, classes = dataset.table, dataset.classes
    fill = _medians(dataset.values)
    values = filled(dataset.values, fill)
    preparation = fit_preparation(values, plan.recipe)
    chosen = np.arange(values.shape[1])
    rows = prepared(values, preparation, chosen)
    discovery, begun = None, 0.1
    if plan.discover is not None and classes is not None:
        steps = discover(
            values, classes.codes, dataset.groups, plan.discover, plan.recipe, plan.settings
        )
        discovery, begun = (yield from span(steps, 0, 0.94)), 0.94
        chosen = discovery.features
        rows = np.ascontiguousarray(rows[:, chosen])
    fitted = yield from span(fit_every_method(rows, plan.settings), begun, (begun + 1) / 2)
    names = tuple(table.names[column] for column in dataset.features)
    label = None if dataset.label_column is None else table.names[dataset.label_column]
    projectors = {
        method: Projector(names, table.has_header, label, fill, preparation, chosen, method, each)
        for method, each in fitted.items()
    }
    placed = yield from span(_place(dataset, rows, projectors), (begun + 1) / 2, 1)
    if discovery is not None:
        # The picture's own accuracy would flatter features that were chosen on these very rows.
        placed = replace(placed, accuracy=dict(discovery.accuracy))
    return ProjectedTable(plan, plan.settings.method, projectors, placed, discovery)


def apply_projector(dataset: Dataset, projector: Projector) -> Steps[ProjectedTable]:
    """Place a dataset that was made `like` the projector. Nothing is trained."""
    projectors = {projector.method: projector}
    placed = yield from _place(dataset, _prepare(dataset, projector), projectors)
    return ProjectedTable(None, projector.method, projectors, placed)


def lay_test(projected: ProjectedTable, dataset: Dataset) -> Steps[ProjectedTable]:
    """Add blind rows. Their accuracy is by the vote of the first table's rows."""
    rows = _prepare(dataset, projected.projector)
    known, truth = projected.dataset.classes, dataset.classes
    if known is not None and truth is not None:
        dataset = replace(dataset, notes=(*dataset.notes, *new_class_notes(known, truth)))
    test = Placed(dataset, rows, {}, dict.fromkeys(projected.projectors))
    for done, (method, projector) in enumerate(projected.projectors.items()):
        yield Progress("Placing the test rows", done / len(projected.projectors))
        test.points[method] = projector.projection.place(rows)
        if known is not None and truth is not None:
            seen, unseen = projected.placed.points[method], test.points[method]
            test.accuracy[method] = held_out_accuracy(
                seen, known.codes, unseen, truth.codes_among(known), dataset.groups
            )
    return replace(projected, test=test)


def _prepare(dataset: Dataset, projector: Projector) -> Floats:
    if not len(dataset.rows):
        raise InputError(f"No row of {dataset.table.path.name} has numbers that can be placed.")
    return projector.prepare(dataset.values)


def _place(dataset: Dataset, rows: Floats, projectors: dict[Method, Projector]) -> Steps[Placed]:
    placed, classes = Placed(dataset, rows, {}, dict.fromkeys(projectors)), dataset.classes
    for done, (method, projector) in enumerate(projectors.items()):
        yield Progress("Placing the rows", done / len(projectors))
        placed.points[method] = points = projector.projection.place(rows)
        if classes is not None:
            placed.accuracy[method] = leave_one_out_accuracy(points, classes.codes, dataset.groups)
    return placed


def _medians(values: Doubles) -> Doubles:
    """Each column's median, from at most some thousands of its known values."""
    some = values[:: 1 + len(values) // 20_000]
    if not np.isnan(some).any():
        return np.asarray(np.median(some, axis=0))
    known = (column[~np.isnan(column)] for column in values.T)
    return np.array([np.median(column) if len(column) else 0.0 for column in known])


def _check(dataset: Dataset, plan: Plan) -> None:
    name, (count, features) = dataset.table.path.name, dataset.values.shape
    dims, cells = plan.settings.dims, plan.settings.cells
    if count < FEWEST_ROWS:
        raise InputError(
            f"A projection needs at least {FEWEST_ROWS} rows of numbers, and {name} has {count}."
        )
    if not 1 <= dims <= MOST_DIMS:
        raise InputError(f"A projection can have 1 to {MOST_DIMS} dimensions, not {dims}.")
    if dims > features:
        raise InputError(
            f"{dims} dimensions need as many columns of numbers, and {name} has {features}."
        )
    if not 3 <= cells <= MOST_CELLS:
        raise InputError(f"A projection's mesh can have 3 to {MOST_CELLS:,} cells, not {cells:,}.")
    if plan.settings.seed < 0:
        raise InputError("The seed cannot be negative.")
    if plan.discover is not None:
        most = min(features, MOST_DISCOVERED)
        if dataset.target is not None:
            raise InputError(
                f'Feature discovery needs classes, and "{dataset.target.title}" is continuous.'
            )
        if dataset.labels is None:
            raise InputError("Feature discovery needs classes. Name their column or their file.")
        if not dims <= plan.discover <= most:
            raise InputError(
                f"Discovery can choose {dims} to {most} features, not {plan.discover}."
            )
