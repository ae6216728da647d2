"""Saving and opening workspaces, and never losing work."""

from dataclasses import dataclass

from kinemap.gui.window import Window
from kinemap.gui.workspaces.autosave import Autosave
from kinemap.gui.workspaces.document import Document


@dataclass(frozen=True)
class Workspaces:
    document: Document
    autosave: Autosave


def install(window: Window) -> Workspaces:
    document = Document(window)
    return Workspaces(document, Autosave(window, document))
