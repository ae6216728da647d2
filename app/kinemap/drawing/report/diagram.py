"""The diagram of the breasts: each from in front as a clock, and from the side with distances."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from kinemap.drawing.primitives.canvas import Align, draw_text, faded, pen, text_width
from kinemap.drawing.primitives.ink import PAPER
from kinemap.imaging.anatomy.landmarks import LEFT, RIGHT
from kinemap.imaging.lesions.measurements import DISTANCES
from kinemap.imaging.reporting.record import ReportedBreast, ReportedFinding, ReportFacts

DIAGRAM_HEIGHT = 178
_FINDING, _TISSUE, _MUSCLE, _LENGTH = "#b3261e", "#f7f1ec", "#b9a9a0", "#14508c"
_LEAST_RADIUS_MM, _USUAL_DEPTH_MM = 60.0, 90.0
_CENTRE = Align.AlignCenter


def draw_diagram(painter: QPainter, rect: QRectF, facts: ReportFacts) -> None:
    """As the patient faces the reader: the right breast is on the left."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    half, breasts = rect.width() / 2, {each.side: each for each in facts.breasts}
    for side, outward in ((RIGHT, -1), (LEFT, 1)):
        own = QRectF(rect.left() + half * (side == LEFT), rect.top(), half, rect.height())
        title = f"{side.upper()} BREAST" + ": not in the images" * (side not in breasts)
        draw_text(
            painter, QRectF(own.left(), own.top(), half, 16), title, PAPER.text, _CENTRE, 11, True
        )
        if (breast := breasts.get(side)) is not None:
            top, height = own.top() + 18, own.height() - 18
            front, profile = (
                QRectF(rect.center().x() + outward * at - width / 2, top, width, height)
                for at, width in ((0.22 * half, 0.42 * half), (0.73 * half, 0.52 * half))
            )
            _draw_front(painter, front, breast, outward, facts.automatic)
            _draw_profile(painter, profile, breast, outward, facts.automatic)


def _draw_front(
    painter: QPainter, rect: QRectF, breast: ReportedBreast, outward: int, automatic: bool
) -> None:
    centre = QPointF(rect.center().x(), rect.center().y() - 7)
    radius = min(rect.width(), rect.height() - 14) / 2 - 11
    painter.setPen(pen(PAPER.muted, 0.9))
    painter.setBrush(QColor(_TISSUE))
    painter.drawEllipse(centre, radius, radius)
    for hour in range(1, 13):
        way = QPointF(math.sin(hour * math.tau / 12), -math.cos(hour * math.tau / 12))
        painter.setPen(pen(PAPER.line, 0.7))
        painter.drawLine(centre + way * radius * (0.92 if hour % 3 else 0), centre + way * radius)
        if not hour % 3:
            _write(painter, centre + way * (radius + 6), str(hour), PAPER.muted, 8)
    painter.setPen(pen(PAPER.muted, 0.9))
    painter.drawEllipse(centre, 3.5, 3.5)
    placed = [(each, box) for each in breast.findings if (box := _box(each, 0)) is not None]
    reach_mm = [math.hypot(b.center().x(), b.center().y()) + _half(b) for _, b in placed]
    scale = 0.95 * radius / max([_LEAST_RADIUS_MM, *reach_mm])
    for each, box in placed:
        _draw_finding(painter, centre + box.center() * scale, box, scale, each, automatic)
    for place, node in enumerate(breast.nodes):
        at = centre + QPointF(outward * (radius + 4 - 15 * place), -radius - 2 + 3 * place)
        _draw_finding(painter, at, QRectF(), scale, node, automatic)
    words = "From in front" + "; axilla above" * bool(breast.nodes)
    if breast.extent is not None:
        words = f"Extent {breast.extent.length_mm:.0f} mm"
    colour = _LENGTH if breast.extent else PAPER.muted
    _write(painter, QPointF(centre.x(), rect.bottom() - 7), words, colour, 10, bool(breast.extent))


def _draw_profile(
    painter: QPainter, rect: QRectF, breast: ReportedBreast, outward: int, automatic: bool
) -> None:
    """A schematic: a finding lies at its true depth, and the outline is not the patient's."""
    depth, half = rect.width() - 30, rect.height() / 2 - 16
    base = QPointF(rect.center().x() - outward * depth / 2, rect.center().y() - 7)

    def skin(share: float, way: float) -> QPointF:
        """At a share of the way from the wall to the nipple; above it if `way` is -1."""
        return base + QPointF(outward * share * depth, way * half * math.sqrt(1 - share**2))

    outline = QPainterPath(skin(0, -1))
    for angle in np.linspace(-math.pi / 2, math.pi / 2, 61).tolist():
        outline.lineTo(skin(math.cos(angle), math.copysign(1, angle)))
    painter.setPen(pen(PAPER.muted, 0.9))
    painter.setBrush(QColor(_TISSUE))
    painter.drawEllipse(nipple := skin(1, 0), 5, 4)
    painter.drawPath(outline)
    wall = QRectF(base.x(), base.y() - half - 6, -outward * 7, 2 * half + 12).normalized()
    painter.fillRect(wall, QColor(_MUSCLE))

    placed = {each: box for each in breast.findings if (box := _box(each, 1)) is not None}
    behind_mm = [
        box.right() + (e.found.length_mm("to_chest_wall") or 0) for e, box in placed.items()
    ]
    scale = depth / max([*behind_mm, 1.0] if behind_mm else [_USUAL_DEPTH_MM])
    drawn = {}
    for each, box in placed.items():
        share = min(max(1 - box.center().x() * scale / depth, 0.06), 0.92)
        own = min(scale, 0.8 * half / max(box.height() / 2, 1))
        room = max((skin(share, 1) - base).y() - max(box.height() * own / 2, 7) - 3, 0)
        down = min(max(box.center().y() * scale, -room), room)
        at = base + QPointF(outward * share * depth, down)
        drawn[each] = at, share, box, own
    lengths = []
    for name, title in zip(DISTANCES, ("nipple", "skin", "muscle"), strict=True):
        if not automatic and (near := breast.nearest(name)) and near[0] in drawn:
            at, share, box, own = drawn[near[0]]
            way = math.copysign(1, at.y() - base.y())
            ends = nipple, skin(share, way), QPointF(base.x(), at.y())
            end = ends[DISTANCES.index(name)]
            painter.setPen(pen(_LENGTH, 1))
            painter.drawLine(QLineF(at, end))
            painter.setPen(pen(_LENGTH, 4))
            painter.drawPoint(end)
            places = (
                nipple + QPointF(-outward * 22, -way * 16),
                end + QPointF(outward * min(22, 40 * (0.9 - share)), way * 12),
                QPointF(
                    base.x() + outward * 46, at.y() - way * max(box.height() * own / 2 + 8, 15)
                ),
            )
            lengths.append((places[DISTANCES.index(name)], f"{title} {near[1]:.0f} mm"))
    for each, (at, _, box, own) in drawn.items():
        _draw_finding(painter, at, box, own, each, automatic)
    for at, words in lengths:
        _write(painter, at, words, _LENGTH, 10, True, backed=True)
    caption = QPointF(rect.center().x(), rect.bottom() - 5)
    _write(painter, caption, "From the side (schematic)", PAPER.muted, 8)


def _box(finding: ReportedFinding, axis: int) -> QRectF | None:
    """Its reach from the nipple in mm: along an axis of LPS across, and toward the feet down."""
    if (nipple_mm := finding.found.location.nipple_mm) is None:
        return None
    points = (finding.found.surface.hull_mm - nipple_mm)[:, [axis, 2]] * (1, -1)
    return QRectF(QPointF(*points.min(axis=0)), QPointF(*points.max(axis=0)))


def _half(box: QRectF) -> float:
    return max(box.width(), box.height()) / 2


def _draw_finding(
    painter: QPainter,
    at: QPointF,
    box: QRectF,
    scale: float,
    finding: ReportedFinding,
    automatic: bool,
) -> None:
    """One that nobody has reviewed is hollow and grey."""
    colour = PAPER.muted if automatic else _FINDING
    painter.setPen(pen(colour, 1, dashed=automatic))
    painter.setBrush(Qt.BrushStyle.NoBrush if automatic else faded(colour, 0.85))
    painter.drawEllipse(at, *(max(side * scale / 2, 6) for side in (box.width(), box.height())))
    _write(painter, at, str(finding.number), PAPER.text if automatic else "white", 9, True)


def _write(
    painter: QPainter,
    at: QPointF,
    text: str,
    colour: str,
    size: int,
    bold: bool = False,
    backed: bool = False,
) -> None:
    box = QRectF(0, 0, text_width(text, size, bold) + 4, size + 3)
    box.moveCenter(at)
    if backed:
        painter.fillRect(box, faded("white", 0.85))
    draw_text(painter, box, text, colour, _CENTRE, size, bold)
