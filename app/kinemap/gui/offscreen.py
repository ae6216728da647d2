"""A window that is painted and takes the mouse, but is never on the screen: for the self-test."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, qInstallMessageHandler
from PySide6.QtGui import QColor, QImage, QMouseEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMessageBox, QWidget

from kinemap.arrays import Mask
from kinemap.gui.application import make_application
from kinemap.gui.assembly import Workstation
from kinemap.gui.shell.window import Window
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.state.window_state import WHOLE_SLICE
from kinemap.gui.views.contents import THREE_PLANES
from kinemap.imaging.case.case import Case

_LONGEST_WAIT_S = 1800
"""A slow processor may have to compile every kernel."""


class User:
    """Each method returns when all jobs have ended, and raises whatever went wrong meanwhile."""

    def __init__(self, window: Window) -> None:
        self.workstation = workstation = Workstation(window)
        self.window, self.session = window, workstation.session
        self.views, self.features = workstation.views, workstation.features
        self.errors: list[BaseException] = []

    @property
    def case(self) -> Case:
        if self.session.state.case is None:
            raise AssertionError("No exam is open.")
        return self.session.state.case

    def wait(self) -> None:
        end = time.monotonic() + _LONGEST_WAIT_S
        for _ in range(2):  # Painting can start a job.
            QApplication.processEvents()
            while any(jobs.running() for jobs in self.window.findChildren(Jobs)):
                if time.monotonic() > end:
                    raise TimeoutError("A job does not end.")
                time.sleep(0.002)
                QApplication.processEvents()
            for shown in filter(QWidget.isVisible, QApplication.topLevelWidgets()):
                shown.grab()
        if self.errors:
            raise self.errors[0]
        for box in filter(QWidget.isVisible, self.window.findChildren(QMessageBox)):
            raise AssertionError(f"The window says: {box.text()}")

    def click_tile(self, tile: int) -> None:
        if (layout := self.views.lattice.tile_layout()) is None:
            raise AssertionError("No lattice is shown.")
        self._drag(self.views.lattice, [layout.rect(tile).center()])

    def click(self, view: QWidget) -> None:
        self._drag(view, [QRectF(view.rect()).center()])

    def lasso(self, view: QWidget) -> None:
        """Around nearly all of a view."""
        area = QRectF(view.rect()).adjusted(4, 4, -4, -4)
        self._drag(view, [area.topLeft(), area.topRight(), area.bottomRight(), area.bottomLeft()])

    def switch_everything_on(self) -> None:
        """Every dock, and each view and layer that a workspace keeps, one after the other."""
        for name in (*self.views.viewer.layouts, THREE_PLANES.name):
            self.features.image_tools.layouts.show(name)
            self.wait()
        docks = [dock.toggleViewAction() for dock in self.window.findChildren(QDockWidget)]
        for action in (*self.session.switches.values(), *docks):
            if action.isEnabled() and not action.isChecked():
                action.trigger()
                self.wait()

    def voxels_shown_in(self, colour: str) -> tuple[int, Mask]:
        """The slice in the main view, and (y, x) those of its voxels that have this colour."""
        view, grid = self.views.viewer.main.view, self.case.exam.grid
        self.session.state.move_camera(WHOLE_SLICE)
        self.features.lesions.marks.show_outlines(False)
        if (viewport := view.viewport()) is None:
            raise AssertionError("No slice is shown.")
        image = view.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
        z, (_, rows, columns) = viewport.section.index, grid.shape
        first, last = (
            viewport.to_screen(grid.point(voxel)) * image.devicePixelRatio()
            for voxel in ((z, 0, 0), (z, rows - 1, columns - 1))
        )
        down = np.linspace(first.y(), last.y(), rows).astype(int)
        across = np.linspace(first.x(), last.x(), columns).astype(int)
        return z, pixels[np.ix_(down, across)] == QColor(colour).rgb()

    def _drag(self, widget: QWidget, points: Sequence[QPointF]) -> None:
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        for kind, at, button, held in (
            (QEvent.Type.MouseButtonPress, points[0], left, left),
            *((QEvent.Type.MouseMove, point, none, left) for point in points[1:]),
            (QEvent.Type.MouseButtonRelease, points[-1], left, none),
        ):
            keys = Qt.KeyboardModifier.NoModifier
            QApplication.sendEvent(
                widget, QMouseEvent(kind, at, widget.mapToGlobal(at), button, held, keys)
            )
        self.wait()


class _KeepsWindowsUnseen(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Polish and isinstance(watched, QWidget):
            watched.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen, watched.isWindow())
        return False


def _show_message(_: object, __: object, text: str) -> None:
    """The offscreen platform complains of each thing that only a window manager could do."""
    if not text.startswith("This plugin does not support"):
        print(text, file=sys.stderr)


@contextmanager
def unseen_window() -> Iterator[User]:
    # Qt's offscreen platform needs no display on Linux, but finds no fonts on Windows.
    offscreen = sys.platform == "linux"
    if QApplication.instance() is None and offscreen:
        QApplication(["kinemap", "-platform", "offscreen"])
        qInstallMessageHandler(_show_message)
    application, hider = make_application(), _KeepsWindowsUnseen()
    if not offscreen:
        application.installEventFilter(hider)
    window = Window()
    user, hook = User(window), sys.excepthook
    sys.excepthook = lambda _, error, __: user.errors.append(error)
    try:
        window.resize(1366, 768)
        window.show()
        yield user
    finally:
        sys.excepthook = hook
        user.session.runner.guard = lambda go_on: go_on()
        window.close()
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        application.removeEventFilter(hider)
