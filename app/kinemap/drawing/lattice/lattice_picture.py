"""The lattice: each prototype's curve on its colour, painted as one picture."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from kinemap.arrays import Array, Doubles
from kinemap.drawing.lattice.tiles import TileLayout, Tiles
from kinemap.drawing.primitives.canvas import Align, draw_text, faded, pen, polygon_of, saved
from kinemap.drawing.primitives.ink import UNCOLOURED_TILE, Ink

CAPTION_HEIGHT = 18
_INSET = np.array([0.1, 0.12])


def draw_lattice(painter: QPainter, rect: QRectF, tiles: Tiles, ink: Ink) -> TileLayout:
    """Tiles, and under them a line that gives their axes."""
    layout = lattice_layout(rect, tiles)
    with saved(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if tiles.map.kind == "gcs":
            _draw_edges(painter, layout, tiles.map.edges, ink)
        _draw_backgrounds(painter, layout, tiles)
        _draw_curves(painter, layout, tiles)
        if tiles.counts is not None:
            _draw_counts(painter, layout, tiles.counts)
        if tiles.u_matrix:
            _draw_u_matrix(painter, layout, tiles)
    top = float(layout.centres[:, 1].max() + layout.pitch[1] / 2)
    caption = QRectF(rect.left(), top, rect.width(), CAPTION_HEIGHT)
    draw_text(painter, caption, tiles.caption, ink.muted, Align.AlignCenter, size=11)
    return layout


def lattice_layout(rect: QRectF, tiles: Tiles) -> TileLayout:
    return TileLayout(tiles.map, rect.adjusted(0, 0, 0, -CAPTION_HEIGHT))


def mark_tiles(
    painter: QPainter, layout: TileLayout, marked: Iterable[int], colour: str, inset: bool = False
) -> None:
    """A frame around each, edged with black so that it shows on any colour."""
    width = float(np.clip(layout.size.min() / 14, 1.5, 3))
    margin = (width + 1) * inset
    rects = [layout.rect(tile).adjusted(margin, margin, -margin, -margin) for tile in marked]
    with saved(painter):
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for line in (pen("black", width + 2), pen(colour, width)):
            line.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            painter.setPen(line)
            painter.drawRects(rects)


def _draw_edges(painter: QPainter, layout: TileLayout, edges: Array, ink: Ink) -> None:
    """Those that pass behind other tiles are faint, or they would hide which tiles are joined."""
    ends = layout.centres[edges]
    near = np.abs((ends[:, 0] - ends[:, 1]) / layout.pitch).max(axis=1) < 1.3
    for chosen, line in ((~near, pen(faded(ink.muted, 0.25))), (near, pen(ink.muted, 1.5))):
        painter.setPen(line)
        painter.drawLines([QLineF(*pair.ravel()) for pair in ends[chosen]])


def _draw_backgrounds(painter: QPainter, layout: TileLayout, tiles: Tiles) -> None:
    corners = (layout.centres - layout.size / 2).tolist()
    width, height = layout.size.tolist()
    with saved(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for (x, y), (red, green, blue, alpha) in zip(corners, tiles.colours.tolist(), strict=True):
            colour = QColor(red, green, blue) if alpha else QColor(UNCOLOURED_TILE)
            painter.fillRect(QRectF(x, y, width, height), colour)


def _draw_curves(painter: QPainter, layout: TileLayout, tiles: Tiles) -> None:
    inner = layout.size * (1 - 2 * _INSET)
    corners = layout.centres - inner / 2
    low, high = tiles.y_range
    points = int(np.clip(inner[0] / (3 if tiles.bars else 1.5), 6, 96))
    x, values = _thinned(tiles.x, points), _thinned(tiles.map.weights, points)
    share = (np.arange(len(x)) + 0.5) / len(x) if tiles.bars else (x - x[0]) / (np.ptp(x) or 1)
    xs = corners[:, :1] + share * inner[0]

    def heights(values: Array) -> Doubles:
        return np.asarray(corners[:, 1:] + inner[1] * np.clip((high - values) / (high - low), 0, 1))

    zeros = heights(np.zeros(1))
    if inner.min() >= 14:
        painter.setPen(pen(faded("white", 0.22)))
        _draw_each(painter, corners[:, :1] + np.array([0, inner[0]]), zeros)
    if tiles.spread is not None:
        spread = _thinned(tiles.spread, points)
        band = np.hstack([heights(values + spread), heights(values - spread)[:, ::-1]])
        outlines = polygon_of(np.hstack([xs, xs[:, ::-1]]), band)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded("white", 0.3))
        for tile in range(len(xs)):
            painter.drawPolygon(outlines.mid(tile * band.shape[1], band.shape[1]))
    light = (tiles.colours[:, :3] @ (0.3, 0.59, 0.11) > 165) & (tiles.colours[:, 3] > 0)
    ys, clipped = heights(values), values.max(axis=1) > 1.02 * high
    for chosen, colour in ((~light, "white"), (light, "black")):
        if tiles.bars or len(x) == 1:
            bar = pen(colour, max(1.0, 0.65 * inner[0] / len(x)))
            bar.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(bar)
            ends = np.stack(np.broadcast_arrays(zeros[chosen], ys[chosen]), axis=2)
            _draw_each(painter, xs[chosen].reshape(-1, 1), ends.reshape(-1, 2))
        else:
            # Lines of one pixel take Qt's quick path, and suit small tiles.
            painter.setPen(pen(colour, 1.0 if inner.min() < 24 else min(inner.min() / 22, 2.5)))
            _draw_each(painter, xs[chosen], ys[chosen])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        side = float(np.clip(layout.size.min() / 7, 3, 8))
        for left, top in (layout.centres - layout.size / 2 + 2)[chosen & clipped]:
            arrow = side * np.array([[0, 0.5, 1], [0.9, 0, 0.9]])
            painter.drawPolygon(polygon_of(left + arrow[0], top + arrow[1]))


def _draw_each(painter: QPainter, xs: Array, ys: Array) -> None:
    """A line through each row of points."""
    lines, length = np.broadcast_shapes(xs.shape, ys.shape)
    points = polygon_of(xs, ys)
    for line in range(lines):
        painter.drawPolyline(points.mid(line * length, length))


def _thinned(values: Array, most: int) -> Array:
    """Means over runs of the last axis, when it has more points than a tile has room for."""
    count = values.shape[-1]
    if count <= most:
        return values
    bounds = np.linspace(0, count, most + 1).astype(np.intp)
    return np.asarray(np.add.reduceat(values, bounds[:-1], axis=-1) / np.diff(bounds))


def _draw_counts(painter: QPainter, layout: TileLayout, counts: Array) -> None:
    """A bar on a logarithmic scale and, where there is room, the number."""
    shares = np.log1p(counts) / np.log1p(max(counts.max(), 1))
    for tile, (count, share) in enumerate(zip(counts.tolist(), shares.tolist(), strict=True)):
        rect = layout.rect(tile)
        height = max(2.0, rect.height() / 14)
        bar = QRectF(rect.left(), rect.bottom() - height, rect.width() * share, height)
        painter.fillRect(bar, faded("white", 0.8))
        if layout.size.min() >= 30:
            text = f"{count / 1000:.0f}k" if count >= 10_000 else str(count)
            corner = Align.AlignRight | Align.AlignBottom
            label = rect.adjusted(0, 0, -2, -height)
            draw_text(painter, label, text, "white", corner, size=10, shadow=True)


def _draw_u_matrix(painter: QPainter, layout: TileLayout, tiles: Tiles) -> None:
    """A wall between each pair of neighbours, the heavier the more their curves differ."""
    first, second = tiles.map.edges.T
    if not len(first):
        return
    apart = np.linalg.norm(tiles.map.weights[first] - tiles.map.weights[second], axis=1)
    shares = np.minimum(apart / (np.percentile(apart, 97) or 1), 1)
    middles = (layout.centres[first] + layout.centres[second]) / 2
    along = (layout.centres[second] - layout.centres[first]) / layout.pitch
    halves = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1)[:, None] * layout.size * 0.42
    for middle, half, share in zip(middles, halves, shares.tolist(), strict=True):
        painter.setPen(
            pen(faded("#ffb454", 0.1 + 0.9 * share), 0.5 + share * layout.size.min() / 8)
        )
        painter.drawLine(QLineF(*(middle - half), *(middle + half)))
