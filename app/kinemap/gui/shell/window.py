"""The main window, and what it offers to features.

This module loads nothing heavy, so that the window is on screen before NumPy and numba are.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QMenu,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from kinemap.errors import InputError
from kinemap.gui.features import FEATURES
from kinemap.gui.shell.job_progress import JobProgress
from kinemap.gui.shell.menus import Menus
from kinemap.gui.shell.notices import Notices
from kinemap.gui.shell.welcome import Welcome
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.widgets import ElidedLabel, settings, show_error

if TYPE_CHECKING:
    from kinemap.gui.state.layers import Tool

Needs = Literal["nothing", "exam", "map"]


class Window(QMainWindow):
    closing = Signal()
    closed = Signal()
    """After the last job has ended."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Kinemap")
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.show_error)
        self.menus = Menus(self.menuBar())
        self.notices = Notices()
        self.welcome = Welcome()
        self.features: dict[str, Any] = {}
        """What each feature's `install` returned."""
        self.guard: Callable[[Callable[[], object]], object] = lambda go_on: go_on()
        """Called with what would discard the open case; it may ask the user first."""
        self.openers: list[tuple[Callable[[Path], bool], Callable[[Path], object]]] = []
        """For files that are not exams: a test, and what opens a file that passes it."""
        self.switches: dict[str, QAction] = {}
        """Checkable actions whose state a workspace keeps, by a name that never changes."""
        self._needs: dict[QAction | QWidget, Needs] = {}
        self._may_close = False
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        middle = QWidget()
        column = QVBoxLayout(middle)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notices)
        column.addWidget(self._pages, 1)
        self.setCentralWidget(middle)
        self.progress = JobProgress(self.statusBar(), self.jobs)
        self.resize(self.screen().availableSize() * 0.9)
        self.restoreGeometry(settings().value("window/geometry", b""))  # type: ignore[arg-type]

    def assemble(self) -> None:
        """Load and build all that the first screen does without."""
        from kinemap.gui.shell.selection_status import SelectionStatus
        from kinemap.gui.state.layers import Layers
        from kinemap.gui.state.runner import Runner
        from kinemap.gui.state.window_state import State
        from kinemap.gui.views.curve_plot import CurvePlot
        from kinemap.gui.views.exam_lattice import ExamLattice
        from kinemap.gui.views.viewer import Viewer

        self.state, self.layers = State(self), Layers(self)
        self.runner = Runner(self)
        self.viewer = Viewer(self.state, self.layers)
        self.lattice = ExamLattice(self.state, self.layers)
        self.curve_plot = CurvePlot(self.state, self.layers)
        self.status = SelectionStatus(self.state, self.layers)
        self.statusBar().addWidget(self.status, 1)
        self._side = splitter(Qt.Orientation.Vertical, {self.lattice: 7, self.curve_plot: 3})
        self._halves = splitter(Qt.Orientation.Horizontal, {self.viewer: 11, self._side: 8})
        self._pages.addWidget(self._halves)
        self.toolbar = self.addToolBar("Exam")
        self.toolbar.setObjectName("toolbar")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.identity = ElidedLabel()
        self.toolbar.addWidget(self.identity)

        self.viewer.maximised_changed.connect(self._side.setHidden)
        self.lattice.picked.connect(lambda: self.viewer.main.reveal_selection())
        self.lattice.activated.connect(lambda: self.viewer.main.reveal_selection(always=True))
        self.state.opened.connect(self._start_afresh)
        self.state.case_changed.connect(self._refresh)
        self.enable_with(self.menus.export.menuAction(), "exam")
        for name in FEATURES:
            self.features[name] = import_module(f"kinemap.gui.features.{name}").install(self)
        stored = settings()
        self._side.restoreState(stored.value("window/side", b""))  # type: ignore[arg-type]
        self._halves.restoreState(stored.value("window/halves", b""))  # type: ignore[arg-type]
        self._refresh()

    def add_action(
        self,
        place: str | QMenu,
        text: str,
        slot: Callable[..., object],
        shortcut: str | QKeySequence.StandardKey = "",
        *,
        checkable: bool = False,
        needs: Needs = "exam",
        tip: str = "",
    ) -> QAction:
        """`place` is a section in `Menus`, or a submenu. A checkable action's slot gets its state.

        An `InputError` from the slot is shown as a message.
        """
        action = QAction(text, self, checkable=checkable)
        action.setShortcut(QKeySequence(shortcut))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip} ({keys})" if tip and keys else tip)

        def call(checked: bool) -> None:
            try:
                slot(checked) if checkable else slot()
            except InputError as error:
                self.show_error(str(error))

        action.triggered.connect(call)
        self.menus.add(place, action)
        self.enable_with(action, needs)
        return action

    def add_menu(self, place: str, title: str) -> QMenu:
        """A submenu that is enabled while there is an exam."""
        menu = self.menus.add_menu(place, title)
        self.enable_with(menu.menuAction(), "exam")
        return menu

    def add_tool(self, place: str | QMenu, text: str, tool: "Tool", shortcut: str = "") -> QAction:
        """An action that is checked while `tool` is in hand."""

        def use(checked: bool) -> None:
            self.layers.use(tool if checked else None)

        action = self.add_action(place, text, use, shortcut, checkable=True)
        self.layers.tool_changed.connect(lambda: action.setChecked(self.layers.tool is tool))
        return action

    def add_dock(
        self,
        place: str | QMenu,
        title: str,
        build: Callable[[], QWidget],
        shortcut: str = "",
        needs: Needs = "exam",
        tip: str = "",
    ) -> QDockWidget:
        """A dock that starts closed, and whose contents are built when it first opens."""
        dock = QDockWidget(title.replace("&", ""), self)
        dock.setObjectName(dock.windowTitle())
        docks = [other for other in self.findChildren(QDockWidget) if other is not dock]
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        if docks:
            self.tabifyDockWidget(docks[0], dock)
        dock.hide()

        def fill(shown: bool) -> None:
            if shown and dock.widget() is None:
                dock.setWidget(build())
                self.enable_with(dock.widget(), needs)
            if shown:
                QTimer.singleShot(0, dock, dock.raise_)  # Once Qt has given it a tab.
            elif dock.isVisible() and dock.visibleRegion().isEmpty():
                # Whoever asks for a dock that lies behind another wants to see it, not close it.
                QTimer.singleShot(0, dock, dock.show)

        action = dock.toggleViewAction()
        action.setText(title)
        action.setToolTip(tip)
        action.setShortcut(QKeySequence(shortcut))
        action.toggled.connect(fill)
        self.menus.add(place, action)
        self.enable_with(action, needs)
        return dock

    def enable_with(self, control: QAction | QWidget, needs: Needs) -> None:
        """Enable a control only while there is an exam, or a map, to work on."""
        if needs != "nothing":
            self._needs[control] = needs
            control.setEnabled(self._has(needs))

    def show_error(self, text: str) -> None:
        show_error(self, text)

    def tell(self, text: str) -> None:
        """Confirm in passing that something was done."""
        self.statusBar().showMessage(text, 4000)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.features:
            self.viewer.main.view.keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            self.guard(self._close_now)
        if not self._may_close:
            event.ignore()
            return
        self.closing.emit()
        self.jobs.close()
        self.closed.emit()
        stored = settings()
        stored.setValue("window/geometry", self.saveGeometry())
        if self.features:
            self.viewer.maximise(None)
            stored.setValue("window/side", self._side.saveState())
            stored.setValue("window/halves", self._halves.saveState())
            self.curve_plot.clear()

    def _close_now(self) -> None:
        self._may_close = True
        self.close()  # Qt ignores this while it is already closing.

    def _has(self, needs: Needs) -> bool:
        case = self.state.ready
        return case is not None and (needs != "map" or case.training is not None)

    def _start_afresh(self) -> None:
        self.notices.dismiss_all()
        self.layers.use(None)

    def _refresh(self) -> None:
        subject = self.state.subject()
        self._pages.setCurrentIndex(int(subject is not None))
        self.toolbar.setVisible(subject is not None)
        for control, needs in self._needs.items():
            control.setEnabled(self._has(needs))
        if subject is not None:
            who = subject.exam.identity
            parts = (
                who.readable_name,
                who.patient_id,
                who.date,
                who.description,
            )
            self.identity.setText("  ·  ".join(dict.fromkeys(part for part in parts if part)))


def splitter(orientation: Qt.Orientation, shares: dict[QWidget, int]) -> QSplitter:
    parted = QSplitter(orientation, childrenCollapsible=False)
    for widget in shares:
        parted.addWidget(widget)
    parted.setSizes([1000 * share for share in shares.values()])
    return parted
