"""One or two fingerprints as a figure for a paper."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from kinemap.drawing.lattice.fingerprint_picture import (
    PAPER_TINTS,
    draw_fingerprint,
    draw_key,
    summary,
)
from kinemap.drawing.lattice.tiles import case_tiles
from kinemap.drawing.primitives.canvas import Align, draw_text
from kinemap.drawing.primitives.figure import Figure, ensure_fonts
from kinemap.drawing.primitives.ink import PAPER
from kinemap.drawing.primitives.legend import draw_legend, legend_height
from kinemap.drawing.report.lesion_summary import (
    SHARES_HEIGHT,
    draw_shares,
    motion_text,
    volume_text,
)
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.fingerprint import fingerprint_of
from kinemap.imaging.case.measuring import measured
from kinemap.imaging.lesions.lesion import Lesion

_PANEL, _MARGIN, _TITLES, _KEY, _LINE = 420, 24, 60, 44, 16


def fingerprint_figure(case: Case, lesions: Sequence[Lesion]) -> Figure:
    """Discs are on one scale. Titles are places and volumes: a typed name may be a patient's."""
    ensure_fonts()
    tiles, legend = case_tiles(case), case.colouring.legend
    prints = [fingerprint_of(case, lesion) for lesion in lesions]
    largest = max(float(each.shares.max()) for each in prints)
    width = max(len(prints) * (_PANEL + _MARGIN) + _MARGIN, 520)
    words = [f"Each disc is a tile of the lattice, with its enhancement {tiles.across}."]
    if len(prints) > 1:
        words[0] += f" The two fingerprints are {prints[0].likeness(prints[1]):.0%} alike."
    words.append(f"{motion_text(case.exam)}." + " The exam is synthetic." * case.exam.synthetic)
    key_top = _TITLES + _PANEL + SHARES_HEIGHT + 6
    legend_top = key_top + _KEY + _LINE * len(words) + 8

    def draw(painter: QPainter, rect: QRectF) -> None:
        inner = rect.adjusted(_MARGIN, 0, -_MARGIN, 0)
        panel = QRectF(inner.left(), _TITLES, inner.width() / len(prints), _PANEL)
        for lesion, each, tint in zip(lesions, prints, PAPER_TINTS, strict=False):
            found = measured(case, lesion)
            title = f"{found.location.words}, {volume_text(found.volume_cc)}"
            line = QRectF(panel.left(), 16, panel.width(), 22)
            draw_text(painter, line, title, tint, Align.AlignCenter, 16, bold=True)
            draw_text(
                painter, line.translated(0, 21), summary(each), PAPER.muted, Align.AlignCenter
            )
            draw_fingerprint(painter, panel, tiles, each, PAPER, tint, largest)
            bar = QRectF(panel.center().x() - 165, panel.bottom(), 330, SHARES_HEIGHT)
            draw_shares(painter, bar, found, case.colour_settings, PAPER)
            panel.translate(panel.width(), 0)
        line = QRectF(inner.left(), key_top, inner.width(), _KEY)
        draw_key(painter, line, panel, tiles, largest, PAPER)
        for text in words:
            line = QRectF(inner.left(), line.bottom(), inner.width(), _LINE)
            draw_text(painter, line, text, PAPER.muted, size=11)
        draw_legend(painter, inner.adjusted(0, legend_top, 0, 0), legend, PAPER)

    return Figure(width, legend_top + 16 + round(legend_height(legend, width - 2 * _MARGIN)), draw)
