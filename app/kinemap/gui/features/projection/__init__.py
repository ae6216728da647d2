"""The projection view of an exam: all the region's curves on one plane."""

from PySide6.QtWidgets import QDockWidget, QWidget

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views


def install(window: Window, session: Session, views: Views) -> QDockWidget:
    def build() -> QWidget:
        from kinemap.gui.features.projection.panel import ProjectionPanel

        return ProjectionPanel(window, session, views)

    return window.add_dock("Tools/research", "P&rojection of all curves", build, "Ctrl+J", "map")
