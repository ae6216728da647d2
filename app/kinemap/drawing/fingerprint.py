"""A lesion's fingerprint: discs on the tiles that it uses, within ridges of their density."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from kinemap.arrays import Array, Doubles
from kinemap.drawing.canvas import Align, draw_text, faded, image_of, pen, polygon_of, saved
from kinemap.drawing.figure import Figure, ensure_fonts
from kinemap.drawing.legend import draw_legend, legend_height
from kinemap.drawing.theme import PAPER, SCREEN, Ink
from kinemap.drawing.tiles import TileLayout, Tiles, case_tiles
from kinemap.imaging.case import Case
from kinemap.imaging.lesions.fingerprint import Fingerprint

SCREEN_TINTS = ("#ff8ae2", "#6ff0e0")
PAPER_TINTS = ("#a8307f", "#0b7f86")
"""Of a lesion and of the one it is compared with: hues that no kinetic class has."""
EXPLANATION = "A disc's area is the share of the lesion's voxels with that curve."

_RIDGES = 14
_LOWEST = 0.16
_WASH = 0.4
_SAMPLES = 140
_UNCOLOURED_DISC = (138, 146, 158)
_PANEL, _MARGIN = 400, 24


def fingerprint_figure(case: Case, prints: Sequence[Fingerprint], ink: Ink = PAPER) -> Figure:
    """One lesion, or two side by side with discs on one scale."""
    ensure_fonts()
    tiles, legend = case_tiles(case), case.colouring.legend
    tints = PAPER_TINTS if ink is PAPER else SCREEN_TINTS
    width = max(len(prints) * (_PANEL + _MARGIN) + _MARGIN, 500)
    top = 64 + _PANEL
    largest = max(float(each.shares.max()) for each in prints)
    axes = f"Curves show enhancement {tiles.across}, all on one scale relative to their discs."
    overlap = f"The two overlap by {prints[0].overlap(prints[-1]):.0%}. " * (len(prints) > 1)

    def draw(painter: QPainter, rect: QRectF) -> None:
        inner = rect.adjusted(_MARGIN, 0, -_MARGIN, 0)
        each_width = inner.width() / len(prints)
        for place, (each, tint) in enumerate(zip(prints, tints, strict=False)):
            line = QRectF(inner.left() + place * each_width, 16, each_width, 22)
            draw_text(painter, line, each.name, tint, Align.AlignCenter, 16, bold=True)
            draw_text(painter, line.translated(0, 21), summary(each), ink.muted, Align.AlignCenter)
            panel = QRectF(line.left(), 60, each_width, _PANEL)
            draw_fingerprint(painter, panel, tiles, each, ink, tint, largest)
        for number, text in enumerate((overlap + EXPLANATION, axes)):
            line = QRectF(inner.left(), top + 16 * number, inner.width(), 16)
            draw_text(painter, line, text, ink.muted, size=11)
        draw_legend(painter, inner.adjusted(0, top + 40, 0, 0), legend, ink)

    height = top + 56 + round(legend_height(legend, width - 2 * _MARGIN))
    return Figure(width, height, draw, ink.background)


def summary(fingerprint: Fingerprint) -> str:
    types = f"{fingerprint.curve_types:.0f} of {len(fingerprint.shares)} curve types"
    return f"{fingerprint.voxels:,} voxels, in effect {types}"


def draw_fingerprint(
    painter: QPainter,
    rect: QRectF,
    tiles: Tiles,
    fingerprint: Fingerprint,
    ink: Ink,
    tint: str,
    largest_share: float | None = None,
) -> None:
    """A disc of `largest_share`, by default the fingerprint's own, fills its tile."""
    side = min(rect.width(), rect.height()) * 0.8
    square = QRectF(0, 0, side, side)
    square.moveCenter(rect.center())
    layout, shares = TileLayout(tiles.map, square), fingerprint.shares
    pitch = float(layout.pitch.min())
    radii = 0.52 * pitch * np.sqrt(shares / (largest_share or shares.max() or 1))
    low, high = tiles.y_range
    across = (tiles.x - tiles.x[0]) / (np.ptp(tiles.x) or 1) - 0.5
    up = np.clip((tiles.map.weights - low) / (high - low), 0, 1)
    down = (up.max(axis=1, keepdims=True) + up.min(axis=1, keepdims=True)) / 2 - up
    colours = np.where(tiles.colours[:, 3:] > 0, tiles.colours[:, :3], _UNCOLOURED_DISC)

    def draw_curve(tile: int, size: float) -> None:
        x, y = layout.centres[tile]
        painter.drawPolyline(polygon_of(x + size * across, y + size * down[tile]))

    with saved(painter):
        painter.setClipRect(rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(ink.line, min(pitch / 28, 1.1)))
        for tile in np.flatnonzero(shares == 0).tolist():
            draw_curve(tile, 0.5 * pitch)
        _draw_density(painter, layout, shares, colours, ink, tint)
        for tile in np.argsort(-shares)[: np.count_nonzero(shares)].tolist():
            radius = float(radii[tile])
            painter.setPen(pen(ink.background, min(radius / 4, 1.2)))
            painter.setBrush(QColor(*colours[tile].tolist()))
            painter.drawEllipse(QPointF(*layout.centres[tile]), radius, radius)
            if radius >= 0.22 * pitch:
                painter.setPen(pen("white", max(radius / 10, 0.7)))
                draw_curve(tile, 1.15 * radius)


def draw_on_lattice(painter: QPainter, layout: TileLayout, prints: Sequence[Fingerprint]) -> None:
    """Over a drawn lattice: the less a tile is used the darker it is, and bars give its shares."""
    shares = np.array([each.shares for each in prints])
    largest = float(shares.max()) or 1.0
    for tile, own in enumerate(shares.T.tolist()):
        rect = layout.rect(tile)
        lit = (max(own) / largest) ** 0.4
        painter.fillRect(
            rect.adjusted(-0.5, -0.5, 0.5, 0.5), faded(SCREEN.background, 0.88 * (1 - lit))
        )
        height = max(rect.height() / 11, 2)
        for row, share in enumerate(own):
            top = rect.bottom() - (len(own) - row) * height
            bar = QRectF(rect.left(), top, rect.width() * share / largest, height)
            painter.fillRect(bar, QColor(SCREEN_TINTS[row]))
        if len(own) == 1 and own[0] >= 0.005 and layout.size.min() >= 26:
            label, corner = rect.adjusted(0, 0, -2, -height), Align.AlignRight | Align.AlignBottom
            draw_text(painter, label, f"{own[0]:.0%}", "white", corner, 10, bold=True, shadow=True)


def _draw_density(
    painter: QPainter, layout: TileLayout, shares: Doubles, colours: Array, ink: Ink, tint: str
) -> None:
    """The shares, smoothed over about a tile, as a wash of the tiles' colours and as ridges.

    The ridges are contours at even steps of the density's square root.
    """
    used = np.flatnonzero(shares)
    if not len(used):
        return
    first, last = layout.centres.min(axis=0), layout.centres.max(axis=0)
    sigma = np.maximum(0.6 * layout.pitch, (last - first).max() / 16)
    places = np.linspace(first - 3 * sigma, last + 3 * sigma, _SAMPLES)
    bells = np.exp(-0.5 * ((places - layout.centres[used, None]) / sigma) ** 2)
    weights = np.vstack([colours[used].T, np.ones(len(used))]) * shares[used]
    *channels, density = (bells[..., 1].T * weights[:, None]) @ bells[..., 0]
    heights = np.sqrt(density / density.max())
    wash = [channel / np.maximum(density, 1e-300) for channel in channels]
    opacity = 255 * _WASH * np.clip(heights - _LOWEST, 0, 1)
    step = places[1] - places[0]
    whole = QRectF(QPointF(*(places[0] - step / 2)), QPointF(*(places[-1] + step / 2)))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(whole, image_of(np.dstack([*wash, opacity]).astype(np.uint8)))
    strong, plain = (np.array(QColor(name).getRgbF()) for name in (tint, ink.background))
    for level in np.linspace(_LOWEST, 0.97, _RIDGES):
        # Mixed, not translucent: the ends of the short lines overlap, and would show as dots.
        colour = QColor.fromRgbF(*(plain + (strong - plain) * (0.16 + 0.7 * level)))
        painter.setPen(pen(colour, sigma.min() / 21))
        ends = places[0] + step * contour(heights, level)
        painter.drawLines([QLineF(*four) for four in ends.reshape(-1, 4).tolist()])


def contour(heights: Array, level: float) -> Doubles:
    """(n, 2, 2) the (column, row) ends of the short lines along which heights equal a level."""
    steps = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    rows, columns = np.array(heights.shape) - 1
    corners = np.stack([heights[y : y + rows, x : x + columns] for x, y in steps], axis=-1) - level
    above = corners > 0
    # A square is crossed on two or four of its sides, so consecutive crossings pair up.
    row, column, side = np.nonzero(above != np.roll(above, -1, axis=-1))
    ahead = (side + 1) % 4
    here, there = corners[row, column, side], corners[row, column, ahead]
    on_side = steps[side] + (steps[ahead] - steps[side]) * (here / (here - there))[:, None]
    return np.asarray((np.column_stack([column, row]) + on_side).reshape(-1, 2, 2))
