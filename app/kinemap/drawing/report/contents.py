"""What a report's pages hold: an overview with the lattice and the rules, then each lesion."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF

from kinemap.drawing.lattice import fingerprint_picture as fingerprint
from kinemap.drawing.lattice.lattice_picture import draw_lattice
from kinemap.drawing.lattice.tiles import case_tiles
from kinemap.drawing.primitives.curves import draw_curves
from kinemap.drawing.primitives.ink import PAPER
from kinemap.drawing.primitives.legend import draw_legend, legend_height
from kinemap.drawing.report import lesion_summary
from kinemap.drawing.report.pages import WIDTH, Block, beside, entries, heading, line, wrapped
from kinemap.drawing.report.pictures import PicturedLesion, lesion_pictures, overview_pictures
from kinemap.drawing.slices.overlay import SliceStyle, legend_of
from kinemap.imaging.anatomy.composition import composition_rows
from kinemap.imaging.case.case import Case
from kinemap.imaging.lesions import birads
from kinemap.imaging.lesions.fingerprint import fingerprint_of
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.mappings.base import Legend
from kinemap.imaging.mip import Columns

_TINT = fingerprint.PAPER_TINTS[0]
_HALF = (WIDTH - 24) / 2
_FINGERPRINT_HEIGHT = 280
_CAUTION = "#9a5b00"


def overview(
    case: Case,
    projection: Columns,
    findings: Sequence[PicturedLesion],
    caveat: str,
    cautions: Sequence[str],
    methods: Sequence[tuple[str, str]],
) -> list[Block]:
    blocks = [line("Kinemap report", 22, bold=True)]
    blocks += [line(part, colour=PAPER.muted) for part in wrapped(caveat, WIDTH, 11)]
    blocks += [
        line(part, colour=_CAUTION) for text in cautions for part in wrapped(text, WIDTH, 11)
    ]
    blocks += [Block(8), overview_pictures(case, projection, findings)]
    if breasts := composition_rows(case.measure_breasts(), case.breast_classes):
        blocks += [Block(8), *entries(breasts)]
    if findings:
        titles = ("", "Name", "Location", "Diameters", "Volume", "Mean curve", "BI-RADS")
        blocks += [Block(10), _table_row(titles, PAPER.muted)]
        blocks += [_table_row(_brief(finding), PAPER.text) for finding in findings]
    if case.training is not None:
        lattice = Block(320, partial(draw_lattice, tiles=case_tiles(case), ink=PAPER))
        legend = _legend(case.colouring.legend, WIDTH - 480)
        pair = beside((460, [lattice]), (WIDTH - 480, [legend]), gap=20)
        blocks.append(beside((WIDTH, [heading("The exam's curve types"), pair]), gap=0))
    return [*blocks, heading("How this was made"), *entries(methods, size=10)]


def lesion_page(
    case: Case, projection: Columns, finding: PicturedLesion, candidate: bool
) -> list[Block]:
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
        Block(150, partial(draw_curves, timing=exam.timing, traces=traces, ink=PAPER)),
    ]
    reading = birads.entered(lesion.reading)
    rows = [("BI-RADS", "; ".join(f"{label}: {text}" for label, text in reading))] * bool(reading)
    rows += [("Note", lesion.note)] * bool(lesion.note)
    rules = [("Outline", lesion.origin_text), ("Kinetics", found.kinetics.rule)]
    rules += [("FTV", found.ftv.rule)] if found.ftv else []
    return [
        beside(
            (WIDTH - 76, [*title, line(subtitle, 12, PAPER.muted)]), (76, [Block(48, clock)]), gap=0
        ),
        Block(6),
        *lesion_pictures(case, projection, finding),
        _legend(legend_of(case, SliceStyle()), WIDTH),
        beside((_HALF, left), (_HALF, _fingerprint(case, lesion)), gap=24),
        *([heading("The reader's entries"), *entries(rows)] if rows else []),
        Block(8),
        beside((WIDTH, entries([rule for rule in rules if rule[1]], size=9)), gap=0),
    ]


def _brief(finding: PicturedLesion) -> list[str]:
    found = finding.found
    return [
        str(finding.number),
        finding.lesion.name,
        found.location.words,
        lesion_summary.size_text(found),
        lesion_summary.volume_text(found.volume_cc),
        found.kinetics.mean.words,
        finding.lesion.reading.category[:1],
    ]


def _table_row(cells: Sequence[str], colour: str) -> Block:
    columns = [
        (width, [*(line(part, colour=colour) for part in wrapped(cell, width, 11)), Block(2)])
        for width, cell in zip((20, 135, 110, 120, 62, 200, 56), cells, strict=True)
    ]
    return beside(*columns, gap=6)


def _legend(legend: Legend, width: float) -> Block:
    return Block(legend_height(legend, width), partial(draw_legend, legend=legend, ink=PAPER))


def _fingerprint(case: Case, lesion: Lesion) -> list[Block]:
    if case.training is None:
        return []
    own = fingerprint_of(case, lesion)
    tiles, panel = case_tiles(case), QRectF(0, 0, _HALF, _FINGERPRINT_HEIGHT)
    picture = partial(
        fingerprint.draw_fingerprint, tiles=tiles, fingerprint=own, ink=PAPER, tint=_TINT
    )
    key = partial(
        fingerprint.draw_key, panel=panel, tiles=tiles, largest_share=own.shares.max(), ink=PAPER
    )
    return [
        heading("Fingerprint"),
        Block(_FINGERPRINT_HEIGHT, picture),
        Block(28, key),
        line(fingerprint.summary(own), 10, PAPER.muted),
    ]
