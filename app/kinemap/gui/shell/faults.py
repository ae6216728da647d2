"""An unexpected error is shown and logged, and the program goes on."""

import sys
import threading
from contextlib import suppress
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from kinemap.errors import InputError
from kinemap.gui.widgets import message_box, show_error
from kinemap.io.filesystem.error_log import describe, log_error


class Faults(QObject):
    """Takes over the exception hooks of all threads."""

    _caught = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._last = ""
        self._showing = False
        # Queued, as a dialog must not open inside a paint event or on a worker.
        self._caught.connect(self._report, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = self._catch
        threading.excepthook = lambda caught: self._caught.emit(caught.exc_value)

    def _catch(
        self, _: type[BaseException], error: BaseException, __: TracebackType | None
    ) -> None:
        self._caught.emit(error)

    def _report(self, error: BaseException) -> None:
        if isinstance(error, OSError) and error.filename:
            error = InputError.from_os_error(error)
        if isinstance(error, InputError):
            show_error(self._window, str(error))
            return
        if isinstance(error, KeyboardInterrupt):
            self._window.close()
            return
        details = describe(error)
        if details != self._last:
            with suppress(OSError):
                log_error(error)
        self._last = details
        if not self._showing:
            self._showing = True
            text = (
                "Something unexpected went wrong, and the last action may not have finished. "
                "Your work is still here, and you can go on.\n\n"
                "The details name no patient. They are also under Help > Error log."
            )
            box = message_box(self._window, text, QMessageBox.Icon.Critical)
            box.setDetailedText(details)
            box.finished.connect(self._dismissed)
            box.setWindowModality(Qt.WindowModality.NonModal)
            box.show()

    def _dismissed(self) -> None:
        self._showing = False
