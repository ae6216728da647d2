"""The whole job on a table, for the command and the window."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from kinemap.io.tables.reader import read_table
from kinemap.io.tables.table import Table
from kinemap.learning.projection.projector import Projector
from kinemap.progress import Progress, Steps, span
from kinemap.workflow.tables.dataset import Roles, make_dataset
from kinemap.workflow.tables.projecting import (
    Plan,
    ProjectedTable,
    apply_projector,
    lay_test,
    project,
)


@dataclass(frozen=True)
class Request:
    """Everything that the user chose for a table's projection.

    `transpose` and `header` are for both tables. A `saved` projection takes the plan's place.
    """

    path: Path
    transpose: bool = False
    header: bool | None = None
    roles: Roles = field(default_factory=Roles)
    plan: Plan = field(default_factory=Plan)
    saved: Projector | None = None
    test: Path | None = None
    test_labels: Path | None = None

    @property
    def inputs(self) -> list[Path]:
        paths = (self.path, self.roles.labels_file, self.test, self.test_labels)
        return [path for path in paths if path is not None]


def fulfil(
    request: Request, earlier: tuple[Request, ProjectedTable] | None = None
) -> Steps[ProjectedTable]:
    """Read and project the table. What an `earlier` request read or trained is used again."""
    before, projected = earlier or (None, None)
    table = None
    if before and projected and _reading(before) == _reading(request):
        table = projected.dataset.table
        if (before.roles, before.plan, before.saved) != (
            request.roles,
            request.plan,
            request.saved,
        ):
            projected = None
    if table is None:
        table, projected = (yield from span(_read(request, request.path), 0, 0.4)), None
    unseen = None
    if request.test is not None:
        unseen = yield from span(_read(request, request.test), 0.4, 0.5)
    if projected is None:
        yield Progress("Preparing the table", 0.5)
        saved = request.saved
        dataset = make_dataset(table, request.roles, saved)
        steps = apply_projector(dataset, saved) if saved else project(dataset, request.plan)
        projected = yield from span(steps, 0.05 if request.plan.discover else 0.5, 0.95)
    if unseen is None:
        return replace(projected, test=None)
    # A column of a clinical sheet is the label of both tables.
    column = request.roles.label if request.roles.labels_file else None
    dataset = make_dataset(
        unseen,
        Roles(column if request.test_labels else None, request.test_labels),
        projected.projector,
    )
    return (yield from span(lay_test(projected, dataset), 0.95, 1))


def _reading(request: Request) -> tuple[object, ...]:
    return request.path, request.transpose, request.header


def _read(request: Request, path: Path) -> Steps[Table]:
    return read_table(path, transpose=request.transpose, header=request.header)
