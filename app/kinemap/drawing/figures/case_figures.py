"""The lattice, a slice, or both, with their legend, as figures. None carries any identity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from kinemap.drawing.lattice.lattice_picture import CAPTION_HEIGHT, draw_lattice, mark_tiles
from kinemap.drawing.lattice.tiles import TileLayout, Tiles
from kinemap.drawing.primitives.canvas import saved
from kinemap.drawing.primitives.figure import Figure, ensure_fonts
from kinemap.drawing.primitives.ink import HIGHLIGHT, PAPER
from kinemap.drawing.primitives.legend import draw_legend, legend_height
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.drawing.slices.slice_picture import draw_marks, draw_slice
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.mappings.base import Legend

_HEIGHT, _MARGIN, _LEAST_WIDTH = 600, 14, 480


@dataclass(frozen=True)
class FigurePanel:
    width: int
    draw: Callable[[QPainter, QRectF], None]


def lattice_panel(
    tiles: Tiles,
    selected: frozenset[int] = frozenset(),
    layers: Sequence[Callable[[QPainter, TileLayout], None]] = (),
) -> FigurePanel:
    def draw(painter: QPainter, rect: QRectF) -> None:
        layout = draw_lattice(painter, rect, tiles, PAPER)
        for layer in layers:
            with saved(painter):
                layer(painter, layout)
        mark_tiles(painter, layout, selected, HIGHLIGHT)

    across, down = np.ptp(tiles.map.positions, axis=0) + 1
    return FigurePanel(
        int(np.clip(1.1 * (_HEIGHT - CAPTION_HEIGHT) * across / down, 420, 1200)), draw
    )


def slice_panel(
    case: Case,
    viewport: Viewport,
    style: SliceStyle,
    selection: Selection | None = None,
    draw_over: Callable[[QPainter, Viewport], None] | None = None,
) -> FigurePanel:
    """The viewport gives the slice, zoom and centre; its rectangle is replaced."""

    def draw(painter: QPainter, rect: QRectF) -> None:
        fitted = replace(viewport, rect=rect)
        draw_slice(painter, fitted, case.exam, case, style, selection)
        if draw_over is not None:
            draw_over(painter, fitted)
        draw_marks(painter, fitted, case.exam, style)

    _, height_mm, width_mm = np.multiply(
        viewport.section.grid.shape, viewport.section.grid.spacing_mm
    )
    return FigurePanel(int(np.clip(_HEIGHT * width_mm / height_mm, 420, 1000)), draw)


def figure_of(panels: Sequence[FigurePanel], legend: Legend, case: Case) -> Figure:
    """Panels side by side, over the legend."""
    ensure_fonts()
    flags = ["Synthetic data."] * case.exam.synthetic
    flags += ["Phases rescaled."] * bool(case.exam.gains)
    flags += ["Motion corrected." if case.exam.motion_corrected else "Not motion corrected."]
    legend = replace(legend, note=" ".join([legend.note, *flags]).strip())
    width = max(sum(panel.width + _MARGIN for panel in panels) - _MARGIN, _LEAST_WIDTH)
    height = _HEIGHT + 3 * _MARGIN + round(legend_height(legend, width))

    def draw(painter: QPainter, rect: QRectF) -> None:
        left = float(_MARGIN)
        for panel in panels:
            panel_width = width if len(panels) == 1 else panel.width
            panel.draw(painter, QRectF(left, _MARGIN, panel_width, _HEIGHT))
            left += panel_width + _MARGIN
        draw_legend(
            painter, rect.adjusted(_MARGIN, _HEIGHT + 2 * _MARGIN, -_MARGIN, 0), legend, PAPER
        )

    return Figure(width + 2 * _MARGIN, height, draw)
