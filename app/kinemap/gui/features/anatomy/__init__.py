"""The composition of the breasts, in numbers and in the reader's words."""

from PySide6.QtWidgets import QDockWidget, QWidget

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session


def install(window: Window, session: Session) -> QDockWidget:
    def build() -> QWidget:
        from kinemap.gui.features.anatomy.panel import CompositionPanel

        return CompositionPanel(session)

    tip = "Each breast's volume, gland and background enhancement, and your BI-RADS classes"
    return window.add_dock("Tools/measure", "Breast c&omposition", build, "Ctrl+B", "exam", tip)
