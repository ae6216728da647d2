from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from kinemap.gui.features.tables import controls, files
from kinemap.gui.features.tables.window import TableWindow
from kinemap.gui.state import exports
from tests.gui.driver import LEFT, Driver
from tests.io.tables.forms import save, text
from tests.learning.projection.projection_accuracy import standardised

ROWS, CLASSES = standardised("wine")
NAMES = [f"f{at}" for at in range(13)]


def wine(rows=slice(None)):
    lines = [[f"<b>w{at}", "abc"[kind], *ROWS[at]] for at, kind in enumerate(CLASSES)]
    return text([["id", "class", *NAMES], *lines[rows]])


class TableDriver(Driver):
    def __init__(self, window, monkeypatch, exports):
        self.window, self.state, self.view = window, window.state, window.scatter
        self.session = SimpleNamespace(jobs=window.jobs)
        self._exports = exports
        self.lattice, self._monkeypatch = window.lattice, monkeypatch
        QTest.qWaitForWindowActive(window)
        self.settle()

    def settle(self):
        super().settle()
        self.wait_until(lambda: not self._exports.running)

    @property
    def projected(self):
        return self.state.shown.projected

    def point_place(self, key):
        place = self.view.view.to_screen(self.state.shown.point(key), self.view.area)
        return QPoint(*place.round().astype(int).tolist())

    def choose(self, box, item):
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(item), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def push(self, caption):
        buttons = self.window.findChildren(QPushButton)
        (button,) = [each for each in buttons if each.text() == caption and each.isVisible()]
        QTest.mouseClick(button, LEFT)
        self.settle()

    def pick(self, path):
        """What file dialogs will answer."""
        for module, name in ((files, "open"), (exports, "save"), (controls, "open")):
            self._monkeypatch.setattr(module, f"file_to_{name}", lambda *_: path)
        return path

    def enabled(self):
        actions = self.window.findChildren(QAction)
        return {each.text().replace("&", "").rstrip("…") for each in actions if each.isEnabled()}


@pytest.fixture
def open_table(empty, tmp_path, monkeypatch):
    """Opens a table as File > Open does."""

    def opened(content):
        empty.features.files.open_paths([save(tmp_path, content)])
        return TableDriver(
            empty.window.findChildren(TableWindow)[-1], monkeypatch, empty.session.exports
        )

    return opened


@pytest.fixture
def table(open_table):
    return open_table(wine())
