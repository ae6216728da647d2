"""The features that weigh most on each axis: as bars, or along the spectrum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from kinemap.arrays import Doubles
from kinemap.drawing.primitives.canvas import RIGHT, Align, draw_text, pen, text_width
from kinemap.drawing.primitives.figure import Figure
from kinemap.drawing.primitives.ink import PAPER, Ink
from kinemap.drawing.scatter.scatter_picture import axis_name

_LINE = 17
# Unlike any class's colour, as a weight's sign says nothing of classes.
_RISING, _FALLING = "#8496b8", "#b89a5e"
_MOST_PEAKS = 6


@dataclass(frozen=True, eq=False)
class Weights:
    """The weights (loadings) of d named features on a projection's `axes` (t, d).

    For a spectrum, `along` (d,) places the features, and `across` names that axis.
    """

    axes: Doubles
    names: Sequence[str]
    along: Doubles | None = None
    across: str = ""


def draw_weights(painter: QPainter, rect: QRectF, weights: Weights, ink: Ink) -> None:
    count = len(weights.axes)
    for axis, values in enumerate(weights.axes):
        if weights.along is None:
            width = (rect.width() - 14 * (count - 1)) / count
            part = QRectF(rect.left() + axis * (width + 14), rect.top(), width, rect.height())
            _draw_bars(painter, part.adjusted(0, _LINE + 2, 0, 0), values, weights.names, ink)
        else:
            height = (rect.height() - _LINE) / count
            part = QRectF(rect.left(), rect.top() + axis * height, rect.width(), height)
            _draw_spectrum(painter, part.adjusted(0, _LINE, 0, 0), values, weights.along, ink)
        title = QRectF(part.left(), part.top(), part.width(), _LINE)
        draw_text(painter, title, f"Weights on {axis_name(axis)}", ink.text, bold=True)
    if weights.along is not None:
        foot = QRectF(rect.left(), rect.bottom() - _LINE, rect.width(), _LINE)
        draw_text(painter, foot, f"{weights.along.min():g}", ink.muted, size=11)
        draw_text(painter, foot, weights.across, ink.muted, Align.AlignCenter, size=11)
        draw_text(painter, foot, f"{weights.along.max():g}", ink.muted, RIGHT, size=11)


def weights_figure(weights: Weights) -> Figure:
    bars = 50 + _LINE * min(len(weights.names), 20)

    def draw(painter: QPainter, whole: QRectF) -> None:
        draw_weights(painter, whole.adjusted(14, 12, -14, -12), weights, PAPER)

    return Figure(760, bars if weights.along is None else 40 + 170 * len(weights.axes), draw)


def _draw_bars(
    painter: QPainter, rect: QRectF, values: Doubles, names: Sequence[str], ink: Ink
) -> None:
    heaviest = np.argsort(-np.abs(values), kind="stable")[: max(0, int(rect.height() // _LINE))]
    room = min(0.55 * rect.width(), max((text_width(names[at], 11) for at in heaviest), default=0))
    digits = 2 if np.abs(values).max() > 0.1 else 3
    longest = max(0.0, rect.width() - room - 48) / (np.abs(values).max() or 1)
    for line, at in enumerate(heaviest):
        top, value = rect.top() + line * _LINE, float(values[at])
        draw_text(painter, QRectF(rect.left(), top, room, _LINE), names[at], ink.text, RIGHT, 11)
        bar = QRectF(rect.left() + room + 6, top + 3, abs(value) * longest, _LINE - 6)
        painter.fillRect(bar, QColor(_RISING if value > 0 else _FALLING))
        label = QRectF(bar.right() + 4, top, 44, _LINE)
        draw_text(painter, label, f"{value:+.{digits}f}".replace("-", "−"), ink.muted, size=10)


def _draw_spectrum(
    painter: QPainter, rect: QRectF, values: Doubles, along: Doubles, ink: Ink
) -> None:
    """A stem for each column of pixels, as far as its heaviest feature. The heaviest are named."""
    width = max(1, int(rect.width()))
    columns = ((along - along.min()) / (np.ptp(along) or 1) * (width - 1)).astype(np.intp)
    middle = rect.center().y()
    heights = values / (np.abs(values).max() or 1) * max(0.0, rect.height() / 2 - 12)
    for extreme, colour in ((np.maximum, _RISING), (np.minimum, _FALLING)):
        ends = np.zeros(width)
        extreme.at(ends, columns, heights)
        painter.setPen(pen(colour, 1 if len(values) > 100 else 2))
        xs = rect.left() + np.flatnonzero(ends)
        stems = zip(xs.tolist(), ends[ends != 0].tolist(), strict=True)
        painter.drawLines([QLineF(x, middle, x, middle - end) for x, end in stems])
    painter.setPen(pen(ink.line))
    painter.drawLine(QLineF(rect.left(), middle, rect.right(), middle))
    labels: list[QRectF] = []
    for at in np.argsort(-np.abs(values), kind="stable")[:200]:
        text = f"{along[at]:g}"
        room = text_width(text, 10) + 8
        left = np.clip(rect.left() + columns[at] - room / 2, rect.left(), rect.right() - room)
        label = QRectF(left, middle - heights[at] - 12 * (heights[at] > 0), room, 12)
        if len(labels) < _MOST_PEAKS and not any(map(label.intersects, labels)):
            labels.append(label)
            draw_text(painter, label, text, ink.text, Align.AlignCenter, size=10)
