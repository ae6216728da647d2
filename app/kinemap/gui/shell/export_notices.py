"""Telling the user how each export ended, and keeping the window open until the last one has."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from kinemap.errors import InputError
from kinemap.gui.shell.notices import Notices
from kinemap.gui.shell.window import Window
from kinemap.gui.state.exports import ExportEnd, Exports
from kinemap.gui.widgets import show_error

_QUITTING = "quitting"
SEEN_MS = 3000
"""Once a notice has stood so long, it is not carried over onto the next patient's images."""
_OPENED_ELSEWHERE = (".csv", ".pdf", ".png", ".svg")


class ExportNotices(QObject):
    """An export is reported in the window that it came from, or else in the main one."""

    def __init__(self, window: Window, exports: Exports) -> None:
        super().__init__(window)
        self._window, self._exports = window, exports
        self._told: list[tuple[Notices, str]] = []
        self._quitting = self._stopping = False
        exports.started.connect(self._clear)
        exports.ended.connect(self._report)
        window.holds.append(self._hold)

    def _clear(self) -> None:
        for notices, key in self._told:
            if isValid(notices):
                notices.dismiss(key)
        self._told.clear()

    def _report(self, end: ExportEnd) -> None:
        if not (end.saved or self._stopping):
            self._stay()
        elif self._quitting and not self._exports.running:
            self._stay()
            QTimer.singleShot(0, self._window, self._window.close)
        top = end.origin.window() if isValid(end.origin) else None
        notices = top.findChild(Notices) if top and top.isVisible() else None
        if isinstance(end.error, InputError):
            parent: QWidget = top if top and notices else self._window
            show_error(parent, f"{end.target.name} was not saved. {end.error}")
        elif end.error is not None:
            raise end.error
        else:
            self._post(notices or self._window.notices, end)

    def _post(self, notices: Notices, end: ExportEnd) -> None:
        target, buttons = end.target, dict[str, Callable[[], object]]()
        text = f"{target.name} was cancelled, and nothing was changed."
        if end.saved:
            text = f"Saved {target.name} in {target.parent}."
            if target.is_dir() or target.suffix.lower() in _OPENED_ELSEWHERE:
                buttons["Open"] = partial(_open, target)
            if not target.is_dir():
                buttons["Show the folder"] = partial(_open, target.parent)
        notices.post(key := f"export {target}", text, buttons, lasting=True)
        QTimer.singleShot(SEEN_MS, notices, lambda: notices.let_go(key))
        self._told.append((notices, key))

    def _hold(self) -> bool:
        if not self._exports.running:
            return False
        self._quitting = True
        names = ", ".join(target.name for target in self._exports.running)
        buttons = {"Stay open": self._stay, "Cancel it and quit": self._stop}
        text = f"Kinemap will quit when it has saved {names}."
        self._window.notices.post(_QUITTING, text, buttons, lasting=True)
        return True

    def _stay(self) -> None:
        self._quitting = self._stopping = False
        self._window.notices.dismiss(_QUITTING)

    def _stop(self) -> None:
        self._stopping = True
        self._exports.cancel_all()


def _open(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
