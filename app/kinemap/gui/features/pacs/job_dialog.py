"""A dialog that runs one job at a time, and shows its progress and its outcome in place."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLayout,
    QPushButton,
    QStatusBar,
    QVBoxLayout,
    QWidget,
)

from kinemap.errors import InputError
from kinemap.gui.shell.job_progress import JobProgress
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.widgets import plain_label
from kinemap.progress import Steps

DIALOG_WORK = JobKind("work")
T = TypeVar("T")
Role = QDialogButtonBox.ButtonRole
_TROUBLE = "color: #ff9d8a"


class JobDialog(QDialog):
    """Its jobs are its own: an exam that finishes opening behind it must not cancel a transfer."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.jobs = Jobs(self)
        self.message = plain_label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        self.buttons.rejected.connect(self.reject)
        self._bar = QStatusBar(sizeGripEnabled=False)
        self._bar.setStyleSheet("QStatusBar { background: none; border: none }")
        self.progress = JobProgress(self._bar, self.jobs)
        self.progress.cancel.setAutoDefault(False)
        self.progress.cancel.clicked.connect(self.cancelled)

    def lay_out(self, contents: QLayout) -> None:
        column = QVBoxLayout(self)
        column.addLayout(contents, 1)
        for widget in (self.message, self._bar, self.buttons):
            column.addWidget(widget)

    def button(
        self, text: str, slot: Callable[[], object], role: Role | None = None
    ) -> QPushButton:
        """With a `role`, it goes in the bottom row. An `InputError` from the slot is shown."""
        button = QPushButton(text, autoDefault=False)
        button.clicked.connect(lambda: self.attempt(slot))
        if role is not None:
            self.buttons.addButton(button, role)
        return button

    def attempt(self, slot: Callable[[], object]) -> None:
        try:
            slot()
        except InputError as error:
            self.complain(error)

    def start_job(self, steps: Steps[T], on_done: Callable[[T], object]) -> None:
        self.say("")
        self.jobs.start(DIALOG_WORK, steps, on_done, on_error=self.complain)

    def say(self, text: str) -> None:
        self.message.setStyleSheet("")
        self.message.setText(text)

    def complain(self, error: InputError) -> None:
        self.message.setStyleSheet(_TROUBLE)
        self.message.setText(str(error))

    def cancelled(self) -> None:
        self.say("Cancelled.")

    def done(self, result: int) -> None:
        self.jobs.close()
        super().done(result)
