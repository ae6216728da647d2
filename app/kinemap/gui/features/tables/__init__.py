"""Tables, each in a window of its own."""

from pathlib import Path
from typing import TYPE_CHECKING

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.io.tables import is_table

if TYPE_CHECKING:
    from kinemap.gui.features.tables.window import TableWindow


def open_table(window: Window, session: Session, path: Path) -> "TableWindow":
    """The exam in `window` stays open, and the table closes with it."""
    from kinemap.gui.features.tables.window import TableWindow

    opened = TableWindow(window, path, session.exports)
    window.closing.connect(opened.close)
    opened.show()
    return opened


def install(window: Window, session: Session) -> None:
    session.runner.openers.append((is_table, lambda path: open_table(window, session, path)))
