"""A study's results, in a window of their own."""

from pathlib import Path
from typing import TYPE_CHECKING

from kinemap.errors import InputError
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.workflow.study import STUDY

if TYPE_CHECKING:
    from kinemap.gui.features.study.window import StudyWindow


def is_study(path: Path) -> bool:
    """A study's file, or the folder of results that holds it."""
    return path.suffix.lower() == Path(STUDY).suffix or (path / STUDY).is_file()


def open_study(window: Window, session: Session, path: Path) -> "StudyWindow | None":
    """Its patients open in `window`, and it closes with that."""
    from kinemap.gui.features.study.window import StudyWindow
    from kinemap.workflow.study.study_file import read_study

    path = path / STUDY if path.is_dir() else path
    try:
        opened = StudyWindow(window, session, path.parent, read_study(path))
    except InputError as error:
        window.show_error(str(error))
        return None
    window.closing.connect(opened.close)
    opened.show()
    return opened


def install(window: Window, session: Session) -> None:
    session.runner.openers.insert(0, (is_study, lambda path: open_study(window, session, path)))
