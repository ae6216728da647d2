"""File > Open, drag and drop, and the demo."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QDropEvent

from kinemap.gui.shell.export_notices import ExportNotices
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import files_to_open, folder_to_use
from kinemap.imaging.exam import Source
from kinemap.progress import single_step
from kinemap.workflow.demo import demo_exam


class ExamFiles(QObject):
    def __init__(self, window: Window, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        for place, text, slot, shortcut in (
            ("File/open", "Open &folder…", self._ask_folder, "Ctrl+O"),
            ("File/open", "&Open files…", self._ask_files, "Ctrl+Shift+O"),
            ("File/recent", "Open the &demo", self.open_demo, ""),
        ):
            action = window.add_action(place, text, slot, shortcut, needs="nothing")
            window.welcome.add_button(action)
        window.add_action("File/quit", "&Quit", window.close, "Ctrl+Q", needs="nothing")
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        if paths:
            self._session.runner.open(Source(tuple(map(Path, paths))))

    def open_demo(self) -> None:
        self._session.runner.open_exam(single_step("Making the demo", demo_exam))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.acceptProposedAction()
            if event.type() == QEvent.Type.Drop:
                # The file manager waits until the drop returns.
                QTimer.singleShot(0, self, lambda: self.open_paths(paths))
        return True

    def _ask_folder(self) -> None:
        if folder := folder_to_use(self._window, "Open an exam's folder"):
            self.open_paths([folder])

    def _ask_files(self) -> None:
        title = "Open an exam's files, an archive, a workspace or a table"
        self.open_paths(files_to_open(self._window, title))


def install(window: Window, session: Session) -> ExamFiles:
    ExportNotices(window, session.exports)
    return ExamFiles(window, session)
