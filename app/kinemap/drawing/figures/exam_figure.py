"""An exam at a glance, before any analysis."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from kinemap.drawing.primitives.figure import Figure
from kinemap.drawing.primitives.ink import SCREEN
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.drawing.slices.slice_picture import draw_marks, draw_slice
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.slice_plane import SlicePlane

_SIDE = 320


def exam_figure(exam: Exam) -> Figure:
    """The middle slice before contrast, early, and as their subtraction."""
    section = SlicePlane.through(exam.grid, exam.grid.point(np.array(exam.grid.shape) // 2))
    styles = SliceStyle(phase=0), SliceStyle(), SliceStyle(subtraction=True)

    def draw(painter: QPainter, _: QRectF) -> None:
        for at, style in enumerate(styles):
            viewport = Viewport(section, QRectF(at * _SIDE, 0, _SIDE - 2, _SIDE))
            draw_slice(painter, viewport, exam, None, style)
            draw_marks(painter, viewport, exam, style)

    return Figure(len(styles) * _SIDE, _SIDE, draw, SCREEN.background)
