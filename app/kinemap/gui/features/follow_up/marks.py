"""The chosen lesion at both visits: its outlines, its curves, and each tile's gain or loss."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap

from kinemap.drawing.lattice.tiles import TileLayout
from kinemap.drawing.primitives.canvas import Align, draw_text, faded
from kinemap.drawing.primitives.curves import Trace
from kinemap.drawing.primitives.ink import SCREEN
from kinemap.drawing.slices.lesion_marks import draw_lesion
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.follow_up.changes import Change

PRIOR, CURRENT = "#6ff0e0", "#ffb454"
"""A tile's loss has the prior's colour, and its gain the current exam's."""


class FollowUpLayers:
    def __init__(self, session: Session, views: Views, chosen: Callable[[], Change | None]) -> None:
        self._session, self._views = session, views
        self._state, self._chosen = session.state, chosen
        self._gains, self._in_front = True, False
        self._drawn: tuple[object, QPixmap] = (None, QPixmap())
        session.layers.slices.append(self._outline)
        session.layers.lattice.append(self._on_lattice)
        session.layers.traces.append(self._traces)

    def show_gains(self, shown: bool) -> None:
        self._gains = shown
        self._session.layers.changed.emit()

    def follow_dock(self, in_front: bool) -> None:
        """Behind another dock, which has marks of its own, only the prior's outline stays."""
        self._in_front = in_front
        self._session.layers.changed.emit()

    def _outline(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        change = self._chosen()
        if change and change.prior and subject is self._state.prior:
            draw_lesion(painter, viewport, change.prior.lesion, PRIOR)
        elif self._in_front and change and change.current and subject.case is self._state.case:
            draw_lesion(painter, viewport, change.current.lesion, CURRENT)

    def _traces(self) -> list[Trace]:
        if not self._in_front or (change := self._chosen()) is None:
            return []
        visits = (("Prior", change.prior, PRIOR), ("Current", change.current, CURRENT))
        return [
            Trace(name, found.kinetics.mean.percent, colour, x=np.array(found.times_s) / 60)
            for name, found, colour in visits
            if found
        ]

    def _on_lattice(self, painter: QPainter, layout: TileLayout) -> None:
        change, lattice = self._chosen(), self._views.lattice
        if not (self._in_front and self._gains and change and change.seen):
            return
        if painter.device() is not lattice:
            _draw_gains(painter, layout, change)
            return
        # A hundred numbers take a third of a frame to draw.
        ratio = lattice.devicePixelRatioF()
        if self._drawn[0] != (key := (change, lattice.size(), ratio, layout.rect(0))):
            picture = QPixmap(lattice.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill("transparent")
            with QPainter(picture) as own:
                _draw_gains(own, layout, change)
            self._drawn = key, picture
        painter.drawPixmap(0, 0, self._drawn[1])


def _draw_gains(painter: QPainter, layout: TileLayout, change: Change) -> None:
    """A full bar is all that the fullest tile holds, so that noise does not look like a change."""
    before, now = change.tiles_cc
    fullest_cc = float(np.maximum(before, now).max(initial=0))
    corner = Align.AlignRight | Align.AlignBottom
    for tile, gain_cc in enumerate((now - before).tolist()):
        rect = layout.rect(tile)
        used = bool(before[tile] or now[tile])
        painter.fillRect(rect, faded(SCREEN.background, 0.25 if used else 0.7))
        if not used:
            continue
        height, width = max(rect.height() / 9, 2), rect.width() * abs(gain_cc) / fullest_cc
        bar = QRectF(rect.left(), rect.bottom() - height, width, height)
        painter.fillRect(bar, QColor(CURRENT if gain_cc > 0 else PRIOR))
        if abs(gain_cc) >= 0.005 and layout.size[0] >= 30:
            text = f"{gain_cc:+.{2 if abs(gain_cc) < 10 else 1}f}".replace("-", "−")
            above = rect.adjusted(0, 0, -1, -height)
            draw_text(painter, above, text, "white", corner, 10, shadow=True)
