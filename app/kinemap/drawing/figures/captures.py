"""The overlay and the lattice as pixels for a PACS viewer: dark, and with their legend."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from kinemap.arrays import Bytes
from kinemap.drawing.lattice.lattice_picture import draw_lattice
from kinemap.drawing.lattice.tiles import case_tiles
from kinemap.drawing.primitives.figure import Figure, ensure_fonts, render
from kinemap.drawing.primitives.ink import HIGHLIGHT, SCREEN
from kinemap.drawing.primitives.legend import draw_legend, legend_height
from kinemap.drawing.slices.overlay import SliceStyle, legend_of
from kinemap.drawing.slices.slice_picture import draw_marks, draw_slice
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.imaging.mappings.base import Legend

_SIDE, _MARGIN = 600, 8


def overlay_capture(case: Case, z: int, style: SliceStyle) -> Bytes:
    """(rows, columns, 3) RGB of a slice, with at least one pixel for each voxel."""
    grid = case.exam.grid
    section = SlicePlane.through(grid, grid.point((z, 0, 0)))

    def draw(painter: QPainter, rect: QRectF) -> None:
        viewport = Viewport(section, rect)
        draw_slice(painter, viewport, case.exam, case, style)
        for lesion in case.lesions:
            if lesion.crop[0].start <= z < lesion.crop[0].stop:
                window = (slice(z, z + 1), *(slice(0, size) for size in grid.shape[1:]))
                viewport.draw_outline(painter, lesion.mask_in(window)[0], HIGHLIGHT)
        draw_marks(painter, viewport, case.exam, style)

    legend = legend_of(case, style)
    if case.lesions:
        legend = replace(legend, note=f"{legend.note} Yellow line: a lesion's outline.")
    return _capture(draw, legend, max(1.0, max(grid.shape[1:]) / _SIDE))


def lattice_capture(case: Case) -> Bytes:
    def draw(painter: QPainter, rect: QRectF) -> None:
        inner = rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, 0)
        draw_lattice(painter, inner, case_tiles(case), SCREEN)

    return _capture(draw, case.colouring.legend, 2.0)


def _capture(draw: Callable[[QPainter, QRectF], None], legend: Legend, scale: float) -> Bytes:
    ensure_fonts()
    legend = replace(legend, note=f"{legend.note} Kinemap, for research use only.".strip())
    below = round(legend_height(legend, _SIDE - 2 * _MARGIN)) + 2 * _MARGIN

    def whole(painter: QPainter, rect: QRectF) -> None:
        draw(painter, QRectF(0, 0, _SIDE, _SIDE))
        draw_legend(painter, rect.adjusted(_MARGIN, _SIDE + _MARGIN, -_MARGIN, 0), legend, SCREEN)

    image = render(Figure(_SIDE, _SIDE + below, whole, "black"), scale)
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
    return rows[:, : 3 * image.width()].reshape(image.height(), -1, 3).copy()
