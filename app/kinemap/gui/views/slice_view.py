"""One slice, with the controls that radiologists know from other viewers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from kinemap.drawing.primitives.canvas import faded, pen, saved
from kinemap.drawing.primitives.ink import ACCENT
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.drawing.slices.slice_picture import draw_marks, draw_slice
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.state.layers import Layers, Tool
from kinemap.gui.state.window_state import Camera, Pointer, State, Subject
from kinemap.gui.widgets import Canvas
from kinemap.imaging.case.selection import Selection, in_habitat, selection_at
from kinemap.imaging.geometry.grid import Plane
from kinemap.imaging.geometry.slice_plane import SlicePlane

_DRAG_FROM = 4
_CROSSHAIR_GAP = 12
_SLICE_KEYS = {
    Qt.Key.Key_Up: 1,
    Qt.Key.Key_Down: -1,
    Qt.Key.Key_PageUp: 10,
    Qt.Key.Key_PageDown: -10,
}
_PHASE_KEYS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}


class SliceView(Canvas):
    """Shows `subject()`, by default the current exam, in `plane`, by default the acquired one."""

    double_clicked = Signal()

    def __init__(
        self,
        state: State,
        layers: Layers,
        plane: Plane | None = None,
        subject: Callable[[], Subject | None] | None = None,
    ) -> None:
        super().__init__()
        self.state, self.layers, self.plane = state, layers, plane
        self.subject = subject or state.subject
        self._drag: Callable[[QMouseEvent], None] | None = None
        self._pressed_at = self._last_at = QPointF()
        self._dragged = False
        self._wheel = 0
        self.setCursor(Qt.CursorShape.CrossCursor)
        for signal in (
            state.case_changed,
            state.selection_changed,
            state.cursor_changed,
            state.style_changed,
            layers.changed,
        ):
            signal.connect(self.redraw)

    def slice_style(self) -> SliceStyle:
        return self.state.style

    def restyle(self, **changes: Any) -> None:
        self.state.restyle(**changes)

    def viewport(self) -> Viewport | None:
        subject, camera = self.subject(), self.state.camera
        if subject is None:
            return None
        section = SlicePlane.through(
            subject.exam.grid, subject.own(self.state.cursor_mm), self.plane
        )
        centre_mm = camera.centre_mm and subject.own(camera.centre_mm)
        return Viewport(section, QRectF(self.rect()), camera.zoom, centre_mm)

    def selection(self) -> Selection:
        """As far as it applies to this view's subject."""
        subject, selection = self.subject(), self.state.selection
        if subject is None or subject.case is None:
            return Selection()
        if selection.mask is not None:
            return selection if subject.case is self.state.case else Selection()
        mine, current = subject.case.training, self.state.case and self.state.case.training
        same = mine and current and np.array_equal(mine.map.positions, current.map.positions)
        return selection if same else Selection()

    def go_to_slice(self, index: int) -> None:
        if (subject := self.subject()) and (viewport := self.viewport()):
            moved = viewport.section.moved(subject.own(self.state.cursor_mm), index)
            self.state.move_cursor(subject.shared(moved))
            if self.underMouse():
                self._point(self._last_at)

    def paintEvent(self, event: QPaintEvent) -> None:
        subject, viewport = self.subject(), self.viewport()
        with QPainter(self) as painter:
            if subject is None or viewport is None:
                painter.fillRect(self.rect(), QColor("black"))
                return
            style, selection = self.slice_style(), self.selection() or None
            shown = (subject.exam, subject.case, style, selection)
            key = (*shown, viewport.section.axis, viewport.section.index, viewport.transform)
            painter.drawPixmap(0, 0, self.picture(key, lambda on: draw_slice(on, viewport, *shown)))
            self.layers.draw_on_slice(painter, viewport, subject)
            if self.state.crosshair:
                self._draw_crosshair(painter, viewport.to_screen(subject.own(self.state.cursor_mm)))
            if tool := self._tool():
                with saved(painter):
                    tool.draw(painter, viewport)
            draw_marks(painter, viewport, subject.exam, style, subject.title)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        subject, viewport = self.subject(), self.viewport()
        if subject is None or viewport is None:
            return
        self._pressed_at = self._last_at = position = event.position()
        self._dragged = False
        left = event.button() == Qt.MouseButton.LeftButton
        to_cursor = viewport.to_screen(subject.own(self.state.cursor_mm)) - position
        on_crosshair = self.state.crosshair and to_cursor.manhattanLength() <= 1.5 * _CROSSHAIR_GAP
        if left and (tool := self._tool()):
            self._drag = None
            self._pass_to(tool.press, event)
        elif left and (on_crosshair or event.modifiers() & Qt.KeyboardModifier.ShiftModifier):
            self._drag = self._drag_cursor
        elif event.button() == Qt.MouseButton.MiddleButton:
            self._drag = self._drag_pan
        else:
            self._drag = self._drag_window

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is not None:
            self._dragged |= (event.position() - self._pressed_at).manhattanLength() >= _DRAG_FROM
            if self._dragged:
                self._drag(event)
        else:
            if tool := self._tool():
                self._pass_to(tool.move, event)
            self._point(event.position())
        self._last_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if drag is None and (tool := self._tool()):
            self._pass_to(tool.release, event)
        elif drag is not None and not self._dragged:
            self._drag_cursor(event)
            self._select_tile(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._tool() or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        else:
            self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        subject, viewport = self.subject(), self.viewport()
        if subject is None or viewport is None:
            return
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            zoom = float(np.clip(viewport.zoom * 1.25 ** (event.angleDelta().y() / 120), 1, 40))
            fixed = event.position()
            middle = fixed + (viewport.rect.center() - fixed) * (viewport.zoom / zoom)
            centre_mm = subject.shared(viewport.to_mm(middle)) if zoom > 1 else None
            self.state.move_camera(Camera(zoom, centre_mm))
        else:
            # A touchpad sends a notch in many small parts.
            self._wheel += event.angleDelta().y()
            notches = int(self._wheel / 120)
            self._wheel -= 120 * notches
            if notches:
                self.go_to_slice(viewport.section.index + notches)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        subject, viewport, key = self.subject(), self.viewport(), Qt.Key(event.key())
        if viewport is not None and key in _SLICE_KEYS:
            self.go_to_slice(viewport.section.index + _SLICE_KEYS[key])
        elif subject is not None and key in _PHASE_KEYS:
            phase = self.slice_style().phase_in(subject.exam) + _PHASE_KEYS[key]
            self.restyle(phase=min(max(phase, 0), len(subject.exam.signal) - 1))
        else:
            event.ignore()

    def pointer_left(self) -> None:
        self.state.point_at(None)

    def _tool(self) -> Tool | None:
        subject = self.subject()
        current = subject and subject.case is not None and subject.case is self.state.case
        return self.layers.tool if current else None

    def _pass_to(self, handler: Callable[..., None], event: QMouseEvent) -> None:
        if viewport := self.viewport():
            handler(viewport, viewport.to_mm(event.position()), event)
            self.layers.changed.emit()

    def _point(self, position: QPointF) -> None:
        subject, viewport = self.subject(), self.viewport()
        if subject is None or viewport is None or subject.case is None:
            return
        grid = subject.exam.grid
        voxel = grid.voxel_at(viewport.to_mm(position))
        self.state.point_at(
            voxel and Pointer(subject.case, int(np.ravel_multi_index(voxel, grid.shape)))
        )

    def _select_tile(self, event: QMouseEvent) -> None:
        self._point(event.position())
        pointer = self.state.pointer
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or pointer is None:
            return
        selection = selection_at(pointer.case, pointer.voxel)
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            selection = Selection(selection.prototypes ^ self.state.selection.prototypes)
        elif selection and (case := self.state.case) and case.training:
            # The voxel may be a prior's, but the habitats on screen are the current exam's.
            selection = in_habitat(case, *selection.prototypes)
        self.state.select(selection)

    def _drag_cursor(self, event: QMouseEvent) -> None:
        if (subject := self.subject()) and (viewport := self.viewport()):
            grid = subject.exam.grid
            voxel = grid.nearest_voxel(viewport.to_mm(event.position()))
            self.state.move_cursor(subject.shared(grid.point(voxel)))
            self._point(event.position())

    def _drag_pan(self, event: QMouseEvent) -> None:
        if (subject := self.subject()) and (viewport := self.viewport()):
            middle = viewport.rect.center() - (event.position() - self._last_at)
            self.state.move_camera(Camera(viewport.zoom, subject.shared(viewport.to_mm(middle))))

    def _drag_window(self, event: QMouseEvent) -> None:
        moved, style = event.position() - self._last_at, self.slice_style()
        width = float(np.clip(style.width * np.exp(moved.x() / 250), 0.01, 20))
        self.restyle(
            width=width, level=float(np.clip(style.level + moved.y() * width / 400, -10, 10))
        )

    def _draw_crosshair(self, painter: QPainter, at: QPointF) -> None:
        painter.setPen(pen(faded(ACCENT, 0.6)))
        far = max(self.width(), self.height()) + at.manhattanLength()
        ways = [QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)]
        painter.drawLines([QLineF(at + way * _CROSSHAIR_GAP, at + way * far) for way in ways])
