"""Recent exams, in the File menu and on the first screen."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from kinemap.errors import InputError
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import LAST_FOLDER, plain_label, settings
from kinemap.io.formats.recent_exams import RecentExam, forget_all, recent_exams, remember

_ON_FIRST_SCREEN = 5
_WIDEST_PX = 480


class Recent:
    def __init__(self, window: Window, session: Session) -> None:
        self._session = session
        self.menu = window.menus.add_menu("File/recent", "Open rece&nt")
        self.panel = QWidget()
        self._column = QVBoxLayout(self.panel)
        self._column.setSpacing(2)
        heading = plain_label("Recent exams", muted=True)
        self._column.addWidget(heading, alignment=Qt.AlignmentFlag.AlignHCenter)
        window.welcome.below.addWidget(self.panel)
        session.state.opened.connect(self.remember)
        self._show()

    def remember(self, workspace: Path | None = None) -> None:
        if (case := self._session.state.case) is not None:
            # A full disk must not stand between the user and an exam that is already open.
            with suppress(InputError):
                remember(case.exam, workspace)
            self._show()

    def _forget(self) -> None:
        forget_all()
        settings().remove(LAST_FOLDER)  # It may name a patient too.
        self._show()

    def _open(self, exam: RecentExam) -> None:
        self._session.runner.open(exam.source)

    def _show(self) -> None:
        exams = recent_exams()
        for action in self.menu.actions():
            self.menu.removeAction(action)
            action.deleteLater()
        for button in self.panel.findChildren(QPushButton):
            button.hide()
            button.deleteLater()
        for number, exam in enumerate(exams):
            line = " ".join(exam.label.split())
            text = self.menu.fontMetrics().elidedText(
                line, Qt.TextElideMode.ElideMiddle, _WIDEST_PX
            )
            action = self.menu.addAction(text.replace("&", "&&"), partial(self._open, exam))
            if number < _ON_FIRST_SCREEN:
                button = QPushButton(action.text(), flat=True)
                button.clicked.connect(action.trigger)
                self._column.addWidget(button)
        self.menu.addSeparator()
        self.menu.addAction("&Clear this list", self._forget)
        self.menu.setEnabled(bool(exams))
        self.panel.setVisible(bool(exams))
