"""A maximum-intensity projection in a rectangle."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QTransform

from kinemap.drawing.primitives.canvas import Align, image_of, saved
from kinemap.drawing.slices.slice_picture import draw_corner, draw_sides
from kinemap.imaging.mip import PALETTE, Columns, Turn

_NEARLY = 0.7
"""The colours go by denoised brightness, which is a little below the grey picture's maximum."""


def mip_transform(turn: Turn, rect: QRectF) -> QTransform:
    """From the picture's (column, row) to the rectangle. The scale is the same at every angle."""
    grid = turn.columns.grid
    height_mm, *in_plane_mm = np.multiply(grid.shape, grid.spacing_mm)
    per_mm = min(rect.width() / max(in_plane_mm), rect.height() / height_mm)
    down, across = np.multiply(turn.pixel_mm, per_mm)
    left = rect.center().x() - across * turn.width / 2
    return QTransform(across, 0, 0, down, left, rect.center().y() - down * grid.shape[0] / 2)


def draw_mip(
    painter: QPainter,
    rect: QRectF,
    turn: Turn,
    marked: Sequence[tuple[Columns, str | QColor]] = (),
    colours: Columns | None = None,
    opacity: float = 1.0,
) -> None:
    """`marked` are masks, from `columns_of`, each with a colour to be laid over the projection.

    `colours`, from `colour_columns`, show where their voxel is about the brightest on its ray.
    """
    grey = turn.picture()
    layers = [grey]
    if colours is not None:
        packed = turn.picture(colours)
        rgba = np.take(np.pad(PALETTE, ((0, 0), (0, 1))), packed & 255, axis=0)
        # Faint voxels get a faint colour, or skin and noise would paint over all else.
        alphas = (255 * opacity * np.clip(np.arange(256) / 128 - 0.4, 0, 1)).astype(np.uint8)
        rgba[..., 3] = alphas[grey] * (packed >> 8 >= _NEARLY * grey)
        # Shaded by the grey picture, so that the colours do not flatten a mass's lobules.
        shade = 90 + (grey.astype(np.uint16) * 166 >> 8)
        rgba[..., :3] = rgba[..., :3] * shade[..., None] >> 8
        layers.append(rgba)
    for columns, name in marked:
        colour = QColor(name)
        table = np.array(
            [(0, 0, 0, 0), (colour.red(), colour.green(), colour.blue(), min(colour.alpha(), 220))],
            np.uint8,
        )
        layers.append(np.take(table, turn.picture(columns), axis=0))
    target = mip_transform(turn, rect).mapRect(QRectF(0, 0, grey.shape[1], grey.shape[0]))
    with saved(painter):
        painter.setClipRect(rect)
        painter.fillRect(rect, QColor("black"))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for layer in layers:
            painter.drawImage(target, image_of(layer))
    if turn.columns.grid.oriented:
        left, right = ("RL", "AP", "LR", "PA")[round(turn.angle_deg / 90) % 4]
        draw_sides(painter, rect, left, right, "S", "I")
    title = [f"MIP, subtraction, {turn.angle_deg % 360:.0f}°"]
    draw_corner(painter, rect, Align.AlignTop | Align.AlignRight, title)
