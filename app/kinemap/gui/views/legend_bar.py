"""The legend under the slices: its keys, and a line of its note. The formula shows on hovering."""

import math
from dataclasses import replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from kinemap.drawing.primitives.canvas import Align, draw_text, text_width
from kinemap.drawing.primitives.ink import SCREEN
from kinemap.drawing.primitives.legend import draw_legend, legend_height
from kinemap.gui.widgets import plain_tip
from kinemap.imaging.mappings.base import Legend


class LegendBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.legend: Legend | None = None

    def set_legend(self, legend: Legend | None) -> None:
        if legend != self.legend:
            self.legend = legend
            self.setToolTip(plain_tip(f"{legend.rule}\n{legend.note}".strip() if legend else ""))
            self._fit()
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.legend is not None:
            with QPainter(self) as painter:
                draw_legend(painter, self._inner(), replace(self.legend, rule="", note=""), SCREEN)
                foot = Align.AlignLeft | Align.AlignBottom
                draw_text(
                    painter,
                    self._inner(),
                    self._sentences(self.legend.note),
                    SCREEN.muted,
                    foot,
                    11,
                )

    def _sentences(self, note: str) -> str:
        """As many whole ones as fit."""
        while ". " in note and text_width(note, 11) > self._inner().width():
            note = note.rpartition(". ")[0] + "."
        return note

    def _inner(self) -> QRectF:
        return QRectF(self.rect()).adjusted(8, 4, -8, -1)

    def _fit(self) -> None:
        if self.legend is not None:
            one_line = replace(self.legend, rule="", note="A")
            self.setFixedHeight(math.ceil(legend_height(one_line, self._inner().width())) + 4)
