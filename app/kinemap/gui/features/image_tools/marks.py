"""The ruler, the ellipse with its mean curve, and pinned curves."""

import numpy as np
from PySide6.QtGui import QPainter

from kinemap.drawing.primitives.curves import Trace
from kinemap.drawing.primitives.ink import ACCENT
from kinemap.drawing.slices.marks import draw_mark, shows
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.drag_tool import DragTool
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.shapes import Mark, voxels_in
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.imaging.kinetics.curves import to_curves

_COLOURS = ("#ff9f43", "#c792ff", "#4fd6c9", "#ff8ac2", "#b8e356", "#d9c7a0")


class MeasuringTools:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._state = session.state
        self._known: tuple[Case | None, list[Trace]] = (None, [])
        ruler = DragTool("line", "Drag to measure. Esc ends.", self._add)
        self._ellipse = DragTool(
            "ellipse", "Drag an ellipse for its mean curve. Esc ends.", self._add
        )
        menu = window.add_menu("Tools/measure", "M&easure")
        window.add_tool(menu, "&Ruler", session.layers, ruler, "U")
        window.add_tool(menu, "&Ellipse", session.layers, self._ellipse, "E")
        window.add_action(menu, "&Pin the curve under the pointer", self._pin, "K")
        menu.addSeparator()
        window.add_action(menu, "Remove marks on this &slice", self._remove_shown, "Shift+K")
        window.add_action(menu, "Remove &all marks", lambda: self._keep(()))
        session.layers.slices.append(self._draw)
        session.layers.traces.append(self._traces)

    def _add(self, mark: Mark) -> None:
        if (case := self._state.ready) is not None:
            label = {"line": "Ruler", "point": "Pin curve"}.get(mark.shape, "Ellipse")
            self._state.commit(label, marks=(*case.marks, mark))

    def _pin(self) -> None:
        if (case := self._state.ready) is None:
            return
        grid, pointer, point_mm = case.exam.grid, self._state.pointer, self._state.cursor_mm
        if pointer is not None and pointer.case is case:
            point_mm = grid.point(np.unravel_index(pointer.voxel, grid.shape))
        self._add(Mark("point", grid.plane, point_mm, point_mm))

    def _remove_shown(self) -> None:
        if (case := self._state.ready) is not None:
            grid, cursor_mm = case.exam.grid, self._state.cursor_mm
            views = {
                mark: Viewport(SlicePlane.through(grid, cursor_mm, mark.plane))
                for mark in case.marks
            }
            self._keep(tuple(mark for mark in case.marks if not shows(views[mark], mark)))

    def _keep(self, marks: tuple[Mark, ...]) -> None:
        if (case := self._state.ready) is not None and marks != case.marks:
            self._state.commit("Remove marks", marks=marks)

    def _draw(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        if subject.case is not None and subject.case is self._state.case:
            for mark, name, colour in _named(subject.case.marks):
                draw_mark(painter, viewport, mark, colour, name)

    def _traces(self) -> list[Trace]:
        case = self._state.ready
        if case is not self._known[0]:
            named = _named(case.marks) if case else []
            traces = [_trace(case, *each) for each in named if case and each[1]]
            self._known = (case, [trace for trace in traces if trace])
        live = case and self._ellipse.drag and _trace(case, self._ellipse.drag, "Ellipse", ACCENT)
        return [*self._known[1], live] if live else list(self._known[1])


def _named(marks: tuple[Mark, ...]) -> list[tuple[Mark, str, str]]:
    """Each mark with a name and a colour. Rulers have no curve, and so no name."""
    named, count = [], 0
    for mark in marks:
        if mark.shape == "line":
            named.append((mark, "", ACCENT))
        else:
            kind = "Pin" if mark.shape == "point" else "Ellipse"
            named.append((mark, f"{kind} {count + 1}", _COLOURS[count % len(_COLOURS)]))
            count += 1
    return named


def _trace(case: Case, mark: Mark, name: str, colour: str) -> Trace | None:
    """The curve of the mean signal, as a region of interest gives it in any viewer."""
    voxels, timing = voxels_in(case.exam.grid, mark), case.exam.timing
    if not len(voxels):
        return None
    signal = case.exam.signal.reshape(timing.phases, -1)[:, voxels].mean(axis=1, dtype=np.float64)
    curves = to_curves(
        signal.astype(np.float32)[:, None], timing.baseline_frames, case.preprocessing.floor
    )
    return Trace(name, curves[0], colour, signal=signal)
