"""Saving and opening workspaces, and never losing work."""

from dataclasses import dataclass

from kinemap.gui.features.workspaces.autosave import Autosave
from kinemap.gui.features.workspaces.document import Document
from kinemap.gui.shell.window import Window


@dataclass(frozen=True)
class Workspaces:
    document: Document
    autosave: Autosave


def install(window: Window) -> Workspaces:
    document = Document(window)
    return Workspaces(document, Autosave(window, document))
