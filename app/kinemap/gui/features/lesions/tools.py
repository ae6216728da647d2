"""The lesion tools on the slices."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter

from kinemap.drawing.primitives.canvas import pen
from kinemap.drawing.primitives.ink import POINTER
from kinemap.drawing.slices.lesion_marks import draw_box
from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.gui.features.lesions.editor import GROWING, Editor
from kinemap.gui.state.layers import Tool
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions import editing
from kinemap.imaging.lesions.crops import slice_crop
from kinemap.imaging.lesions.ftv import lesion_from_box
from kinemap.imaging.lesions.lesion import Box, FtvRule, Lesion
from kinemap.progress import single_step

_THROUGH_MM = 1000.0
_BOX_MARGIN_MM = 3.0


class Grow(Tool):
    hint = "Click an enhancing area to outline it in 3-D. Shift+click adds to the chosen lesion."

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self._editor.grow(point_mm, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))


class Brush(Tool):
    """Paints on the slice alone, unless it is a `ball`."""

    def __init__(self, editor: Editor, erase: bool) -> None:
        self.hint = "Drag to add to the chosen lesion. Ctrl+drag starts a new one."
        if erase:
            self.hint = "Drag to take voxels out of the chosen lesion."
        self.width_mm, self.ball = 5.0, False
        self._editor, self._erase = editor, erase
        self._at_mm: Point | None = None
        self._old: Lesion | None = None

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        editor = self._editor
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and not self._erase:
            editor.choose(None)
        editor.keep_candidate()
        self._old, self._at_mm = editor.lesion, point_mm
        if self._erase and self._old is None:
            return editor.window.tell("Choose a lesion first.")
        editor.draft = self._old or Lesion.empty()
        return self.move(viewport, point_mm, event)

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        start_mm, self._at_mm = self._at_mm or point_mm, point_mm
        if (draft := self._editor.draft) is not None:
            section, stroke_mm = viewport.section, (start_mm, point_mm)
            within = None if self.ball else slice_crop(section)
            self._editor.draft = editing.painted(
                draft, section.source, stroke_mm, self.width_mm / 2, within, self._erase
            )

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self.move(viewport, point_mm, event)
        draft, self._editor.draft = self._editor.draft, None
        if draft is not None and self._old is not None:
            self._editor.change("Erase" if self._erase else "Brush", self._old, draft)
        elif draft is not None and draft.voxels:
            self._editor.add("Draw lesion", draft)

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self._at_mm is not None and viewport.holds(self._at_mm):
            radius = self.width_mm / 2 * viewport.per_mm
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(POINTER, dashed=self._erase))
            painter.drawEllipse(viewport.to_screen(self._at_mm), radius, radius)

    def put_down(self) -> None:
        self._editor.draft = self._at_mm = None


class BoxTool(Tool):
    """Drags two sides of a box. `depth` may give a box to take the third side from."""

    def __init__(
        self, hint: str, depth: Callable[[], Box | None], on_release: Callable[[Box], object]
    ) -> None:
        self.hint, self._depth, self._on_release = hint, depth, on_release
        self._start_mm: Point | None = None
        self._box: Box | None = None
        self._deep: Box | None = None

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self._start_mm, self._deep = point_mm, self._depth()

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        if self._start_mm is None:
            return
        corners = np.array([self._start_mm, point_mm])
        across = ("sagittal", "coronal", "axial").index(viewport.section.grid.plane)
        sides_mm = np.delete(np.ptp(corners, axis=0), across)
        if self._deep is None:
            corners[:, across] = corners[:, across].mean() + sides_mm.max() * np.array([-0.5, 0.5])
        else:
            corners[:, across] = self._deep.low_mm[across], self._deep.high_mm[across]
        self._box = Box.around(corners) if sides_mm.min() * viewport.per_mm >= 3 else None

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self.move(viewport, point_mm, event)
        box = self._box
        self.put_down()
        if box is not None:
            self._on_release(box)

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self._box is not None:
            draw_box(painter, viewport, self._box, POINTER)

    def put_down(self) -> None:
        self._start_mm = self._box = None


def trim_tool(editor: Editor) -> BoxTool:
    def trim(box: Box) -> None:
        editor.keep_candidate()
        if editor.case and (lesion := editor.lesion):
            editor.change(
                "Trim lesion", lesion, editing.trimmed(lesion, editor.case.exam.grid, box)
            )
        else:
            editor.window.tell("Choose a lesion first.")

    hint = "Drag a box around the part of the chosen lesion to keep, on all slices."
    return BoxTool(hint, lambda: Box.around([(0, 0, 0)], _THROUGH_MM), trim)


def ftv_box_tool(editor: Editor) -> BoxTool:
    def place(box: Box) -> None:
        editor.keep_candidate()
        if lesion := editor.lesion:
            editor.set_ftv("Set FTV box", replace(lesion.ftv, box=box))
        elif case := editor.case:
            steps = single_step("Counting", lambda: lesion_from_box(case.exam, FtvRule(box), ""))
            editor.session.jobs.start(GROWING, steps, add)

    def add(lesion: Lesion) -> None:
        if lesion.voxels:
            editor.add("Count FTV", lesion)
        else:
            editor.window.tell("No voxel in that box passes the rule: its FTV is 0 cc.")

    hint = "Drag the box for functional tumour volume. Drag in another plane to set its depth."
    return BoxTool(hint, lambda: _ftv_extent(editor), place)


def omit_tool(editor: Editor) -> BoxTool:
    def omit(box: Box) -> None:
        editor.keep_candidate()
        if lesion := editor.lesion:
            editor.set_ftv("Omit from FTV", replace(lesion.ftv, omit=(*lesion.ftv.omit, box)))
        else:
            editor.window.tell("Choose a lesion first.")

    hint = "Drag a box around what must not count toward functional tumour volume."
    return BoxTool(hint, lambda: _ftv_extent(editor), omit)


def _ftv_extent(editor: Editor) -> Box | None:
    case, lesion = editor.case, editor.shown
    if case is None or lesion is None:
        return None
    corners = list(product(*((part.start, part.stop - 1) for part in lesion.crop)))
    return lesion.ftv.box or Box.around(case.exam.grid.to_mm(corners), _BOX_MARGIN_MM)


class Nipple(Tool):
    hint = "Click the nipple. Clock positions and distances are measured from it."

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        window, session = self._editor.window, self._editor.session
        if case := self._editor.case:
            try:
                placed = case.preprocessing.landmarks.placed_nipple(point_mm)
            except InputError as error:
                window.tell(str(error))
            else:
                session.state.commit("Move nipple marker", nipples_mm=case.nipples_mm | placed)
