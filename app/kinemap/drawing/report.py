"""What a report's pages hold: an overview with the lattice and the rules, then each lesion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from kinemap.drawing import fingerprint, lesion_summary
from kinemap.drawing.canvas import Align, draw_text, pen
from kinemap.drawing.curves import draw_curves
from kinemap.drawing.lattice import draw_lattice
from kinemap.drawing.legend import draw_legend, legend_height
from kinemap.drawing.lesion_marks import draw_lesion
from kinemap.drawing.mip import draw_mip, mip_transform
from kinemap.drawing.overlay import SliceStyle, legend_of, white_level
from kinemap.drawing.report_pages import WIDTH, Block, beside, entries, heading, line, wrapped
from kinemap.drawing.slices import draw_marks, draw_slice
from kinemap.drawing.theme import PAPER
from kinemap.drawing.tiles import case_tiles
from kinemap.drawing.viewport import Viewport
from kinemap.imaging.case import Case
from kinemap.imaging.cut import Cut
from kinemap.imaging.grid import PLANES, Plane
from kinemap.imaging.lesions import birads
from kinemap.imaging.lesions.blocks import innermost_point, mean_signal
from kinemap.imaging.lesions.fingerprint import fingerprint_of
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import Measurements
from kinemap.imaging.mappings.base import Legend
from kinemap.imaging.mip import Columns, Turn

_OUTLINE, _TINT = fingerprint.SCREEN_TINTS[0], fingerprint.PAPER_TINTS[0]
_HALF = (WIDTH - 24) / 2
_PICTURE_HEIGHT = 184
_PICTURE_SCALE = 0.72
"""Pictures are drawn larger and shrunk, as their lettering is sized for the screen."""
_LEAST_VIEW_MM = 60.0


@dataclass(frozen=True, eq=False)
class Finding:
    number: int
    lesion: Lesion
    found: Measurements


def overview(
    case: Case,
    projection: Columns,
    findings: Sequence[Finding],
    caveat: str,
    methods: Sequence[tuple[str, str]],
) -> list[Block]:
    views = [partial(_draw_mip, Turn(projection, angle), findings) for angle in (0, 90)]
    blocks = [line("Kinemap report", 22, bold=True)]
    blocks += [line(part, colour=PAPER.muted) for part in wrapped(caveat, WIDTH, 11)]
    blocks += [Block(8), beside(*((WIDTH / 2 - 2, [_picture(250, view)]) for view in views), gap=4)]
    if findings:
        titles = ("", "Name", "Location", "Diameters", "Volume", "Mean curve", "BI-RADS")
        blocks += [Block(10), _table_row(titles, PAPER.muted)]
        blocks += [_table_row(_brief(finding), PAPER.text) for finding in findings]
    if case.training is not None:
        lattice = Block(340, partial(draw_lattice, tiles=case_tiles(case), ink=PAPER))
        legend = _legend(case.colouring.legend, WIDTH - 480)
        pair = beside((460, [lattice]), (WIDTH - 480, [legend]), gap=20)
        blocks.append(beside((WIDTH, [heading("The exam's curve types"), pair]), gap=0))
    return [*blocks, heading("How this was made"), *entries(methods, size=10)]


def lesion_page(case: Case, projection: Columns, finding: Finding, candidate: bool) -> list[Block]:
    lesion, found, exam = finding.lesion, finding.found, case.exam
    clock = partial(lesion_summary.draw_clock, location=found.location, colour=_TINT, ink=PAPER)
    subtitle = f"{found.location.words}, {lesion_summary.size_text(found)}"
    subtitle += ". Found by the program; not reviewed, and not a diagnosis." * candidate
    title = [line(part, 18, bold=True) for part in wrapped(lesion.name, WIDTH - 76, 18, True)]
    shares = partial(
        lesion_summary.draw_shares, found=found, settings=case.colour_settings, ink=PAPER
    )
    traces = lesion_summary.lesion_traces(found, _TINT)
    left = [
        heading("Measurements"),
        *entries(lesion_summary.facts(found), _HALF),
        heading("Kinetics"),
        Block(lesion_summary.SHARES_HEIGHT + 4, shares),
        Block(160, partial(draw_curves, timing=exam.timing, traces=traces, ink=PAPER)),
    ]
    reading = birads.entered(lesion.reading)
    rows = [("BI-RADS", "; ".join(f"{label}: {text}" for label, text in reading))] * bool(reading)
    rows += [("Note", lesion.note)] * bool(lesion.note)
    rules = [("Outline", lesion.origin), ("Kinetics", found.uptake.rule)]
    rules += [("FTV", found.ftv.rule)] if found.ftv else []
    return [
        beside(
            (WIDTH - 76, [*title, line(subtitle, 12, PAPER.muted)]), (76, [Block(48, clock)]), gap=0
        ),
        Block(6),
        *_pictures(case, projection, finding),
        _legend(legend_of(case, SliceStyle()), WIDTH),
        beside((_HALF, left), (_HALF, _fingerprint(case, lesion)), gap=24),
        Block(6),
        *entries([rule for rule in rules if rule[1]], size=9),
        *([heading("The reader's entries"), *entries(rows)] if rows else []),
    ]


def _brief(finding: Finding) -> list[str]:
    found = finding.found
    return [
        str(finding.number),
        finding.lesion.name,
        found.location.words,
        lesion_summary.size_text(found),
        lesion_summary.volume_text(found.volume_cc),
        found.uptake.mean.words,
        finding.lesion.reading.category[:1],
    ]


def _table_row(cells: Sequence[str], colour: str) -> Block:
    widths = (20, 130, 115, 125, 65, 190, 58)
    columns = zip(widths, ([line(cell, colour=colour), Block(2)] for cell in cells), strict=True)
    return beside(*columns, gap=6)


def _picture(height: float, view: Callable[[QPainter, QRectF], None]) -> Block:
    def draw(painter: QPainter, rect: QRectF) -> None:
        painter.translate(rect.topLeft())
        painter.scale(_PICTURE_SCALE, _PICTURE_SCALE)
        view(painter, QRectF(QPointF(), rect.size() / _PICTURE_SCALE))

    return Block(height, draw)


def _legend(legend: Legend, width: float) -> Block:
    return Block(legend_height(legend, width), partial(draw_legend, legend=legend, ink=PAPER))


def _fingerprint(case: Case, lesion: Lesion) -> list[Block]:
    if case.training is None:
        return []
    own = fingerprint_of(case, lesion)
    picture = partial(
        fingerprint.draw_fingerprint, tiles=case_tiles(case), fingerprint=own, ink=PAPER, tint=_TINT
    )
    words = (fingerprint.summary(own), fingerprint.EXPLANATION)
    return [
        heading("Fingerprint"),
        Block(305, picture),
        *(line(text, 10, PAPER.muted) for text in words),
    ]


def _pictures(case: Case, projection: Columns, finding: Finding) -> list[Block]:
    """Above, the whole slice, the subtraction and the projection; below, three planes in colour."""
    exam, lesion = case.exam, finding.lesion
    grid, plane = exam.grid, exam.grid.plane
    centre_mm = innermost_point(lesion, grid)
    view_mm = max(_LEAST_VIEW_MM, 1.5 * finding.found.diameters.lengths_mm[0])

    def style(subtraction: bool, colours: bool) -> SliceStyle:
        """With the window opened, if need be, so that the lesion is not burnt out."""
        phase = SliceStyle().phase_in(exam)
        values = mean_signal(exam.signal, slice(phase, phase + 1), lesion.window)
        if subtraction:
            values -= mean_signal(exam.signal, slice(exam.timing.baseline_frames), lesion.window)
        top = float(np.percentile(values[lesion.mask], 99)) / white_level(exam, subtraction)
        width = max(1.0, 1.05 * top)
        return SliceStyle(phase, subtraction, width / 2, width, colours, opacity=0.7)

    def draw(plane: Plane, style: SliceStyle, close: bool, painter: QPainter, rect: QRectF) -> None:
        viewport = Viewport(Cut.through(grid, centre_mm, plane), rect)
        if close:
            viewport = Viewport(
                viewport.cut, rect, rect.height() / view_mm / viewport.per_mm, centre_mm
            )
        painter.setClipRect(rect)
        draw_slice(painter, viewport, exam, case, style)
        if not style.subtraction:
            draw_lesion(painter, viewport, lesion, _OUTLINE, 1.3 if close else 0.8)
        draw_marks(painter, viewport, exam, style)

    above = [
        partial(draw, plane, style(False, False), False),
        partial(draw, plane, style(True, False), True),
        partial(_draw_mip, Turn(projection, 90 if plane == "sagittal" else 0), [finding]),
    ]
    planes = PLANES if grid.shape[0] > 1 else (plane,)
    below = [partial(draw, each, style(False, True), True) for each in planes]
    return [
        beside(
            *(((WIDTH - 8) / 3, [_picture(_PICTURE_HEIGHT, view), Block(4)]) for view in row), gap=4
        )
        for row in (above, below)
    ]


def _draw_mip(turn: Turn, findings: Sequence[Finding], painter: QPainter, rect: QRectF) -> None:
    draw_mip(painter, rect, turn)
    transform = mip_transform(turn, rect)
    painter.setClipRect(rect)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for finding in findings:
        row, column = turn.place_of(finding.found.location.centre_mm)
        centre = transform.map(QPointF(column, row))
        per_mm = transform.m11() / turn.pixel_mm[1]
        radius = per_mm * finding.found.diameters.lengths_mm[0] / 2 + 3
        painter.setPen(pen(_OUTLINE, 1.3))
        painter.drawEllipse(centre, radius, radius)
        label = QRectF(centre.x() + 0.75 * radius, centre.y() - 0.75 * radius - 16, 30, 16)
        draw_text(painter, label, str(finding.number), _OUTLINE, Align.AlignLeft, 14, True, True)
