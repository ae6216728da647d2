"""A projection to zoom, turn and lasso. It knows points, and nothing of exams or tables."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip

from kinemap.arrays import Array, Mask
from kinemap.drawing.primitives.canvas import Align, draw_text, faded, pen
from kinemap.drawing.primitives.ink import HIGHLIGHT, POINTER, SCREEN
from kinemap.drawing.scatter import scatter_picture as drawing
from kinemap.drawing.scatter.cloud import Cloud, View, catch, closest
from kinemap.drawing.scatter.scatter_picture import Scatter
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.widgets import Canvas, plain_tip
from kinemap.progress import single_step

_SCATTER_JOB = JobKind("scatter")
_QUICK_POINTS = 120_000
_REACH = 8
_ZOOM_RANGE = (1e-5, 100)
_CTRL, _SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


class ScatterView(Canvas):
    """A large cloud is first drawn from some of its points, then from all of them in a job.

    Dragging draws a lasso; in three dimensions it turns the view, and Shift or Ctrl draws one.
    """

    lassoed = Signal(QPolygonF, bool)
    """The outline, and whether it is to be added to the selection."""
    clicked = Signal(QPointF, bool)
    pointed = Signal(object)
    """The mouse's position, or None."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.scatter: Scatter | None = None
        self.view = self._whole = View(np.zeros(3), np.ones(2))
        self.empty_text = ""
        self.describe: Callable[[QPointF], str] = lambda position: ""
        self.draw_over: Callable[[QPainter, QRectF, View], None] = lambda *_: None
        self._jobs = jobs
        self._chosen: tuple[Scatter, Mask] | None = None
        self._chosen_prototypes: frozenset[int] = frozenset()
        self._marked: Array | None = None
        self._layers: dict[str, QImage] = {}
        self._rough: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=40)
        self._pause.timeout.connect(self._refine)
        self._lasso: QPolygonF | None = None
        self._pressed_at = self._last = QPointF()

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect())

    @property
    def sharp(self) -> bool:
        """Whether all points have been drawn."""
        return "points" in self._layers and not self._rough

    def set_scatter(self, scatter: Scatter | None, keep_view: bool = False) -> None:
        self.scatter, self._chosen, self._marked, self._lasso = scatter, None, None, None
        self._chosen_prototypes = frozenset()
        if scatter is not None and not keep_view:
            self.view = self._whole = scatter.whole_view()
        self.set_view(self.view)

    def set_view(self, view: View) -> None:
        self.view = view
        self._forget("points", "chosen")

    def set_chosen(
        self,
        chosen: Mask | None,
        keyed: Scatter | None = None,
        prototypes: frozenset[int] = frozenset(),
    ) -> None:
        """`chosen` is looked up by the points' keys, or by those of `keyed`."""
        keyed = keyed or self.scatter
        self._chosen = None if chosen is None or keyed is None else (keyed, chosen)
        self._chosen_prototypes = prototypes
        self._forget("chosen")

    def set_marked(self, point: Array | None) -> None:
        self._marked = point
        self.update()

    def catch(self, lasso: QPolygonF, found: Mask) -> None:
        """Set `found` at the keys of the points inside."""
        for cloud in self.scatter.clouds if self.scatter else ():
            catch(cloud.points, cloud.keys, self.view.matrix(self.area), lasso, found)

    def point_near(self, cloud: Cloud, position: QPointF) -> int | None:
        """The cloud's point under the mouse."""
        return closest(cloud.points, self.view.matrix(self.area), position, _REACH)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(SCREEN.background))
            if (scatter := self.scatter) is None:
                draw_text(painter, self.area, self.empty_text, SCREEN.muted, Align.AlignCenter)
                return
            drawing.draw_axes(painter, self.area, scatter, self.view, SCREEN)
            painter.setOpacity(1 if self._chosen is None else 0.6)
            painter.drawImage(0, 0, self._layer("points", scatter))
            painter.setOpacity(1)
            if self._chosen is not None:
                painter.drawImage(0, 0, self._layer("chosen", scatter))
            drawing.draw_values(painter, self.area, scatter, self.view, SCREEN)
            if scatter.prototypes is not None:
                drawing.draw_prototypes(
                    painter, self.area, scatter.prototypes, self.view, self._chosen_prototypes
                )
            self.draw_over(painter, self.area, self.view)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._marked is not None:
                self._draw_mark(painter, self._marked)
            if self._lasso is not None:
                painter.setPen(pen(HIGHLIGHT, 1, dashed=True))
                painter.setBrush(faded(HIGHLIGHT, 0.12))
                painter.drawPolygon(self._lasso, Qt.FillRule.WindingFill)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_view(self.view)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last = event.position()
        turns = self.scatter and self.scatter.solid and not event.modifiers() & (_CTRL | _SHIFT)
        draws = event.button() == Qt.MouseButton.LeftButton and not turns
        self._lasso = QPolygonF([self._last]) if draws else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        way, self._last = position - self._last, position
        if self._lasso is not None:
            self._lasso.append(position)
            self.update()
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self.set_view(self.view.turned(way.x() / 150, way.y() / 150))
        elif event.buttons():
            self.set_view(self.view.moved(way, self.area))
        else:
            self.pointed.emit(position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso = self._lasso, None
        self.update()
        if event.button() != Qt.MouseButton.LeftButton or self.scatter is None:
            return
        adding = bool(event.modifiers() & _CTRL)
        if lasso is not None and min(lasso.boundingRect().size().toTuple()) > 3:
            self.lassoed.emit(lasso, adding)
        elif (event.position() - self._pressed_at).manhattanLength() <= 4:
            self.clicked.emit(event.position(), adding)

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = 1.25 ** (event.angleDelta().y() / 120)
        if _ZOOM_RANGE[0] < self.view.size[0] / factor / self._whole.size[0] < _ZOOM_RANGE[1]:
            self.set_view(self.view.zoomed(factor, event.position(), self.area))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Home:
            self.set_view(self._whole)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.describe(QPointF(event.pos()))))
            return True
        # The window has its own use for Home.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() == Qt.Key.Key_Home)
            return event.isAccepted()
        return super().event(event)

    def pointer_left(self) -> None:
        self.pointed.emit(None)

    def _draw_mark(self, painter: QPainter, point: Array) -> None:
        """A ring, which stays at the edge for a point that is out of view."""
        x, y = np.clip(self.view.to_screen(point, self.area), 0, self.size().toTuple()).tolist()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for line in (pen("black", 4), pen(POINTER, 2)):
            painter.setPen(line)
            painter.drawEllipse(QPointF(x, y), 8, 8)

    def _forget(self, *names: str) -> None:
        self._jobs.cancel(_SCATTER_JOB)
        for name in names:
            self._layers.pop(name, None)
            self._rough.discard(name)
        if self._rough:
            self._pause.start()
        self.update()

    def _layer(self, name: str, scatter: Scatter) -> QImage:
        if name not in self._layers:
            step = 1 + len(scatter) // _QUICK_POINTS
            self._layers[name] = self._painter(name, scatter, step)()
            if step > 1:
                self._rough.add(name)
                self._pause.start()
        return self._layers[name]

    def _painter(self, name: str, scatter: Scatter, step: int) -> Callable[[], QImage]:
        """What paints a layer as things are now, on any thread."""
        area, view, chosen, ratio = self.area, self.view, self._chosen, self.devicePixelRatioF()
        size: QSize = self.size() * ratio

        def paint() -> QImage:
            image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(ratio)
            image.fill(0)
            with QPainter(image) as painter:
                if name == "points":
                    drawing.draw_points(painter, area, scatter, view, step)
                elif chosen is not None:
                    drawing.draw_chosen(painter, area, chosen[0], view, chosen[1], step)
            return image

        return paint

    def _refine(self) -> None:
        if self.scatter is not None and self._rough:
            due = {name: self._painter(name, self.scatter, 1) for name in self._rough}
            steps = single_step("Drawing", lambda: {name: paint() for name, paint in due.items()})
            self._jobs.start(_SCATTER_JOB, steps, self._sharpen, quiet=True)

    def _sharpen(self, layers: dict[str, QImage]) -> None:
        self._layers |= layers
        self._rough -= layers.keys()
        self.update()
