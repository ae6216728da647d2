"""The slices and projections of a report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from kinemap.drawing.lattice import fingerprint_picture as fingerprint
from kinemap.drawing.primitives.canvas import Align, draw_text, pen
from kinemap.drawing.report.pages import WIDTH, Block, beside
from kinemap.drawing.slices.lesion_marks import draw_lesion
from kinemap.drawing.slices.mip_picture import draw_mip, mip_transform
from kinemap.drawing.slices.overlay import SliceStyle, white_level
from kinemap.drawing.slices.slice_picture import draw_corner, draw_marks, draw_sides, draw_slice
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.grid import PLANES, Plane
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.imaging.lesions.crops import innermost_point, mean_signal
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import Measurements
from kinemap.imaging.mip import Columns, Turn

_OUTLINE = fingerprint.SCREEN_TINTS[0]
_OVERVIEW_HEIGHT, _PICTURE_HEIGHT = 310, 180
_PICTURE_SCALE = 0.72
"""Pictures are drawn larger and shrunk, as their lettering is sized for the screen."""
_LEAST_VIEW_MM = 60.0


@dataclass(frozen=True, eq=False)
class PicturedLesion:
    number: int
    lesion: Lesion
    found: Measurements


def overview_pictures(case: Case, projection: Columns, findings: Sequence[PicturedLesion]) -> Block:
    """Two projections at right angles: one of them from in front, as a clock position is read."""
    planes: tuple[Plane, Plane] = (
        "sagittal" if case.exam.grid.plane == "sagittal" else "axial",
        "coronal",
    )
    views = (partial(_draw_projection, projection, plane, findings) for plane in planes)
    return beside(*((WIDTH / 2 - 2, [_picture(_OVERVIEW_HEIGHT, view)]) for view in views), gap=4)


def lesion_pictures(case: Case, projection: Columns, finding: PicturedLesion) -> list[Block]:
    """Above, the whole slice, the subtraction and the projection; below, three planes in colour."""
    exam, lesion = case.exam, finding.lesion
    grid, plane = exam.grid, exam.grid.plane
    centre_mm = innermost_point(lesion, grid)
    view_mm = max(_LEAST_VIEW_MM, 1.5 * finding.found.diameters_mm[0])

    def style(subtraction: bool, colours: bool) -> SliceStyle:
        """With the window opened, if need be, so that the lesion is not burnt out."""
        phase = SliceStyle().phase_in(exam)
        values = mean_signal(exam.signal, slice(phase, phase + 1), lesion.crop)
        if subtraction:
            values -= mean_signal(exam.signal, slice(exam.timing.baseline_frames), lesion.crop)
        top = float(np.percentile(values[lesion.mask], 99)) / white_level(exam, subtraction)
        width = max(1.0, 1.05 * top)
        return SliceStyle(phase, subtraction, width / 2, width, colours, opacity=0.7)

    def draw(plane: Plane, style: SliceStyle, close: bool, painter: QPainter, rect: QRectF) -> None:
        viewport = Viewport(SlicePlane.through(grid, centre_mm, plane), rect)
        if close:
            viewport = Viewport(
                viewport.section, rect, rect.height() / view_mm / viewport.per_mm, centre_mm
            )
        painter.setClipRect(rect)
        draw_slice(painter, viewport, exam, case, style)
        if not style.subtraction:
            draw_lesion(painter, viewport, lesion, _OUTLINE, 1.2 if close else 0.6)
        draw_marks(painter, viewport, exam, style)

    above = [
        partial(draw, plane, style(False, False), False),
        partial(draw, plane, style(True, False), True),
        partial(_draw_projection, projection, plane, [finding]),
    ]
    planes = PLANES if grid.shape[0] > 1 else (plane,)
    below = [partial(draw, each, style(False, True), True) for each in planes]
    return [
        beside(
            *(((WIDTH - 8) / 3, [_picture(_PICTURE_HEIGHT, view), Block(4)]) for view in row), gap=4
        )
        for row in (above, below)
    ]


def _picture(height: float, view: Callable[[QPainter, QRectF], None]) -> Block:
    def draw(painter: QPainter, rect: QRectF) -> None:
        painter.translate(rect.topLeft())
        painter.scale(_PICTURE_SCALE, _PICTURE_SCALE)
        view(painter, QRectF(QPointF(), rect.size() / _PICTURE_SCALE))

    return Block(height, draw)


def _draw_projection(
    projection: Columns,
    plane: Plane,
    findings: Sequence[PicturedLesion],
    painter: QPainter,
    rect: QRectF,
) -> None:
    """The maximum-intensity projection onto a plane, with a numbered ring around each finding."""
    painter.setClipRect(rect)
    centres_mm = [finding.found.location.centre_mm for finding in findings]
    if plane == "axial":
        viewport = Viewport(SlicePlane.through(projection.grid, (0, 0, 0)), rect)
        _draw_from_below(painter, viewport, projection)
        centres, per_mm = list(map(viewport.to_screen, centres_mm)), viewport.per_mm
    else:
        turn = Turn(projection, 90 if plane == "sagittal" else 0)
        draw_mip(painter, rect, turn)
        transform = mip_transform(turn, rect)
        centres = [transform.map(QPointF(*turn.place_of(at)[::-1])) for at in centres_mm]
        per_mm = transform.m11() / turn.pixel_mm[1]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for finding, centre in zip(findings, centres, strict=True):
        radius = per_mm * finding.found.diameters_mm[0] / 2 + 4
        painter.setPen(pen(_OUTLINE, 1.3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(centre, radius, radius)
        if len(findings) == 1:
            break
        # Away from the others, which the number would hide.
        way = sum((centre - other for other in centres), QPointF(0.01, -0.01))
        badge = QRectF(0, 0, 18, 18)
        badge.moveCenter(centre + way * (radius + 9) / math.hypot(way.x(), way.y()))
        painter.setBrush(QColor("black"))
        painter.drawEllipse(badge)
        draw_text(painter, badge, str(finding.number), _OUTLINE, Align.AlignCenter, 12, bold=True)


def _draw_from_below(painter: QPainter, viewport: Viewport, projection: Columns) -> None:
    grid, rect = projection.grid, viewport.rect
    grey = np.zeros(grid.shape[1:], np.uint8)
    grey[*projection.places.T] = projection.values.max(axis=1)
    painter.fillRect(rect, QColor("black"))
    viewport.draw_pixels(painter, grey, smooth=True)
    draw_sides(painter, rect, *grid.side_letters(2), *grid.side_letters(1))
    draw_corner(painter, rect, Align.AlignTop | Align.AlignRight, ["MIP, subtraction"])
