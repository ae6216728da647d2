"""A slice with its overlay and the marks around it."""

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from kinemap.arrays import Mask
from kinemap.drawing.primitives.canvas import Align, draw_text, pen, saved, text_width
from kinemap.drawing.primitives.ink import REGION, SCREEN
from kinemap.drawing.slices.overlay import SliceStyle, grey_pixels, overlay_pixels
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.geometry.grid import Grid

_MARGIN = 8
_SPECKLE_MM = 2.0


def draw_slice(
    painter: QPainter,
    viewport: Viewport,
    exam: Exam,
    case: Case | None,
    style: SliceStyle,
    selection: Selection | None = None,
) -> None:
    """The image alone. With no `case` it is plain grey."""
    section = viewport.section
    with saved(painter):
        painter.setClipRect(viewport.rect)
        painter.fillRect(viewport.rect, QColor("black"))
        grey = grey_pixels(exam, section, style)
        if selection:
            # An enhancing lesion is white, and even the soft highlight must outshine it.
            grey = (grey >> 1) + (grey >> 3)
        viewport.draw_pixels(painter, grey, smooth=True)
        if case is None:
            return
        if style.show_colours or selection:
            viewport.draw_pixels(
                painter, overlay_pixels(case, section, style, selection or Selection())
            )
        if style.show_region:
            region = section.take(case.region.mask)
            if case.region.kind != "file":
                region = _without_speckle(region, section.grid)
            viewport.draw_outline(painter, region, REGION)


def draw_marks(
    painter: QPainter, viewport: Viewport, exam: Exam, style: SliceStyle, title: str = ""
) -> None:
    """Sides, slice, phase and scale. No identity is drawn unless `title` holds one."""
    grid = viewport.section.grid
    top, bottom = grid.side_letters(1)
    left, right = grid.side_letters(2)
    plane = grid.plane.capitalize() if grid.oriented else "Orientation unknown"
    flags = exam.flags
    draw_sides(painter, viewport.rect, left, right, top, bottom)
    draw_corner(painter, viewport.rect, Align.AlignTop | Align.AlignLeft, [title, *flags])
    number = f" {viewport.section.index + 1}/{grid.shape[0]}" * (grid.shape[0] > 1)
    place = [plane + number, _breast_side(viewport)]
    draw_corner(painter, viewport.rect, Align.AlignTop | Align.AlignRight, place)
    if len(exam.signal) > 1:
        phase = ["Subtraction" * style.subtracts(exam), phase_text(exam, style.phase_in(exam))]
        draw_corner(painter, viewport.rect, Align.AlignBottom | Align.AlignRight, phase)
    _draw_scale(painter, viewport)


def phase_text(exam: Exam, phase: int) -> str:
    text = f"Phase {phase + 1}/{len(exam.signal)}"
    if phase < exam.timing.baseline_frames:
        return f"{text}, pre-contrast"
    return text if exam.times_s is None else f"{text}, {exam.timing.label(slice(phase, phase + 1))}"


def draw_sides(
    painter: QPainter, rect: QRectF, left: str, right: str, top: str, bottom: str
) -> None:
    inner = rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
    for letter, align in (
        (left, Align.AlignLeft | Align.AlignVCenter),
        (right, Align.AlignRight | Align.AlignVCenter),
        (top, Align.AlignTop | Align.AlignHCenter),
        (bottom, Align.AlignBottom | Align.AlignHCenter),
    ):
        draw_text(painter, inner, letter, SCREEN.text, align, 14, bold=True, shadow=True)


def draw_corner(painter: QPainter, rect: QRectF, align: Align, lines: list[str]) -> None:
    """Lines of text that stack from a corner, and keep clear of the side letter."""
    half = rect.width() / 2 + _MARGIN
    inner = rect.adjusted(_MARGIN, _MARGIN, -half, -_MARGIN)
    if align & Align.AlignRight:
        inner.moveRight(rect.right() - _MARGIN)
    step = -16 if align & Align.AlignBottom else 16
    parts = [part for line in lines if line for part in _fitted(line, inner.width())]
    for number, line in enumerate(parts if step > 0 else parts[::-1]):
        draw_text(
            painter, inner.translated(0, number * step), line, SCREEN.text, align, shadow=True
        )


def _without_speckle(mask: Mask, grid: Grid) -> Mask:
    """The majority around each pixel: in dark tissue, the region's edge is as ragged as noise."""
    majority: Mask = smooth(mask[None], grid.spacing_mm, _SPECKLE_MM)[0] > 0.5
    return majority


def _fitted(line: str, width: float) -> list[str]:
    return [line] if text_width(line) <= width else line.split(", ")


def _breast_side(viewport: Viewport) -> str:
    """A sagittal slice has no left and right of its own, so give its position."""
    grid = viewport.section.grid
    if not grid.oriented or grid.plane != "sagittal":
        return ""
    left_mm = grid.point((viewport.section.index, grid.shape[1] / 2, grid.shape[2] / 2))[0]
    return f"{'L' if left_mm >= 0 else 'R'} {abs(left_mm):.0f} mm"


def _draw_scale(painter: QPainter, viewport: Viewport) -> None:
    rect = viewport.rect
    fitting = [mm for mm in (2, 5, 10, 20, 50, 100) if mm * viewport.per_mm <= rect.width() / 5]
    length_mm = max(fitting, default=1)
    left, y = rect.left() + _MARGIN + 1, rect.bottom() - _MARGIN - 2
    right = left + length_mm * viewport.per_mm
    painter.setPen(pen(SCREEN.text))
    ends = [QLineF(x, y, x, y - 4) for x in (left, right)]
    painter.drawLines([QLineF(left, y, right, y), *ends])
    label = QRectF(left, y - 21, 80, 16)
    draw_text(painter, label, f"{length_mm} mm", SCREEN.text, size=11, shadow=True)
