"""Rulers, ellipses, arrows and pins on a slice."""

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from kinemap.drawing.primitives.canvas import pen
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
        elif mark.shape == "arrow":
            shaft = QLineF(start, end)
            barbs = (QLineF.fromPolar(12, shaft.angle() + turn) for turn in (-25, 25))
            painter.drawLines([shaft, *(barb.translated(start) for barb in barbs)])
        elif mark.shape == "ellipse":
            painter.drawEllipse(QRectF(start, end).normalized())
            painter.drawEllipse(end, 1.5, 1.5)
        else:
            radius = QLineF(start, end).length() if mark.shape == "circle" else 4
            painter.drawEllipse(start, radius, radius)
    if mark.shape == "line":
        label = viewport.section.grid.length_text(mark.length_mm, 1)
    viewport.labels.write(painter, max(start, end, key=lambda point: point.x()), label, colour)


def shows(viewport: Viewport, mark: Mark) -> bool:
    same_plane = mark.shape == "point" or viewport.section.grid.plane == mark.plane
    return same_plane and viewport.holds(mark.start_mm)
