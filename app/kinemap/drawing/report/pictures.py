"""The slices and projections of a report."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from kinemap.drawing.lattice import fingerprint_picture as fingerprint
from kinemap.drawing.primitives.canvas import Align, draw_text, pen, saved
from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.drawing.report.pages import WIDTH, Block, beside
from kinemap.drawing.slices.lesion_marks import draw_caliper, draw_lesion
from kinemap.drawing.slices.marks import draw_mark
from kinemap.drawing.slices.mip_picture import draw_mip, mip_transform
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.drawing.slices.slice_picture import breast_words, draw_marks, draw_slice
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.framing import Framing
from kinemap.imaging.geometry.grid import PLANES, Plane, Point
from kinemap.imaging.geometry.shapes import Mark
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.imaging.lesions.crops import innermost_point
from kinemap.imaging.mip import Columns, FromBelow, Turn
from kinemap.imaging.reporting.record import ReportedFinding

View = Callable[[QPainter, QRectF], None]

_OUTLINE = fingerprint.SCREEN_TINTS[0]
_PICTURE_HEIGHT = 180
_PICTURE_SCALE = 0.72
"""Pictures are drawn larger and shrunk, as their lettering is sized for the screen."""
_LEAST_VIEW_MM = 60.0


def overview_pictures(
    case: Case, projection: Columns, findings: Sequence[ReportedFinding], height: float
) -> Block:
    """Two projections at right angles: one of them from in front, as a clock position is read."""
    planes: tuple[Plane, Plane] = (
        "sagittal" if case.exam.grid.plane == "sagittal" else "axial",
        "coronal",
    )
    views = (partial(_draw_projection, case, projection, plane, findings) for plane in planes)
    return beside(*((WIDTH / 2 - 2, [picture(height, view)]) for view in views), gap=4)


def lesion_pictures(case: Case, projection: Columns, finding: ReportedFinding) -> list[Block]:
    """Above, the whole slice, the subtraction and the projection; below, three planes in colour."""
    lesion, grid = finding.lesion, case.exam.grid
    view = partial(slice_view, case, innermost_point(lesion, grid))
    view_mm = view_for(finding.found.diameters_mm[0])

    def outline(painter: QPainter, viewport: Viewport) -> None:
        draw_lesion(painter, viewport, lesion, _OUTLINE, 1.1)

    def longest(painter: QPainter, viewport: Viewport) -> None:
        draw_caliper(painter, viewport, finding.found.calipers["diameter"])

    above: list[View] = [
        view(grid.plane, None, SliceStyle(show_colours=False), outline),
        view(grid.plane, view_mm, SliceStyle(subtraction=True, show_colours=False), longest),
        partial(_draw_projection, case, projection, grid.plane, [finding]),
    ]
    planes = PLANES if grid.shape[0] > 1 else (grid.plane,)
    below = [view(each, view_mm, SliceStyle(opacity=0.7), outline) for each in planes]
    return [row_of(above, 3, _PICTURE_HEIGHT), row_of(below, 3, _PICTURE_HEIGHT)]


def ruler_picture(case: Case, ruler: Mark, label: str) -> View:
    """The slice that a ruler was drawn on."""
    x, y, z = np.mean([ruler.start_mm, ruler.end_mm], axis=0).tolist()
    over = partial(draw_mark, mark=ruler, colour=HIGHLIGHT, label=label)
    style = SliceStyle(show_colours=False)
    return slice_view(case, (x, y, z), ruler.plane, view_for(ruler.length_mm), style, over)


def view_for(length_mm: float) -> float:
    """The height of a picture that shows a length with its surroundings."""
    return max(_LEAST_VIEW_MM, 1.5 * length_mm)


def slice_view(
    case: Case,
    centre_mm: Point,
    plane: Plane,
    view_mm: float | None,
    style: SliceStyle,
    over: Callable[[QPainter, Viewport], object],
) -> View:
    """A slice through a point, `view_mm` high or else whole, with something drawn `over` it."""

    def draw(painter: QPainter, rect: QRectF) -> None:
        viewport = Viewport(SlicePlane.through(case.exam.grid, centre_mm, plane), rect)
        if view_mm is not None:
            zoom = rect.height() / view_mm / viewport.per_mm
            viewport = Viewport(viewport.section, rect, zoom, centre_mm)
        painter.setClipRect(rect)
        draw_slice(painter, viewport, case.exam, case, style)
        with saved(painter):
            over(painter, viewport)
        draw_marks(
            painter, viewport, case.exam, style, side=breast_words(viewport, case.preprocessing)
        )

    return draw


def row_of(views: Sequence[View], across: int, height: float) -> Block:
    width = (WIDTH - 4 * (across - 1)) / across
    return beside(*((width, [picture(height, view), Block(4)]) for view in views), gap=4)


def picture(height: float, view: View) -> Block:
    def draw(painter: QPainter, rect: QRectF) -> None:
        painter.translate(rect.topLeft())
        painter.scale(_PICTURE_SCALE, _PICTURE_SCALE)
        view(painter, QRectF(QPointF(), rect.size() / _PICTURE_SCALE))

    return Block(height, draw)


def _draw_projection(
    case: Case,
    projection: Columns,
    plane: Plane,
    findings: Sequence[ReportedFinding],
    painter: QPainter,
    rect: QRectF,
) -> None:
    """The maximum-intensity projection onto a plane, with a numbered ring around each finding."""
    painter.setClipRect(rect)
    turn = (
        FromBelow(projection) if plane == "axial" else Turn(projection, 90 * (plane == "sagittal"))
    )
    centres_mm = [finding.found.location.centre_mm for finding in findings]
    framing = None
    if (shown := case.preprocessing.presentation) is not None:
        corners = shown.framing.centre_mm + np.outer((-0.5, 0.5), shown.framing.size_mm)
        hulls = [each.found.surface.hull_mm + way for each in findings for way in (-10, 10)]
        framing = Framing.around(np.concatenate([corners, *hulls]))
    draw_mip(painter, rect, turn, framing=framing)
    transform = mip_transform(turn, rect, framing)
    centres = [transform.map(QPointF(*turn.places_of(at)[::-1])) for at in centres_mm]
    per_mm = transform.m11() / turn.pixel_mm[1]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for finding, centre in zip(findings, centres, strict=True):
        radius = per_mm * finding.found.diameters_mm[0] / 2 + 4
        painter.setPen(pen(_OUTLINE, 1.3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(centre, radius, radius)
        # Away from the others, which the number would hide.
        way = sum((centre - other for other in centres), QPointF(0.01, -0.01))
        badge = QRectF(0, 0, 18, 18)
        badge.moveCenter(centre + way * (radius + 9) / math.hypot(way.x(), way.y()))
        painter.setBrush(QColor("black"))
        painter.drawEllipse(badge)
        draw_text(painter, badge, str(finding.number), _OUTLINE, Align.AlignCenter, 12, bold=True)
