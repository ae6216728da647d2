"""Painting labels for the classifier on a slice."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter

from kinemap.arrays import Mask
from kinemap.drawing.primitives.canvas import faded, pen
from kinemap.drawing.primitives.ink import POINTER
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.state.layers import Tool
from kinemap.imaging.geometry.grid import Point

_WIDTH = 12
"""On the screen, so that zooming in makes the brush finer."""


class LabelBrush(Tool):
    """`on_stroke` gets the painted voxels, and whether to take their labels away."""

    hint = (
        "Drag to label voxels; with Shift, to take labels away. Zoom for a finer brush. Esc ends."
    )

    def __init__(self, on_stroke: Callable[[Mask, bool], object]) -> None:
        self._on_stroke = on_stroke
        self._viewport: Viewport | None = None
        self._stroke: list[QPointF] = []

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        # A line needs a length, or a click would paint nothing.
        self._viewport = viewport
        self._stroke = [event.position(), event.position() + QPointF(0.1, 0)]

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        if self._viewport is not None:
            self._stroke.append(self._viewport.to_screen(point_mm))

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        begun, self._viewport = self._viewport, None
        if begun is None:
            return
        _, rows, columns = begun.section.grid.shape
        image = QImage(columns, rows, QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setTransform(begun.transform.inverted()[0])
            painter.setPen(pen("white", _WIDTH))
            painter.drawPolyline(self._stroke)
        mask = np.zeros(begun.section.source.shape, np.bool_)
        begun.section.take(mask)[:] = np.array(image.constBits()).reshape(rows, -1)[:, :columns] > 0
        self._on_stroke(mask, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self._viewport is not None and viewport.section.axis == self._viewport.section.axis:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(faded(POINTER, 0.5), _WIDTH))
            painter.drawPolyline(self._stroke)

    def put_down(self) -> None:
        self._viewport = None
