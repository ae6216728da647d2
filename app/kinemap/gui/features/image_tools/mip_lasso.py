"""Drawing a loop on the MIP, for a tool that takes one."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from kinemap.drawing.slices.lesion_marks import draw_loop
from kinemap.drawing.slices.mip_picture import mip_transform
from kinemap.gui.features.image_tools.mip_view import MipView
from kinemap.gui.state.layers import Layers, LoopTool


class MipLasso(QWidget):
    """A clear sheet over the MIP, which is there only while a `LoopTool` is in hand."""

    def __init__(self, view: MipView, layers: Layers) -> None:
        super().__init__(view)
        self._view, self._layers = view, layers
        self._loop: list[QPointF] = []
        layout = QVBoxLayout(view)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self)
        self.setCursor(Qt.CursorShape.CrossCursor)
        layers.tool_changed.connect(self._follow_tool)
        self._follow_tool()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._loop = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._loop:
            self._loop.append(event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        loop, self._loop = self._loop, []
        tool, turn = self._layers.tool, self._view.turn()
        self.update()
        if turn is None or not isinstance(tool, LoopTool) or len(loop) < 3:
            return
        to_picture, grid = mip_transform(turn, QRectF(self.rect())).inverted()[0], turn.columns.grid
        columns, rows = np.array([to_picture.map(place).toTuple() for place in loop]).T
        sine, cosine = np.sin(np.radians(turn.angle_deg)), np.cos(np.radians(turn.angle_deg))
        rightward, across = np.array([[0, sine, cosine], [0, cosine, -sine]]) / grid.spacing_mm
        middle = (np.array(grid.shape) - 1) / 2
        indices = middle + np.outer((columns - turn.width / 2) * turn.pixel_mm[1], rightward)
        indices[:, 0] = grid.shape[0] - 0.5 - rows
        tool.take_loop(grid.to_mm(indices), grid.affine[:3, :3] @ across, on_slice=False)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_loop(painter, self._loop)

    def _follow_tool(self) -> None:
        self._loop = []
        self.setVisible(isinstance(self._layers.tool, LoopTool))
