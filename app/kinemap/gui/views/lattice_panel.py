"""The lattice under its own controls."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QBoxLayout, QToolBar, QVBoxLayout, QWidget


class LatticePanel(QWidget):
    """`map_controls` and `area_controls` share a line or, if it is too short, take one each."""

    def __init__(self, lattice: QWidget) -> None:
        super().__init__()
        self.setStyleSheet("QToolBar { border: none; spacing: 4px; padding: 3px 6px 0 6px; }")
        self.map_controls, self.area_controls = QToolBar(), QToolBar()
        self._lines = QBoxLayout(QBoxLayout.Direction.LeftToRight)
        self._lines.addWidget(self.map_controls)
        self._lines.addStretch()
        self._lines.addWidget(self.area_controls)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(self._lines)
        column.addWidget(lattice, 1)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 180)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            needed = self.map_controls.sizeHint().width() + self.area_controls.sizeHint().width()
            ways = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
            self._lines.setDirection(ways[needed > self.width()])
        return super().event(event)
