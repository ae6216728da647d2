"""All that a table's window shows. Views talk to this, and never to each other."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from kinemap.arrays import Array, Mask
from kinemap.drawing.lattice.tiles import Tiles
from kinemap.drawing.scatter.scatter_picture import Scatter
from kinemap.errors import InputError
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.imaging.mappings.base import Legend
from kinemap.io.tables.labels import UnnamedLabels
from kinemap.learning.projection.deterministic import Method
from kinemap.progress import Progress, Steps, single_step, span
from kinemap.workflow.tables.colours import colour_rows
from kinemap.workflow.tables.dataset import BadCell
from kinemap.workflow.tables.lattice import TableLattice, grow_lattice, table_tiles
from kinemap.workflow.tables.pictures import table_legend, table_scatter
from kinemap.workflow.tables.projecting import ProjectedTable
from kinemap.workflow.tables.request import Request, fulfil

_JOB = JobKind("table")


@dataclass(frozen=True, eq=False)
class Shown:
    """`coloured_by` is a column, or None for the classes. Points are numbered by their keys."""

    request: Request
    projected: ProjectedTable
    lattice: TableLattice
    coloured_by: int | None
    scatter: Scatter
    legend: Legend
    tiles: Tiles

    def point(self, key: int) -> Array:
        first = self.scatter.clouds[0]
        cloud, at = (first, key) if key < len(first) else (self.scatter.clouds[1], key - len(first))
        return np.asarray(cloud.points[at])


class TableState(QObject):
    changed = Signal()
    """`shown` or `request` changed."""
    selection_changed = Signal(bool)
    """True if the list of rows made the selection."""
    pointer_changed = Signal()
    label_wanted = Signal(object, list)
    """The roles that were asked for, and the columns of their file of labels to choose from."""

    def __init__(self, parent: QObject, jobs: Jobs, path: Path) -> None:
        super().__init__(parent)
        self.request = Request(path)
        """What is being worked on, or else what is shown."""
        self.shown: Shown | None = None
        self.problem = ""
        """Why nothing is shown."""
        self.bad_column: str | None = None
        """The column that is to blame, if the table can do without it."""
        self.selected: Mask | None = None
        self.pointed: int | None = None
        self._jobs = jobs
        self._asked_roles = self.request.roles

    def ask(self, afresh: bool = False, **changes: Any) -> None:
        """Change fields of the request. If that fails or is cancelled, what is shown stays."""
        request = replace(self.request, **changes)
        self._asked_roles = request.roles
        self._start(_work(request, None if afresh else self.shown, self._method()))
        self.request, self.problem, self.bad_column = request, "", None
        self.changed.emit()

    def restyle(self, method: Method, coloured_by: int | None) -> None:
        if (shown := self.shown) is None:
            return
        if self.request is not shown.request:
            self.changed.emit()  # Other work is under way, and the controls go back.
            return
        parts = (shown.request, replace(shown.projected, method=method), shown.lattice, coloured_by)
        self._start(single_step("Colouring", lambda: _dress(*parts)))

    def leave_out(self, column: str) -> None:
        roles = self.request.roles
        self.ask(roles=replace(roles, ignored=(*roles.ignored, column)))

    def select(self, selected: Mask | None, by_rows: bool = False) -> None:
        self.selected = selected if selected is not None and selected.any() else None
        self.selection_changed.emit(by_rows)

    def point_at(self, key: int | None) -> None:
        if key != self.pointed:
            self.pointed = key
            self.pointer_changed.emit()

    def _method(self) -> Method:
        return self.shown.projected.method if self.shown else "gcs"

    def _start(self, steps: Steps[Shown]) -> None:
        self._jobs.start(_JOB, steps, self._show, on_error=self._fail, on_end=self._go_back)

    def _go_back(self) -> None:
        if self.shown is None:
            self.problem = "Nothing was projected. Press F5 to try again."
        else:
            self.request = self.shown.request
        self.changed.emit()

    def _fail(self, error: InputError) -> None:
        if self.shown is None:
            self.problem = f"{error} Press F5 to read the file again."
            self.bad_column = error.column if isinstance(error, BadCell) else None
            self.changed.emit()
        elif isinstance(error, UnnamedLabels) and self._asked_roles != self.shown.request.roles:
            self.label_wanted.emit(self._asked_roles, error.columns)
        else:
            self._jobs.failed.emit(str(error))

    def _show(self, shown: Shown) -> None:
        before, self.shown, self.request, self.problem = self.shown, shown, shown.request, ""
        same_rows = (
            before is not None
            and before.projected.dataset.table is shown.projected.dataset.table
            and before.request.test == shown.request.test
            and len(before.scatter) == len(shown.scatter)
            and np.array_equal(before.projected.dataset.rows, shown.projected.dataset.rows)
        )
        self.selected, self.pointed = self.selected if same_rows else None, None
        self.changed.emit()
        self.selection_changed.emit(False)


def _work(request: Request, before: Shown | None, method: Method) -> Steps[Shown]:
    projected = yield from span(
        fulfil(request, (before.request, before.projected) if before else None), 0, 0.9
    )
    if method in projected.projectors:
        projected = replace(projected, method=method)
    lattice = yield from span(grow_lattice(projected), 0.9, 1)
    yield Progress("Colouring", 1)
    coloured_by = None
    if before is not None and before.request.roles == request.roles:
        same_table = before.projected.dataset.table is projected.dataset.table
        coloured_by = before.coloured_by if same_table else None
    return _dress(request, projected, lattice, coloured_by)


def _dress(
    request: Request, projected: ProjectedTable, lattice: TableLattice, coloured_by: int | None
) -> Shown:
    test = projected.test
    colours = colour_rows(projected.dataset, test.dataset if test else None, coloured_by)
    scatter, legend = table_scatter(projected, colours), table_legend(projected, colours)
    tiles = table_tiles(projected, lattice, colours.rows)
    return Shown(request, projected, lattice, coloured_by, scatter, legend, tiles)
