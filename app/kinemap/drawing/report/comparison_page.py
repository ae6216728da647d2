"""The page on which a lesion's visits stand side by side, over its table of change."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from kinemap.drawing.lattice.fingerprint_picture import SCREEN_TINTS
from kinemap.drawing.primitives.canvas import Align, draw_text
from kinemap.drawing.primitives.ink import PAPER
from kinemap.drawing.report.pages import WIDTH, Block, beside, entries, heading, paragraph, table
from kinemap.drawing.report.pictures import View, row_of, slice_view, view_for
from kinemap.drawing.report.trends import draw_trends
from kinemap.drawing.slices.lesion_marks import draw_lesion
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.follow_up.changes import Change
from kinemap.imaging.follow_up.figures import figures, recist, rule_of, why_both
from kinemap.imaging.follow_up.series import VisitSeries
from kinemap.imaging.reporting.record import ComparedLesion, Comparison

_NAME_WIDTH = 270


def comparison_page(comparison: Comparison, compared: ComparedLesion) -> list[Block]:
    series, change, count = comparison.series, compared.change, len(comparison.visits)
    width = (WIDTH - 4 * (count - 1)) / count
    titles = ((width, paragraph(each, width, 11, bold=True)) for each in comparison.visits)
    views = [_view(series, change, number) for number in range(count)]
    rows = [[f"{each.label}, {each.unit}", *each.texts] for each in figures(change)]
    widths = _NAME_WIDTH, *[(WIDTH - _NAME_WIDTH) / (count + 1)] * (count + 1)
    remarks = [
        ("RECIST 1.1", recist(change).capitalize()),
        ("Outlines", change.note),
        ("Common times", why_both(change)),
        ("Habitats", _habitat_key(series, change)),
        ("Cautions", " ".join(series.cautions)),
        ("Rules", rule_of(change)),
    ]
    return [
        *paragraph(f"{compared.label}: change", WIDTH, 18, bold=True),
        Block(6),
        beside(*titles, gap=4),
        row_of(views, count, min(width, 240)),
        Block(6),
        *table([["", *series.names, "Change"], *rows], widths),
        Block(6),
        Block(150, partial(draw_trends, series=series, change=change, ink=PAPER)),
        heading("How it was compared"),
        *entries([each for each in remarks if each[1]], size=10),
    ]


def _habitat_key(series: VisitSeries, change: Change) -> str:
    used = np.flatnonzero(series.habitats_percent(change).max(axis=0, initial=0) >= 5)
    return "; ".join(f"{n + 1}: {series.visits[-1].case.habitats.names[n]}" for n in used.tolist())


def _view(series: VisitSeries, change: Change, number: int) -> View:
    """The subtraction through the lesion, or through its site, at one scale for all visits."""
    visit, found = series.visits[number], change.visits[number]
    known = [(own, at) for own, at in zip(series.visits, change.visits, strict=True) if at]
    if not known or not change.seen_at[number]:
        return _not_seen
    other, there = known[0]
    x, y, z = visit.from_current(other.to_current(np.array([there.centre_mm])))[0].tolist()
    view_mm = view_for(max(at.reported.diameters_mm[0] for _, at in known))

    def outline(painter: QPainter, viewport: Viewport) -> None:
        if found:
            draw_lesion(painter, viewport, found.lesion, SCREEN_TINTS[0], 1.1)

    style, plane = (
        SliceStyle(subtraction=True, show_colours=False),
        series.visits[-1].case.exam.grid.plane,
    )
    return slice_view(
        visit.case, found.centre_mm if found else (x, y, z), plane, view_mm, style, outline
    )


def _not_seen(painter: QPainter, rect: QRectF) -> None:
    draw_text(painter, rect, "Its place is not known", PAPER.muted, Align.AlignCenter, 14)
