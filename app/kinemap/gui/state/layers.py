"""How features draw on the shared views, and take the mouse on the slices."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from kinemap.arrays import Doubles
from kinemap.drawing.lattice.tiles import TileLayout
from kinemap.drawing.primitives.canvas import saved
from kinemap.drawing.primitives.curves import Trace
from kinemap.drawing.slices.mip_picture import MipViewport
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.state.window_state import Subject
from kinemap.imaging.geometry.grid import Point


class Tool:
    """Takes the left button on the current study's slices until Esc, or another tool is chosen."""

    hint = ""
    """Shown in the status bar."""
    any_grid = False
    """Whether it works on another series' own slices, and not on the exam's at that place."""

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        pass

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        """Called with the button up, too."""

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        pass

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        """Called again after each event, in every plane."""

    def put_down(self) -> None:
        pass


class Grip(Tool):
    """The hold on something that lies under the pointer, which takes one drag."""

    any_grid = True

    def remove(self) -> None:
        """Delete what is held."""


class LoopTool(Tool):
    """A tool that also takes loops that are drawn on the MIP."""

    def take_loop(self, loop_mm: Doubles, across: Doubles, on_slice: bool) -> None:
        """`loop_mm` is (n, 3) points in a plane, and `across` the direction of view."""


class Layers(QObject):
    """Append to a list; emit `changed` when it would now draw something else."""

    changed = Signal()
    tool_changed = Signal()
    mips_changed = Signal()
    """What `mips` draw is kept until this is emitted."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.slices: list[Callable[[QPainter, Viewport, Subject], None]] = []
        self.in_study: list[Callable[[QPainter, Viewport], None]] = []
        """Drawn on the current exam and on its other series alike."""
        self.grips: list[Callable[[Viewport, Subject, QPointF], Tool | None]] = []
        self.mips: list[Callable[[QPainter, MipViewport], None]] = []
        self.lattice: list[Callable[[QPainter, TileLayout], None]] = []
        self.traces: list[Callable[[], list[Trace]]] = []
        self.tool: Tool | None = None
        self.moving_in: object = None
        """While `changed` only tells of a tool's move: the view that the pointer is in."""

    def grip_at(self, viewport: Viewport, subject: Subject, position: QPointF) -> Tool | None:
        return next(filter(None, (find(viewport, subject, position) for find in self.grips)), None)

    def draw_on_slice(
        self, painter: QPainter, viewport: Viewport, subject: Subject, in_study: bool = True
    ) -> None:
        for shared in self.in_study if in_study else ():
            with saved(painter):
                shared(painter, viewport)
        for layer in self.slices:
            with saved(painter):
                painter.setClipRect(viewport.rect)
                layer(painter, viewport, subject)

    def use(self, tool: Tool | None) -> None:
        earlier, self.tool = self.tool, tool
        if earlier is not None and earlier is not tool:
            earlier.put_down()
        self.tool_changed.emit()
        self.changed.emit()
