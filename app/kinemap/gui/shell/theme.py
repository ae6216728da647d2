"""The dark look, for a reading room."""

from PySide6.QtCore import QDir
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from kinemap.drawing.primitives.ink import ACCENT, SCREEN
from kinemap.resource_files import resource


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(resource("icon.svg"))))
    palette = QPalette(QColor("#272c35"), QColor(SCREEN.background))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), SCREEN.text),
        ((role.Base,), "#0e1014"),
        ((role.AlternateBase, role.ToolTipBase), "#1d2128"),
        ((role.PlaceholderText,), SCREEN.muted),
        ((role.Highlight, role.Accent), "#23648c"),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Link,), ACCENT),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#646c78"))
    application.setPalette(palette)
    QDir.setSearchPaths("icons", [str(resource("icons"))])
    application.setStyleSheet(resource("theme.qss").read_text("utf-8"))
