"""The list of rows. It narrows to what the pictures select, and selects in them in turn."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from kinemap.arrays import Array
from kinemap.drawing.scatter import axis_name
from kinemap.drawing.theme import SCREEN
from kinemap.gui.tables.state import TableState
from kinemap.workflow.tables.projecting import ProjectedTable

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_MOST_COLUMNS = 300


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
        self._axes = min(3, projected.points.shape[1])
        features = dataset.features[projected.projector.chosen][:_MOST_COLUMNS].tolist()
        self._others = dataset.other_columns[:_MOST_COLUMNS]
        self.columns: list[int | None] = [*self._others, *[None] * self._axes, *features]
        """The table's column under each heading, or None for a coordinate."""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.listed)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            part, row = self._locate(section)
            return f"{'test ' * part}{self._parts[part].dataset.table.lines[row]}"
        if (column := self.columns[section]) is None:
            return axis_name(section - len(self._others))
        return self.projected.dataset.table.names[column]

    def data(self, index: Index, role: int = 0) -> object:
        if role == Qt.ItemDataRole.ForegroundRole and self.keys[index.row()] < 0:
            return QColor(SCREEN.muted)
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        part, row = self._locate(index.row())
        placed, column = self._parts[part], self.columns[index.column()]
        if column is None:
            if (key := self.keys[index.row()]) < 0:
                return "not placed"
            point = placed.points[self.projected.method][key - part * len(self.projected.points)]
            return f"{point[index.column() - len(self._others)]:.4g}"
        table = placed.dataset.table
        if part:
            column = table.find(self.projected.dataset.table.names[column])
        return "" if column is None else table.cell(row, column)[:200]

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
        headings = self.horizontalHeader()
        headings.setHighlightSections(False)
        headings.setSectionsClickable(False)
        headings.setToolTip("Right-click a column to colour by it, or to leave it out")
        headings.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        headings.customContextMenuRequested.connect(self._offer)
        state.selection_changed.connect(self._refresh)

    def selectAll(self) -> None:
        """Qt would ask the model about each cell, so the list itself stays unselected."""
        self.clearSelection()
        if self.rows is not None:
            self._select(self.rows.keys)

    def _refresh(self, by_rows: bool) -> None:
        if by_rows or self._state.shown is None:
            return
        old = self.selectionModel()
        rows = RowModel(self._state.shown.projected, self._state.selected)
        self.setModel(rows)
        self.rows = rows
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
        if self.rows is None or section < 0 or (column := self.rows.columns[section]) is None:
            return
        projected, roles = self.rows.projected, state.request.roles
        name = projected.dataset.table.names[column]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Colour by this column", lambda: state.restyle(projected.method, column))
        if name in roles.ignored:
            text, ignored = "Use as a feature", tuple(set(roles.ignored) - {name})
        else:
            text, ignored = "Leave out of the projection", (*roles.ignored, name)
        if state.request.saved is None and (
            name in roles.ignored or column in projected.dataset.features
        ):
            menu.addAction(text, lambda: state.ask(roles=replace(roles, ignored=ignored)))
        menu.popup(self.horizontalHeader().mapToGlobal(position))
