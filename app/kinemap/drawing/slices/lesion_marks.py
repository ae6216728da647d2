"""Lesions, boxes and markers on a slice of any plane."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPolygonF

from kinemap.drawing.primitives.canvas import draw_text, pen, saved
from kinemap.drawing.primitives.ink import ACCENT, POINTER
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions.crops import crop_of, in_box, shape_of, slice_crop
from kinemap.imaging.lesions.lesion import Box, Caliper, Lesion, corner_of, overlap, relative
from kinemap.imaging.lesions.measurements import Measurements

_NIPPLE_WITHIN_MM = 4.0
_RING_RADIUS = 22


def draw_lesion(
    painter: QPainter, viewport: Viewport, lesion: Lesion, colour: str, width: float = 2
) -> None:
    """Its outline, edged with black so that it shows on any colour."""
    section = viewport.section
    window = overlap(slice_crop(section), lesion.crop)
    if 0 in shape_of(window):
        return
    mask = section.reorientation.view(lesion.mask[relative(window, lesion.crop)])[0]
    ends = section.source.to_mm([corner_of(window), [part.stop - 1 for part in window]])
    _, row, column = np.rint(section.grid.to_index(ends).min(axis=0))
    with saved(painter):
        painter.translate(column * viewport.transform.m11(), row * viewport.transform.m22())
        viewport.draw_outline(painter, mask, "black", min(width + 2, 3 * width))
        viewport.draw_outline(painter, mask, colour, width)


def draw_box(painter: QPainter, viewport: Viewport, box: Box, colour: str) -> None:
    """The outline of the voxels that it holds, which on an oblique grid is no upright rectangle."""
    grid = viewport.section.source
    window = overlap(slice_crop(viewport.section), crop_of(box, grid))
    draw_lesion(
        painter, viewport, Lesion("", corner_of(window), in_box(box, grid, window)), colour, 1
    )


def draw_ring(painter: QPainter, viewport: Viewport, lesion: Lesion, found: Measurements) -> None:
    """Around a lesion that is on the slice, but too small there to catch the eye."""
    small = found.diameters_mm[0] * viewport.per_mm < 2 * _RING_RADIUS
    if small and 0 not in shape_of(overlap(slice_crop(viewport.section), lesion.crop)):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(POINTER, 1.5, dashed=True))
        centre = viewport.to_screen(found.location.centre_mm)
        painter.drawEllipse(centre, _RING_RADIUS, _RING_RADIUS)


def draw_loop(painter: QPainter, loop: Sequence[QPointF]) -> None:
    """A lasso while it is drawn."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen(POINTER, 1.5, dashed=True))
    painter.drawPolygon(QPolygonF(loop))


def draw_caliper(painter: QPainter, viewport: Viewport, caliper: Caliper) -> None:
    """On each slice that it crosses, with its length in 3-D. An end on another slice is a ring."""
    section, ends_mm = viewport.section, (caliper.start_mm, caliper.end_mm)
    depths = section.grid.to_index(ends_mm)[:, 0]
    if not depths.min() - 0.5 <= section.index <= depths.max() + 0.5:
        return
    start, end = map(viewport.to_screen, ends_mm)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for colour, width in (("black", 3.5), (POINTER, 1.5)):
        painter.setPen(pen(colour, width))
        painter.drawLine(QLineF(start, end))
        for at, point_mm in zip((start, end), ends_mm, strict=True):
            if viewport.holds(point_mm):
                painter.drawLines(
                    [QLineF(at - way, at + way) for way in (QPointF(4, 0), QPointF(0, 4))]
                )
            else:
                painter.drawEllipse(at, 3.5, 3.5)
    right = max(start, end, key=lambda point: point.x())
    label = QRectF(right.x() + 9, right.y() - 8, 200, 16)
    draw_text(painter, label, f"{caliper.length_mm:.1f} mm", POINTER, shadow=True)


def draw_spot(painter: QPainter, viewport: Viewport, point_mm: Point) -> None:
    """A small cross, where the most suspicious curve was taken."""
    if viewport.holds(point_mm):
        at = viewport.to_screen(point_mm)
        painter.setPen(pen(POINTER))
        painter.drawLines([QLineF(at - way, at + way) for way in (QPointF(3, 3), QPointF(3, -3))])


def draw_nipple(painter: QPainter, viewport: Viewport, point_mm: Point) -> None:
    section = viewport.section
    apart_mm = abs(section.grid.to_index(point_mm)[0] - section.index) * section.grid.spacing_mm[0]
    if apart_mm <= _NIPPLE_WITHIN_MM or viewport.holds(point_mm):
        at = viewport.to_screen(point_mm)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(ACCENT, 1.5, dashed=not viewport.holds(point_mm)))
        painter.drawEllipse(at, 5, 5)
        label = QRectF(at.x() + 8, at.y() - 16, 60, 14)
        draw_text(painter, label, "Nipple", ACCENT, size=11, shadow=True)
