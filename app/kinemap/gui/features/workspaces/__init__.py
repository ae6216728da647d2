"""Saving and opening workspaces, and keeping the work on each exam unasked."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kinemap.gui.features.workspaces.document import Document
from kinemap.gui.features.workspaces.keeping import Keeping
from kinemap.gui.features.workspaces.kept_dialog import KeptDialog
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session


@dataclass(frozen=True)
class Workspaces:
    document: Document
    keeping: Keeping


def install(window: Window, session: Session, remember: Callable[[Path], object]) -> Workspaces:
    document = Document(window, session, remember)
    keeping = Keeping(window, session, document)
    window.add_action(
        "File/save",
        "&Kept work…",
        lambda: KeptDialog(window, session.jobs, keeping).open(),
        needs="nothing",
        tip="See or clear the work that Kinemap has kept on each exam",
    )
    return Workspaces(document, keeping)
