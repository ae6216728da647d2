"""The File menu of a table's window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QRectF
from PySide6.QtGui import QAction, QKeySequence, QPainter
from PySide6.QtWidgets import QMainWindow, QMenu

from kinemap.drawing.lattice.lattice_picture import draw_lattice
from kinemap.drawing.primitives.figure import Figure, save_figure
from kinemap.drawing.primitives.ink import PAPER
from kinemap.drawing.scatter.scatter_picture import scatter_figure
from kinemap.drawing.scatter.weights import weights_figure
from kinemap.gui.features.figures import PICTURE_KINDS
from kinemap.gui.features.tables.state import Shown, TableState
from kinemap.gui.state.exports import Exports
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.views.scatter_view import ScatterView
from kinemap.gui.widgets import file_to_open
from kinemap.io.formats.projection_file import SUFFIX, read_projection, write_projection
from kinemap.io.tables import SUFFIXES
from kinemap.progress import single_step
from kinemap.workflow.tables.outputs import write_coordinates, write_features
from kinemap.workflow.tables.pictures import table_weights

_SAVED_JOB = JobKind("saved")
_TABLES = f"Tables ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
_PROJECTIONS = f"Kinemap projections (*{SUFFIX})"
_CSV = "CSV (*.csv)"

Writer = Callable[[Shown, Path], None]


class TableFiles(QObject):
    def __init__(
        self,
        window: QMainWindow,
        state: TableState,
        jobs: Jobs,
        view: ScatterView,
        exports: Exports,
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._jobs, self._view = window, state, jobs, view
        self._exports = exports
        self._conditions: dict[QAction, Callable[[Shown], object]] = {}
        menu = window.menuBar().addMenu("&File")
        menu.addAction("&Read again", QKeySequence("F5"), lambda: state.ask(afresh=True))
        menu.addSeparator()
        self._add(menu, "Lay a &test table on it…", self._add_test)
        self._add(menu, "Open the test table's &classes…", self.label_test, _has_test)
        self._add(menu, "Re&move the test table", self._remove_test, _has_test)
        menu.addSeparator()
        self._add_export(
            menu, "&Save the projection…", f"projection{SUFFIX}", _PROJECTIONS, _projection
        )
        menu.addAction("&Apply a saved projection…", self._apply)
        self._add(menu, "Train a &projection again", self._train, lambda shown: shown.request.saved)
        menu.addSeparator()
        export = menu.addMenu("&Export")
        self._add_export(export, "&Coordinates…", "coordinates.csv", _CSV, _coordinates)
        tested = self._add_export(export, "&Test coordinates…", "test.csv", _CSV, _test_coordinates)
        self._conditions[tested] = _has_test
        self._add_export(export, "&Feature weights…", "features.csv", _CSV, _features)
        export.addSeparator()
        self._add_export(
            export, "Picture of the &rows…", "projection.png", PICTURE_KINDS, self._scatter
        )
        self._add_export(export, "Picture of the &lattice…", "lattice.png", PICTURE_KINDS, _lattice)
        self._add_export(export, "Picture of the &weights…", "weights.png", PICTURE_KINDS, _weights)
        menu.addSeparator()
        menu.addAction("C&lose", QKeySequence("Ctrl+W"), window.close)
        state.changed.connect(self._refresh)

    def _add(
        self,
        menu: QMenu,
        text: str,
        slot: Callable[[], object],
        condition: Callable[[Shown], object] = bool,
    ) -> QAction:
        action = menu.addAction(text, slot)
        self._conditions[action] = condition
        return action

    def _add_export(self, menu: QMenu, text: str, name: str, kinds: str, write: Writer) -> QAction:
        def export() -> None:
            shown, source = self._state.shown, self._state.request.path
            suggestion = str(source.absolute().with_name(f"{source.stem}-{name}"))
            title = text.replace("&", "").rstrip("…")
            if shown is not None:
                inputs = shown.request.inputs
                self._exports.save_as(
                    self._window, title, suggestion, kinds, partial(write, shown), inputs=inputs
                )

        return self._add(menu, text, export)

    def _refresh(self) -> None:
        shown = self._state.shown
        for action, condition in self._conditions.items():
            action.setEnabled(shown is not None and bool(condition(shown)))

    def _add_test(self) -> None:
        if path := file_to_open(self._window, "Open a table of blind test rows", _TABLES):
            self._state.ask(test=path, test_labels=None)

    def label_test(self) -> None:
        if path := file_to_open(self._window, "Open the test table's classes", "All files (*)"):
            self._state.ask(test_labels=path)

    def _remove_test(self) -> None:
        self._state.ask(test=None, test_labels=None)

    def _apply(self) -> None:
        if path := file_to_open(self._window, "Apply a saved projection", _PROJECTIONS):
            steps = single_step("Reading the projection", lambda: read_projection(path))
            self._jobs.start(_SAVED_JOB, steps, lambda saved: self._state.ask(saved=saved))

    def _train(self) -> None:
        self._state.ask(saved=None)

    def _scatter(self, shown: Shown, path: Path) -> None:
        save_figure(scatter_figure(shown.scatter, shown.legend, self._view.view), path)


def _has_test(shown: Shown) -> bool:
    return shown.projected.test is not None


def _projection(shown: Shown, path: Path) -> None:
    write_projection(path, shown.projected.projector)


def _coordinates(shown: Shown, path: Path) -> None:
    write_coordinates(shown.projected.placed, shown.projected.method, path)


def _test_coordinates(shown: Shown, path: Path) -> None:
    if shown.projected.test is not None:
        write_coordinates(shown.projected.test, shown.projected.method, path)


def _features(shown: Shown, path: Path) -> None:
    write_features(shown.projected, path)


def _lattice(shown: Shown, path: Path) -> None:
    def draw(painter: QPainter, whole: QRectF) -> None:
        draw_lattice(painter, whole.adjusted(12, 12, -12, -8), shown.tiles, PAPER)

    save_figure(Figure(760, 600, draw), path)


def _weights(shown: Shown, path: Path) -> None:
    save_figure(weights_figure(table_weights(shown.projected)), path)
