"""Small plots of a lesion's diameter, volume, FTV and habitats over its visits."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from kinemap.arrays import Doubles
from kinemap.drawing.primitives.canvas import RIGHT, Align, draw_text, pen, polygon_of
from kinemap.drawing.primitives.ink import Ink
from kinemap.drawing.primitives.ticks import tick_label, ticks_around
from kinemap.imaging.follow_up.changes import Change
from kinemap.imaging.follow_up.figures import DIAMETER, FTV, VOLUME, ChangeRow, figures
from kinemap.imaging.follow_up.series import VisitSeries
from kinemap.imaging.mappings.palette import habitat_colours

_BAR = 20


def draw_trends(
    painter: QPainter, rect: QRectF, series: VisitSeries, change: Change, ink: Ink, across: int = 4
) -> None:
    """Four plots, so many `across`. A dashed line is the figure at common times."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    width, height = rect.width() / across, rect.height() / (4 // across)
    days, rows = series.days, figures(change)
    times = np.array(days or range(len(series.visits)), np.float64)
    for place, name in enumerate((DIAMETER, VOLUME, FTV, None)):
        down, along = divmod(place, across)
        panel = QRectF(rect.left() + along * width, rect.top() + down * height, width, height)
        plot = panel.adjusted(26, 22, -6, -20)
        x = plot.left() + _BAR / 2 + 2 + times / times[-1] * (plot.width() - _BAR - 4)
        if own := [each for each in rows if each.name == name]:
            title = f"{name}, {own[0].unit}"
            _draw_lines(painter, plot, x, own, ink)
        elif name is None and series.visits[-1].case.training is not None:
            title = "Habitats, %"
            _draw_habitats(painter, plot, x, series, change, ink)
        else:
            continue
        draw_text(
            painter,
            QRectF(panel.left(), panel.top(), width, 16),
            title,
            ink.text,
            size=11,
            bold=True,
        )
        below = QRectF(panel.left(), plot.bottom() + 3, 28, 14)
        draw_text(painter, below, "day" if days else "visit", ink.muted, size=9)
        for at, label in zip(x.tolist(), days or range(1, len(x) + 1), strict=True):
            below.moveLeft(at - below.width() / 2)
            draw_text(painter, below, str(label), ink.muted, Align.AlignCenter, 9)


def _draw_axis(painter: QPainter, plot: QRectF, ticks: Doubles, ink: Ink) -> None:
    for tick in ticks.tolist():
        y = plot.bottom() - plot.height() * tick / ticks[-1]
        painter.setPen(pen(ink.line, 0.6))
        painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
        draw_text(
            painter, QRectF(plot.left() - 27, y - 7, 24, 14), tick_label(tick), ink.muted, RIGHT, 9
        )


def _draw_lines(
    painter: QPainter, plot: QRectF, x: Doubles, rows: list[ChangeRow], ink: Ink
) -> None:
    values = np.array([each.values for each in rows], np.float64)
    ticks = ticks_around(0, 1.05 * float(np.nanmax(values)) or 1, 4)
    _draw_axis(painter, plot, ticks, ink)
    for row, own in zip(rows, values, strict=True):
        known, colour = np.isfinite(own), ink.muted if row.common else ink.text
        points = polygon_of(x[known], plot.bottom() - plot.height() * own[known] / ticks[-1])
        painter.setPen(pen(colour, 1 if row.common else 1.6, dashed=row.common))
        painter.drawPolyline(points)
        painter.setPen(pen(colour, 3 if row.common else 6))
        painter.drawPoints(points)


def _draw_habitats(
    painter: QPainter, plot: QRectF, x: Doubles, series: VisitSeries, change: Change, ink: Ink
) -> None:
    """A bar for each visit, whose parts bear their habitats' numbers."""
    case = series.visits[-1].case
    colours = habitat_colours(case.habitats, case.colour_settings)
    _draw_axis(painter, plot, np.array([0.0, 50, 100]), ink)
    for at, shares in zip(x.tolist(), series.habitats_percent(change).tolist(), strict=True):
        bottom = plot.bottom()
        for habitat, percent in enumerate(shares):
            top = bottom - plot.height() * percent / 100
            part = QRectF(QPointF(at - _BAR / 2, top), QPointF(at + _BAR / 2, bottom))
            painter.fillRect(part, colour := QColor(*colours[habitat]))
            if part.height() >= 10:
                lettering = "black" if colour.lightness() > 110 else "white"
                draw_text(painter, part, str(habitat + 1), lettering, Align.AlignCenter, 9)
            bottom = top
