"""Arrows on a slice for how far its tissue had moved."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from kinemap.arrays import Doubles, Mask
from kinemap.drawing.primitives.canvas import draw_text, faded, pen, text_width
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.registration.displacement import Displacement, to_patient

ARROW = "#ffb454"
_APART = 26
"""On the screen."""
_GAINS = (1, 2, 3, 5, 10, 20)


def draw_displacement(
    painter: QPainter, viewport: Viewport, field: Displacement | None, tissue: Mask
) -> None:
    """From each place to where it lay in this phase; a ring is as wide as it left the slice."""
    if field is None:
        _caption(painter, viewport, ["This phase was not moved"])
        return
    places, moved_mm = _samples(viewport, field, tissue)
    if not len(places):
        return
    typical = np.percentile(np.linalg.norm(moved_mm, axis=1), 90) * viewport.per_mm
    gain = max((gain for gain in _GAINS if gain * typical <= _APART), default=1)
    through, down, across = moved_mm.T * (gain * viewport.per_mm)
    tails = places[:, 0] + 1j * places[:, 1]
    shafts = across + 1j * down
    tips = tails + shafts
    barb = -shafts * np.minimum(0.5, 4.5 / (np.abs(shafts) + 1e-6))
    ends = np.concatenate([tails, tips + barb * np.exp(0.5j), tips + barb * np.exp(-0.5j)])
    lines = [
        QLineF(a.real, a.imag, b.real, b.imag) for a, b in zip(np.tile(tips, 3), ends, strict=True)
    ]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen(faded(ARROW, 0.45)))
    for tail, width in zip(tails, np.minimum(np.abs(through), _APART), strict=True):
        painter.drawEllipse(QPointF(tail.real, tail.imag), width / 2, width / 2)
    painter.setPen(pen(ARROW))
    painter.drawLines(lines)
    median_mm = np.median(np.linalg.norm(moved_mm, axis=1))
    _caption(
        painter,
        viewport,
        [
            f"Moved about {viewport.section.grid.length_text(median_mm, 1)}, drawn {gain}×",
            "Arrow: in the slice. Ring: through it",
        ],
    )


def _samples(viewport: Viewport, field: Displacement, tissue: Mask) -> tuple[Doubles, Doubles]:
    """(n, 2) places of tissue on the screen, and their motion in mm (through, down, across)."""
    section, rect = viewport.section, viewport.rect
    x, y = np.mgrid[_APART / 2 : rect.width() : _APART, _APART / 2 : rect.height() : _APART]
    places = np.column_stack([x.ravel() + rect.left(), y.ravel() + rect.top()])
    back = viewport.transform.inverted()[0]
    pixels = (places * (back.m11(), back.m22()) + (back.dx(), back.dy()))[:, ::-1]
    inside = ((pixels >= 0) & (pixels < section.grid.shape[1:])).all(axis=1)
    inside[inside] = section.take(tissue)[tuple(pixels[inside].astype(int).T)]
    points_mm = section.grid.to_mm(np.insert(pixels[inside] - 0.5, 0, section.index, axis=1))
    moved_mm = field.at(section.source.to_index(points_mm) * section.source.spacing_mm)
    turn = np.linalg.solve(to_patient(section.grid), to_patient(section.source))[:3, :3]
    return places[inside], moved_mm @ turn.T


def _caption(painter: QPainter, viewport: Viewport, lines: list[str]) -> None:
    rect, width = viewport.rect, max(map(text_width, lines)) + 8
    for number, text in enumerate(reversed(lines)):
        line = QRectF(rect.left() + 4, rect.bottom() - 62 - 16 * number, width, 16)
        painter.fillRect(line, faded("black", 0.8))
        draw_text(painter, line.translated(4, 0), text, ARROW)
