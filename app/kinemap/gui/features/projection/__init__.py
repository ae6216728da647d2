"""The projection view of an exam: all the region's curves on one plane."""

from PySide6.QtWidgets import QDockWidget, QWidget

from kinemap.gui.shell.window import Window


def install(window: Window) -> QDockWidget:
    def build() -> QWidget:
        from kinemap.gui.features.projection.panel import ProjectionPanel

        return ProjectionPanel(window)

    return window.add_dock("Tools/research", "P&rojection of all curves", build, "Ctrl+J", "map")
