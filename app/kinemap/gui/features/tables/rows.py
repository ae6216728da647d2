"""The list of rows. It narrows to what the pictures select, and selects in them in turn."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    Qt,
    QTimer,
)
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from kinemap.arrays import Array
from kinemap.drawing.primitives.ink import SCREEN
from kinemap.gui.features.tables.state import TableState
from kinemap.workflow.tables.projecting import ProjectedTable

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_TEXT, _INK = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.ForegroundRole.value
_MOST_COLUMNS = 300
_CLASS, _AXES = "class", "xyz"


class RowModel(QAbstractTableModel):
    """Lines are the rows of the table, then those of the test table. `listed` are on show."""

    def __init__(self, projected: ProjectedTable, selected: Array | None) -> None:
        super().__init__()
        self.projected = projected
        self._parts = [part for part in (projected.placed, projected.test) if part is not None]
        dataset = projected.dataset
        self._first_test_line = len(dataset.table)
        lines = np.concatenate(
            [part.dataset.rows + at * len(dataset.table) for at, part in enumerate(self._parts)]
        )
        if selected is None:
            self.listed = np.arange(sum(len(part.dataset.table) for part in self._parts))
            self.keys = np.full(len(self.listed), -1)
            self.keys[lines] = np.arange(len(lines))
        else:
            self.keys = np.flatnonzero(selected)
            self.listed = lines[self.keys]
        features = dataset.features[projected.projector.chosen][:_MOST_COLUMNS].tolist()
        own = [_CLASS] * (dataset.labels is not None and dataset.label_column is None)
        own += _AXES[: projected.points.shape[1]]
        self.columns: list[int | str] = [*dataset.other_columns[:_MOST_COLUMNS], *own, *features]
        """The table's column under each heading, or the heading of one that it does not have."""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.listed)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if role != _TEXT:
            return None
        if orientation == Qt.Orientation.Vertical:
            part, row = self._locate(section)
            return f"{'test ' * part}{self._parts[part].dataset.table.lines[row]}"
        column = self.columns[section]
        return column if isinstance(column, str) else self.projected.dataset.table.names[column]

    def data(self, index: Index, role: int = 0) -> object:
        if role == _INK and self.keys[index.row()] < 0:
            return QColor(SCREEN.muted)
        if role != _TEXT:
            return None
        part, row = self._locate(index.row())
        placed, column = self._parts[part], self.columns[index.column()]
        if column == _CLASS:
            return placed.dataset.labels and placed.dataset.labels.name(row)
        if isinstance(column, str):
            if (key := self.keys[index.row()]) < 0:
                return "not placed"
            point = placed.points[self.projected.method][key - part * len(self.projected.points)]
            return f"{point[_AXES.index(column)]:.4g}"
        table = placed.dataset.table
        found = table.find(self.projected.dataset.table.names[column]) if part else column
        return "" if found is None else table.cell(row, found)[:200]

    def _locate(self, listed: int) -> tuple[int, int]:
        line = int(self.listed[listed])
        return (0, line) if line < self._first_test_line else (1, line - self._first_test_line)


class RowList(QTableView):
    def __init__(self, state: TableState) -> None:
        super().__init__(wordWrap=False, cornerButtonEnabled=False)
        self._state = state
        self.rows: RowModel | None = None
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        headings = self.horizontalHeader()
        headings.setHighlightSections(False)
        headings.setSectionsClickable(False)
        headings.setToolTip("Right-click a column to colour by it, or to leave it out")
        headings.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        headings.customContextMenuRequested.connect(self._offer)
        # The pictures answer first, and a drag over many tiles lists their rows only once.
        self.due = QTimer(self, singleShot=True, interval=30)
        self.due.timeout.connect(self._refresh)
        state.selection_changed.connect(self._follow)

    def selectAll(self) -> None:
        """Qt would ask the model about each cell, so the list itself stays unselected."""
        self.clearSelection()
        if self.rows is not None:
            self._select(self.rows.keys)

    def _follow(self, by_rows: bool) -> None:
        shown = self._state.shown
        if by_rows:
            self.due.stop()
        elif shown and self.rows and self.rows.projected is shown.projected:
            self.due.start()
        else:
            self._refresh()

    def _refresh(self) -> None:
        if self._state.shown is None:
            return
        old = self.selectionModel()
        rows = RowModel(self._state.shown.projected, self._state.selected)
        self.setModel(rows)
        self.rows = rows
        self.scrollToTop()
        self.selectionModel().selectionChanged.connect(self._picked)
        if old is not None:
            old.deleteLater()

    def _picked(self) -> None:
        if self.rows is not None:
            keys, spans = self.rows.keys, self.selectionModel().selection().toList()
            self._select(
                np.concatenate([keys[:0], *(keys[s.top() : s.bottom() + 1] for s in spans)])
            )

    def _select(self, keys: Array) -> None:
        if self._state.shown is not None:
            selected = np.zeros(len(self._state.shown.scatter), np.bool_)
            selected[keys[keys >= 0]] = True
            self._state.select(selected, by_rows=True)

    def _offer(self, position: QPoint) -> None:
        state, section = self._state, self.horizontalHeader().logicalIndexAt(position)
        if (
            self.rows is None
            or section < 0
            or isinstance(column := self.rows.columns[section], str)
        ):
            return
        projected, roles = self.rows.projected, state.request.roles
        name = projected.dataset.table.names[column]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Colour by this column", lambda: state.restyle(projected.method, column))
        if state.request.saved is None and name in roles.ignored:
            restored = replace(roles, ignored=tuple(set(roles.ignored) - {name}))
            menu.addAction("Use as a feature", lambda: state.ask(roles=restored))
        elif state.request.saved is None and column in projected.dataset.features:
            menu.addAction("Leave out of the projection", lambda: state.leave_out(name))
        menu.popup(self.horizontalHeader().mapToGlobal(position))
