"""Rulers, ellipses and pins on a slice."""

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from kinemap.drawing.primitives.canvas import draw_text, pen
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.geometry.shapes import Mark


def draw_mark(
    painter: QPainter, viewport: Viewport, mark: Mark, colour: str, label: str = ""
) -> None:
    if not shows(viewport, mark):
        return
    start, end = viewport.to_screen(mark.start_mm), viewport.to_screen(mark.end_mm)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in (pen("black", 3), pen(colour, 1.5)):
        painter.setPen(line)
        if mark.shape == "line":
            painter.drawLine(QLineF(start, end))
            painter.drawEllipse(start, 1.5, 1.5)
            painter.drawEllipse(end, 1.5, 1.5)
        elif mark.shape == "ellipse":
            painter.drawEllipse(QRectF(start, end).normalized())
        else:
            radius = QLineF(start, end).length() if mark.shape == "circle" else 4
            painter.drawEllipse(start, radius, radius)
    text = f"{mark.length_mm:.1f} mm" if mark.shape == "line" else label
    right = max(start, end, key=lambda point: point.x())
    draw_text(painter, QRectF(right.x() + 7, right.y() - 8, 200, 16), text, colour, shadow=True)


def shows(viewport: Viewport, mark: Mark) -> bool:
    same_plane = mark.shape == "point" or viewport.section.grid.plane == mark.plane
    return same_plane and viewport.holds(mark.start_mm)
