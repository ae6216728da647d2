"""A tool that is dragged from one point of a slice to another: a ruler, an ellipse or a circle."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from kinemap.drawing.canvas import draw_text, pen
from kinemap.drawing.theme import ACCENT
from kinemap.drawing.viewport import Viewport
from kinemap.gui.layers import Tool
from kinemap.imaging.grid import Plane, Point

Shape = Literal["line", "ellipse", "circle"]


@dataclass(frozen=True)
class Drag:
    """An ellipse fills the box between the points; a circle has its centre at the start."""

    shape: Shape
    plane: Plane
    start_mm: Point
    end_mm: Point

    @property
    def length_mm(self) -> float:
        return math.dist(self.start_mm, self.end_mm)


def draw_drag(
    painter: QPainter, viewport: Viewport, drag: Drag, colour: str, label: str = ""
) -> None:
    if viewport.cut.grid.plane != drag.plane or not viewport.holds(drag.start_mm):
        return
    start, end = viewport.to_screen(drag.start_mm), viewport.to_screen(drag.end_mm)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in (pen("black", 3), pen(colour, 1.5)):
        painter.setPen(line)
        if drag.shape == "line":
            painter.drawLine(QLineF(start, end))
            painter.drawEllipse(start, 1.5, 1.5)
            painter.drawEllipse(end, 1.5, 1.5)
        elif drag.shape == "ellipse":
            painter.drawEllipse(QRectF(start, end).normalized())
        else:
            painter.drawEllipse(start, *[QLineF(start, end).length()] * 2)
    text = f"{drag.length_mm:.1f} mm" if drag.shape == "line" else label
    right = max(start, end, key=lambda point: point.x())
    draw_text(painter, QRectF(right.x() + 7, right.y() - 8, 200, 16), text, colour, shadow=True)


class DragTool(Tool):
    def __init__(self, shape: Shape, hint: str, on_release: Callable[[Drag], object]) -> None:
        self.hint = hint
        self.drag: Drag | None = None
        self._shape, self._on_release = shape, on_release

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self.drag = Drag(self._shape, viewport.cut.grid.plane, point_mm, point_mm)

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        if self.drag is not None and viewport.holds(self.drag.start_mm):
            self.drag = replace(self.drag, end_mm=point_mm)

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self.move(viewport, point_mm, event)
        drag, self.drag = self.drag, None
        if drag is not None and drag.length_mm * viewport.per_mm >= 3:
            self._on_release(drag)

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self.drag is not None:
            draw_drag(painter, viewport, self.drag, ACCENT)

    def put_down(self) -> None:
        self.drag = None
