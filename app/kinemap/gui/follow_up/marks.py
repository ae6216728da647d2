"""The chosen lesion at both visits: its outlines, its curves, and each tile's gain or loss."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from kinemap.drawing.canvas import Align, draw_text, faded
from kinemap.drawing.curves import Trace
from kinemap.drawing.lesion_marks import draw_lesion
from kinemap.drawing.theme import SCREEN
from kinemap.drawing.tiles import TileLayout
from kinemap.drawing.viewport import Viewport
from kinemap.gui.state import Subject
from kinemap.gui.window import Window
from kinemap.imaging.follow_up.changes import Change

PRIOR, CURRENT = "#6ff0e0", "#ffb454"
"""A tile's loss has the prior's colour, and its gain the current exam's."""


class Marks:
    def __init__(self, window: Window, chosen: Callable[[], Change | None]) -> None:
        self._window, self._state, self._chosen = window, window.state, chosen
        self._gains = True
        window.layers.slices.append(self._outline)
        window.layers.lattice.append(self._draw_gains)
        window.layers.traces.append(self._traces)

    def show_gains(self, shown: bool) -> None:
        self._gains = shown
        self._window.layers.changed.emit()

    def _outline(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        change = self._chosen()
        if change and change.prior and subject is self._state.prior:
            draw_lesion(painter, viewport, change.prior.lesion, PRIOR)
        elif change and change.current and subject.case is self._state.case:
            draw_lesion(painter, viewport, change.current.lesion, CURRENT)

    def _traces(self) -> list[Trace]:
        if (change := self._chosen()) is None:
            return []
        visits = (("Prior", change.prior, PRIOR), ("Current", change.current, CURRENT))
        return [
            Trace(name, found.uptake.mean.percent, colour, x=np.array(found.times_s) / 60)
            for name, found, colour in visits
            if found
        ]

    def _draw_gains(self, painter: QPainter, layout: TileLayout) -> None:
        change = self._chosen()
        if not (self._gains and change and change.seen) or self._state.growing is not None:
            return
        before, now = change.tiles_cc
        gains_cc = now - before
        largest_cc = float(np.abs(gains_cc).max(initial=0)) or 1.0
        for tile, gain_cc in enumerate(gains_cc.tolist()):
            rect = layout.rect(tile)
            used = bool(before[tile] or now[tile])
            painter.fillRect(rect, faded(SCREEN.background, 0.25 if used else 0.7))
            if not used:
                continue
            colour, height = CURRENT if gain_cc > 0 else PRIOR, max(rect.height() / 9, 2)
            width = rect.width() * abs(gain_cc) / largest_cc
            painter.fillRect(
                QRectF(rect.left(), rect.bottom() - height, width, height), QColor(colour)
            )
            if abs(gain_cc) >= 0.005 and layout.size[0] >= 30:
                text = f"{gain_cc:+.{2 if abs(gain_cc) < 10 else 1}f}".replace("-", "−")
                corner = Align.AlignRight | Align.AlignBottom
                draw_text(
                    painter,
                    rect.adjusted(0, 0, -1, -height),
                    text,
                    "white",
                    corner,
                    10,
                    shadow=True,
                )
