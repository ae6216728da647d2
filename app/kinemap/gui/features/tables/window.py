"""The window of one table."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from kinemap.gui.features.tables.controls import Controls
from kinemap.gui.features.tables.files import TableFiles
from kinemap.gui.features.tables.pictures import TableScatter, TableTiles, WeightsView
from kinemap.gui.features.tables.rows import RowList
from kinemap.gui.features.tables.scores import Discovered, Scores
from kinemap.gui.features.tables.state import Shown, TableState
from kinemap.gui.shell.job_progress import JobProgress
from kinemap.gui.shell.notices import Notices
from kinemap.gui.state.exports import Exports
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.views.legend_bar import LegendBar
from kinemap.gui.widgets import ElidedLabel, show_error, splitter
from kinemap.workflow.tables.pictures import table_weights

_FLAT_HINT = "Drag around points to select them. Wheel zooms, right-drag pans, Home resets."
_NO_TEST_CLASSES = "The test rows have no classes, so they cannot be scored."
_SOLID_HINT = "Drag to rotate, Shift-drag around points to select them. Wheel zooms, Home resets."


class TableWindow(QMainWindow):
    def __init__(self, parent: QWidget, path: Path, exports: Exports) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"{path.name} – Kinemap")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self._show_error)
        self.state = state = TableState(self, self.jobs, path)
        self._shown: Shown | None = None
        self._told: list[str] = []
        self.notices, self.legend, self.status = Notices(), LegendBar(), ElidedLabel()
        self.controls, self.scores = Controls(state), Scores(state)
        self.scatter, self.lattice = TableScatter(state, self.jobs), TableTiles(state)
        self.rows, self.weights, self.discovered = RowList(state), WeightsView(), Discovered()
        self._tabs = QTabWidget(documentMode=True, tabBarAutoHide=True)
        self._tabs.addTab(self.weights, "Weights")
        self._lay_out()
        self.status.setContentsMargins(8, 0, 8, 0)
        self.statusBar().addWidget(self.status, 1)
        self.progress = JobProgress(self.statusBar(), self.jobs)
        self._files = TableFiles(self, state, self.jobs, self.scatter, exports)
        edit = self.menuBar().addMenu("&Edit")
        edit.addAction("Clear &selection", QKeySequence("Esc"), lambda: state.select(None))
        state.changed.connect(self._refresh)
        state.selection_changed.connect(self._show_status)
        self.resize(parent.size() * 0.96)
        state.ask()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.jobs.close()

    def _lay_out(self) -> None:
        side = _column({self.scores: 0, self.controls: 0, QWidget(): 1}, 10)
        panel = QScrollArea(widgetResizable=True)
        panel.setFrameShape(QScrollArea.Shape.NoFrame)
        panel.setWidget(side)
        panel.setMinimumWidth(23 * self.fontMetrics().horizontalAdvance("W"))
        picture = _column({self.scatter: 1, self.legend: 0})
        middle = splitter(Qt.Orientation.Vertical, {picture: 3, self.rows: 1})
        right = splitter(Qt.Orientation.Vertical, {self.lattice: 1, self._tabs: 1})
        thirds = splitter(Qt.Orientation.Horizontal, {panel: 3, middle: 8, right: 5})
        self.setCentralWidget(_column({self.notices: 0, thirds: 1}))

    def _show_error(self, text: str) -> None:
        show_error(self, text)

    def _show_notes(self) -> None:
        """Notes that were dismissed stay away until they change."""
        state, shown = self.state, self.state.shown
        notes: dict[str, dict[str, Callable[[], object]]] = {}
        if shown is not None:
            notes = {note: {} for note in shown.projected.notes}
            test = shown.projected.test
            if test and test.dataset.labels is None and shown.projected.dataset.labels:
                notes[_NO_TEST_CLASSES] = {"Open their classes…": self._files.label_test}
        elif (column := state.bad_column) is not None:
            notes[state.problem] = {"Leave the column out": lambda: state.leave_out(column)}
        elif state.problem:
            notes[state.problem] = {}
        if list(notes) != self._told:
            self._told = list(notes)
            self.notices.dismiss_all()
            for note, buttons in notes.items():
                self.notices.post(note, note, buttons)

    def _refresh(self) -> None:
        self._show_notes()
        if (shown := self.state.shown) is None or shown is self._shown:
            return
        before, self._shown = self._shown, shown
        self.legend.set_legend(shown.legend)
        self.weights.weights = table_weights(shown.projected)
        self.weights.update()
        if (discovery := shown.projected.discovery) is None:
            self._tabs.removeTab(1)
        elif before is None or discovery is not before.projected.discovery:
            self.discovered.fill(shown.projected)
            self._tabs.setCurrentIndex(self._tabs.addTab(self.discovered, "Times chosen"))

    def _show_status(self) -> None:
        if (shown := self.state.shown) is None:
            return
        count, selected = len(shown.scatter), self.state.selected
        if selected is None:
            hint = _SOLID_HINT if shown.scatter.solid else _FLAT_HINT
            self.status.setText(f"{count:,} rows. {hint}")
        else:
            chosen = np.count_nonzero(selected)
            self.status.setText(f"{chosen:,} of {count:,} rows selected. Esc lists them all again.")


def _column(stretches: dict[QWidget, int], margin: int = 0) -> QWidget:
    holder = QWidget()
    column = QVBoxLayout(holder)
    column.setContentsMargins(margin, margin, margin, margin)
    column.setSpacing(margin)
    for widget, stretch in stretches.items():
        column.addWidget(widget, stretch)
    return holder
