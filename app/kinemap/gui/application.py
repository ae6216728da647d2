"""Starting the window."""

import gc
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from kinemap import __version__
from kinemap.gui.shell.faults import Faults
from kinemap.gui.shell.theme import apply_theme
from kinemap.gui.shell.window import Window
from kinemap.gui.widgets import settings

if TYPE_CHECKING:
    from kinemap.gui.assembly import Workstation


def make_application() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        application = QApplication(["kinemap"])
    application.setApplicationName("Kinemap")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("kinemap")
    apply_theme(application)
    # A job that runs Python gives up the GIL this often, and one frame asks for it many times.
    sys.setswitchinterval(0.0002)
    return application


def run_window(begin: Callable[["Workstation"], object]) -> int:
    """Show the window, call `begin` once it is whole, and return when it closes."""
    application = make_application()
    window = Window()
    Faults(window)
    if settings().contains("window/geometry"):
        window.show()
    else:
        window.showMaximized()

    def assemble() -> None:
        application.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        from kinemap.gui.assembly import Workstation

        workstation = Workstation(window)
        gc.freeze()  # Keeps all that was imported out of later collections.
        begin(workstation)

    QTimer.singleShot(0, window, assemble)
    return application.exec()
