"""The picture of a projection: dots while they are few, and their density when they are many."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from kinemap.arrays import Array, Bytes, Doubles, Mask
from kinemap.drawing.primitives.canvas import (
    Align,
    draw_text,
    faded,
    image_of,
    pen,
    polygon_of,
    saved,
)
from kinemap.drawing.primitives.figure import Figure
from kinemap.drawing.primitives.ink import HIGHLIGHT, PAPER, UNCOLOURED_TILE, Ink
from kinemap.drawing.primitives.legend import draw_legend, legend_height
from kinemap.drawing.primitives.ticks import tick_label, ticks_within
from kinemap.drawing.scatter.cloud import Cloud, View, density, marks
from kinemap.imaging.mappings.base import Legend

MOST_DOTS = 2500
_TICK_PIXELS = 70
_FIGURE_SIZE = (760, 640)


@dataclass(frozen=True, eq=False)
class Scatter:
    """What a scatter plot shows: clouds of points, with `prototypes` on top as squares.

    `titles` name the axes of a 2-D plot.
    With an `extent` (m, 2), the view is stretched to hold just that, and not every point.
    """

    clouds: tuple[Cloud, ...]
    prototypes: Cloud | None = None
    extent: Array | None = None
    titles: tuple[str, str] = ("x", "y")

    def __len__(self) -> int:
        return sum(map(len, self.clouds))

    @property
    def solid(self) -> bool:
        """Whether the plot has three dimensions."""
        return int(self.clouds[0].points.shape[1]) == 3

    def whole_view(self) -> View:
        if self.extent is not None:
            return replace(View.around(self.extent), stretched=True)
        return View.around(np.concatenate([cloud.points for cloud in self.clouds]))


def axis_name(axis: int) -> str:
    return "xyz"[axis] if axis < 3 else f"axis_{axis + 1}"


def draw_axes(painter: QPainter, rect: QRectF, scatter: Scatter, view: View, ink: Ink) -> None:
    """Draw what lies under the points: a grid or, in 3-D, three lines through the middle."""
    with saved(painter):
        if scatter.solid:
            _draw_tripod(painter, rect, view, ink)
            return
        for axis, value, x, y in _ticks(rect, view):
            painter.setPen(pen(faded(ink.line, 0.45 if value else 1)))
            ends = (rect.left(), y, rect.right(), y) if axis else (x, rect.top(), x, rect.bottom())
            painter.drawLine(QLineF(*ends))


def draw_values(painter: QPainter, rect: QRectF, scatter: Scatter, view: View, ink: Ink) -> None:
    """Draw the grid's values and the axes' titles, which lie over the points."""
    if scatter.solid:
        return
    for axis, value, x, y in _ticks(rect, view):
        left, top = (rect.left(), y - 15) if axis else (x, rect.bottom() - 16)
        if rect.top() + 34 < y < rect.bottom() - 18 if axis else x < rect.right() - 30:
            text = tick_label(value)
            draw_text(painter, QRectF(left + 3, top, 70, 14), text, ink.text, size=10)
    corners = (Align.AlignRight | Align.AlignBottom, Align.AlignLeft | Align.AlignTop)
    for title, corner in zip(scatter.titles, corners, strict=True):
        draw_text(painter, rect.adjusted(5, 2, -5, -17), title, ink.text, corner)


def draw_points(painter: QPainter, rect: QRectF, scatter: Scatter, view: View, step: int) -> None:
    """Draw each cloud as dots, or as a density picture of every `step`th point."""
    for cloud in scatter.clouds:
        if len(cloud) <= MOST_DOTS:
            _draw_dots(painter, rect, cloud, view, _dot_size(scatter))
        else:
            matrix, shape, area = _cells(rect, view, len(scatter))
            painter.drawImage(area, image_of(density(cloud, matrix, shape, step)))


def draw_chosen(
    painter: QPainter, rect: QRectF, scatter: Scatter, view: View, chosen: Mask, step: int
) -> None:
    """Mark the points whose keys are `chosen`, over `draw_points`."""
    for cloud in scatter.clouds:
        if len(cloud) <= MOST_DOTS:
            at, size = chosen[cloud.keys], _dot_size(scatter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(HIGHLIGHT, size + 4))
            painter.drawPoints(polygon_of(*view.to_screen(cloud.points[at], rect).T))
            some = Cloud(cloud.points[at], cloud.colours[at], cloud.keys[at], cloud.hollow)
            _draw_dots(painter, rect, some, view, size)
        else:
            matrix, shape, area = _cells(rect, view, len(scatter))
            pixels = marks(cloud, chosen, matrix, shape, step) * np.uint32(QColor(HIGHLIGHT).rgba())
            premultiplied = QImage.Format.Format_ARGB32_Premultiplied
            painter.drawImage(area, QImage(pixels.data, shape[1], shape[0], premultiplied))


def draw_prototypes(
    painter: QPainter, rect: QRectF, prototypes: Cloud, view: View, chosen: Iterable[int] = ()
) -> None:
    side = 6 if len(prototypes) <= 400 else 4
    corners = view.to_screen(prototypes.points, rect) - side / 2
    squares = [QRectF(x, y, side, side) for x, y in corners.round().tolist()]
    with saved(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(pen(faded("white", 0.75)))
        for square, (*colour, alpha) in zip(squares, prototypes.colours.tolist(), strict=True):
            painter.setBrush(QColor(*colour) if alpha else QColor(UNCOLOURED_TILE))
            painter.drawRect(square)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(pen("black", 2))
        painter.drawRects([squares[at].adjusted(-1, -1, 2, 2) for at in chosen])


def scatter_figure(
    scatter: Scatter,
    legend: Legend,
    view: View | None = None,
    draw_over: Callable[[QPainter, QRectF, View], None] | None = None,
) -> Figure:
    shown = view or scatter.whole_view()

    def draw(painter: QPainter, whole: QRectF) -> None:
        inner = whole.adjusted(14, 14, -14, -10)
        rect = inner.adjusted(0, 0, 0, -legend_height(legend, inner.width()) - 8)
        draw_legend(painter, inner.adjusted(0, rect.height() + 8, 0, 0), legend, PAPER)
        painter.setPen(pen(PAPER.line))
        painter.drawRect(rect)
        painter.setClipRect(rect)
        draw_axes(painter, rect, scatter, shown, PAPER)
        draw_points(painter, rect, scatter, shown, 1)
        draw_values(painter, rect, scatter, shown, PAPER)
        if scatter.prototypes is not None:
            draw_prototypes(painter, rect, scatter.prototypes, shown)
        if draw_over is not None:
            draw_over(painter, rect, shown)

    return Figure(*_FIGURE_SIZE, draw)


def _dot_size(scatter: Scatter) -> float:
    return float(np.clip(110 / math.sqrt(1 + len(scatter)), 4, 8))


def _cells(rect: QRectF, view: View, count: int) -> tuple[Doubles, tuple[int, int], QRectF]:
    """The matrix to the cells of a density picture, its shape, and the area that it covers."""
    side = max(3 if count < 30_000 else 2, math.ceil(max(rect.width(), rect.height()) / 600))
    rows, cols = (max(1, math.ceil(length / side)) for length in (rect.height(), rect.width()))
    matrix = view.matrix(rect.translated(-rect.topLeft())) / side
    return matrix, (rows, cols), QRectF(rect.left(), rect.top(), cols * side, rows * side)


def _draw_dots(painter: QPainter, rect: QRectF, cloud: Cloud, view: View, size: float) -> None:
    """Draw a dot for each point. In 3-D, the nearer dots are larger and drawn later."""
    places = view.to_screen(cloud.points, rect)
    layers = np.zeros(len(cloud), np.int64)
    if cloud.points.shape[1] == 3:
        depths = (cloud.points - view.centre) @ view.turn[2] / view.size[0]
        layers = np.clip(np.round(depths * 8), -3, 3).astype(np.int64)
    kinds = layers * 2**32 + cloud.colours.view(np.uint32)[:, 0]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for kind, first in zip(*np.unique(kinds, return_index=True), strict=True):
        colour, width = _colour(cloud.colours[first]), size * 1.13 ** layers[first]
        if cloud.hollow:
            painter.setPen(pen(colour, 1.6))
            for x, y in places[kinds == kind].tolist():
                painter.drawEllipse(QPointF(x, y), width / 2 + 0.5, width / 2 + 0.5)
        else:
            painter.setPen(pen(colour, width))
            painter.drawPoints(polygon_of(*places[kinds == kind].T))


def _colour(rgba: Bytes) -> QColor:
    red, green, blue, _ = rgba.tolist()
    return QColor(red, green, blue, 225)


def _ticks(rect: QRectF, view: View) -> Iterator[tuple[int, float, float, float]]:
    """The axis and value of each line of the grid, and the x and y that such a value has."""
    for axis, length in enumerate((rect.width(), rect.height())):
        scale = view.scale(rect)[axis]
        low, high = view.centre[axis] + np.array([-0.5, 0.5]) * length / scale
        values = ticks_within(low, high, _TICK_PIXELS / scale)
        places = view.to_screen(np.column_stack([values, values]), rect)
        for value, (x, y) in zip(values.tolist(), places.tolist(), strict=True):
            yield axis, value, x, y


def _draw_tripod(painter: QPainter, rect: QRectF, view: View, ink: Ink) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for axis, way in enumerate(np.eye(3) * view.size[0]):
        back, front, label = view.to_screen(view.centre + np.outer((-0.43, 0.43, 0.46), way), rect)
        painter.setPen(pen(ink.line, 1.5))
        painter.drawLine(QLineF(*back, *front))
        box = QRectF(label[0] - 10, label[1] - 10, 20, 20)
        draw_text(painter, box, axis_name(axis), ink.muted, Align.AlignCenter, bold=True)
