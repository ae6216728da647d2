"""Saving and opening workspaces, and never losing work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kinemap.gui.features.workspaces.autosave import Autosave
from kinemap.gui.features.workspaces.document import Document
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session


@dataclass(frozen=True)
class Workspaces:
    document: Document
    autosave: Autosave


def install(window: Window, session: Session, remember: Callable[[Path], object]) -> Workspaces:
    document = Document(window, session, remember)
    return Workspaces(document, Autosave(window, session, document))
