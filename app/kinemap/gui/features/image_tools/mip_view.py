"""The rotating maximum-intensity projection."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)

from kinemap.drawing.primitives.canvas import Align, draw_text, faded, pen
from kinemap.drawing.primitives.ink import ACCENT, HIGHLIGHT, SCREEN
from kinemap.drawing.slices.mip_picture import draw_mip, mip_transform
from kinemap.drawing.slices.overlay import UNDER_SELECTION_OPACITY
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.state.window_state import State
from kinemap.gui.widgets import Canvas
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection, selected_voxels
from kinemap.imaging.mip import Columns, Turn, colour_columns, columns_of, subtraction_columns
from kinemap.progress import Steps, single_step

_MIP_JOB = JobKind("mip")
_TURN_KEYS = {Qt.Key.Key_Left: 10, Qt.Key.Key_Right: -10}


class MipView(Canvas):
    double_clicked = Signal()

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__()
        self._state, self._jobs = state, jobs
        self.angle_deg = 0.0
        self.columns: dict[str, Columns] = {}
        """Those that are ready, of "grey", "colours", "selection" and its "habitat"."""
        self._made_from: dict[str, tuple[object, ...]] = {}
        self._pressed_at = self._last_at = QPointF()
        self._spin = QTimer(self, interval=30)
        self._spin.timeout.connect(lambda: self.turn_by(2))
        self.setToolTip("Drag or scroll to turn, Space to spin. Click to go to a point.")
        for signal in (state.case_changed, state.selection_changed, state.style_changed):
            signal.connect(self._refresh)
        state.cursor_changed.connect(self.redraw)
        # The new panes are painted first, as the jobs would contend with them for the GIL.
        self._begin = QTimer(self, singleShot=True, interval=0)
        self._begin.timeout.connect(self._refresh)
        self._begin.start()

    def turn(self) -> Turn | None:
        return Turn(self.columns["grey"], self.angle_deg) if "grey" in self.columns else None

    def turn_by(self, degrees: float) -> None:
        self.angle_deg = (self.angle_deg + degrees) % 360
        self.update()

    def toggle_spin(self) -> None:
        self._spin.stop() if self._spin.isActive() else self._spin.start()

    def stop(self) -> None:
        """Call before deleting the view."""
        state = self._state
        self._begin.stop()
        for signal in (state.case_changed, state.selection_changed, state.style_changed):
            signal.disconnect(self._refresh)
        for part in self._made_from:
            self._jobs.cancel(_MIP_JOB.of(part))

    def paintEvent(self, event: QPaintEvent) -> None:
        turn, rect = self.turn(), QRectF(self.rect())
        with QPainter(self) as painter:
            if turn is None:
                painter.fillRect(rect, QColor("black"))
                draw_text(painter, rect, "Projecting…", SCREEN.muted, Align.AlignCenter)
                return
            key = (self.angle_deg, self._state.style, *self.columns.values())
            painter.drawPixmap(0, 0, self.picture(key, partial(self._draw, turn)))
            row, column = turn.place_of(self._state.cursor_mm)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(ACCENT, 1.3))
            painter.drawEllipse(mip_transform(turn, rect).map(QPointF(column, row)), 7, 7)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._spin.stop()
        self._pressed_at = self._last_at = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.turn_by((self._last_at.x() - event.position().x()) / 2)
            self._last_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (turn := self.turn()) and (event.position() - self._pressed_at).manhattanLength() < 4:
            place = mip_transform(turn, QRectF(self.rect())).inverted()[0].map(event.position())
            if point_mm := turn.point_at(place.y(), place.x()):
                self._state.reveal(point_mm)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.turn_by(event.angleDelta().y() / 12)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (key := Qt.Key(event.key())) in _TURN_KEYS:
            self.turn_by(_TURN_KEYS[key])
        else:
            event.ignore()

    def _refresh(self) -> None:
        case, selection = self._state.ready, self._state.selection
        in_full = self._state.style.outside_in_full

        def selected(selection: Selection, case: Case, in_full: bool) -> Steps[Columns]:
            mask = yield from single_step(
                "Projecting", lambda: selected_voxels(case, selection, in_full)
            )
            return columns_of(mask, case.exam.grid)

        grey = (case.exam, case.region, case.colour_settings.early_s, in_full) if case else ()
        coloured = (*grey, case.colouring) if case else ()
        self._keep("grey", grey, subtraction_columns)
        self._keep("colours", coloured, colour_columns)
        for part, chosen in (("selection", selection), ("habitat", Selection(selection.soft))):
            basis = (*coloured, selection) if case and chosen else ()
            self._keep(part, basis, partial(selected, chosen))
        self.update()

    def _keep(
        self,
        part: str,
        basis: tuple[object, ...],
        make: Callable[[Case, bool], Steps[Columns]],
    ) -> None:
        """Make a part again when what it is made from has changed."""
        if self._made_from.get(part, ()) == basis:
            return
        self._made_from[part] = basis
        self.columns.pop(part, None)
        self._jobs.cancel(_MIP_JOB.of(part))
        if basis and (case := self._state.ready):
            steps = _tried(make(case, self._state.style.outside_in_full))
            self._jobs.start(_MIP_JOB.of(part), steps, partial(self._take, part), quiet=True)

    def _take(self, part: str, columns: Columns) -> None:
        self.columns[part] = columns
        self.update()

    def _draw(self, turn: Turn, painter: QPainter) -> None:
        style = self._state.style
        tints = {"habitat": faded(HIGHLIGHT, 0.35), "selection": QColor(HIGHLIGHT)}
        marked = [(self.columns[part], tints[part]) for part in tints if part in self.columns]
        colours = self.columns.get("colours") if style.show_colours else None
        opacity = style.opacity * (UNDER_SELECTION_OPACITY if marked else 1)
        draw_mip(painter, QRectF(self.rect()), turn, marked, colours, opacity)


def _tried(steps: Steps[Columns]) -> Steps[Columns]:
    """Project once in the job, so that the kernel is not first loaded while painting."""
    columns = yield from steps
    Turn(columns, 0).picture()
    return columns
