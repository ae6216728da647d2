"""The lesion tools on the slices."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter

from kinemap.arrays import Doubles
from kinemap.drawing.primitives.canvas import pen
from kinemap.drawing.primitives.ink import POINTER
from kinemap.drawing.slices.lesion_marks import draw_box, draw_loop
from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.gui.features.lesions.editor import GROWING, Editor
from kinemap.gui.state.layers import LoopTool, Tool
from kinemap.imaging.findings.outlines import whole_area
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions import editing
from kinemap.imaging.lesions.crops import crop_of, in_box, slice_crop
from kinemap.imaging.lesions.ftv import box_around, lesion_from_box
from kinemap.imaging.lesions.lesion import Box, FtvRule, Lesion, corner_of
from kinemap.progress import single_step

_THROUGH_MM = 1000.0


class Grow(Tool):
    hint = "Click an enhancing area to outline it in 3-D. Shift+click adds to the chosen lesion."

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self._editor.grow(point_mm, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))


class Lasso(LoopTool):
    hint = "Draw a loop on a slice or the MIP. All that enhances in it becomes one lesion."

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._loop_mm: list[Point] = []

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self._loop_mm = [point_mm]

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        if self._loop_mm:
            self._loop_mm.append(point_mm)

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        loop_mm, self._loop_mm = self._loop_mm, []
        if len(loop_mm) >= 3:
            self.take_loop(np.array(loop_mm), viewport.section.grid.affine[:3, 0], on_slice=True)

    def take_loop(self, loop_mm: Doubles, across: Doubles, on_slice: bool) -> None:
        self._editor.lasso(loop_mm, across, on_slice)

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self._loop_mm and all(map(viewport.holds, (self._loop_mm[0], self._loop_mm[-1]))):
            draw_loop(painter, [viewport.to_screen(point_mm) for point_mm in self._loop_mm])

    def put_down(self) -> None:
        self._loop_mm = []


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
    """Drags two sides of a box. `depth`, given a cube on them, gives a box for the third side."""

    def __init__(
        self, hint: str, depth: Callable[[Box], Box], on_release: Callable[[Box], object]
    ) -> None:
        self.hint, self._depth, self._on_release = hint, depth, on_release
        self._start_mm: Point | None = None
        self._box: Box | None = None
        self._across = 0

    def press(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self._start_mm = point_mm

    def move(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        if self._start_mm is None:
            return
        corners = np.array([self._start_mm, point_mm])
        self._across = across = ("sagittal", "coronal", "axial").index(viewport.section.grid.plane)
        sides_mm = np.delete(np.ptp(corners, axis=0), across)
        corners[:, across] = corners[:, across].mean() + sides_mm.max() * np.array([-0.5, 0.5])
        self._box = Box.around(corners) if sides_mm.min() * viewport.per_mm >= 3 else None

    def release(self, viewport: Viewport, point_mm: Point, event: QMouseEvent) -> None:
        self.move(viewport, point_mm, event)
        box = self._box
        self.put_down()
        if box is not None:
            corners, deep, across = (
                np.array([box.low_mm, box.high_mm]),
                self._depth(box),
                self._across,
            )
            corners[:, across] = deep.low_mm[across], deep.high_mm[across]
            self._on_release(Box.around(corners))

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
    return BoxTool(hint, lambda _: Box.around([(0, 0, 0)], _THROUGH_MM), trim)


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
    return BoxTool(hint, partial(_ftv_extent, editor), place)


def omit_tool(editor: Editor) -> BoxTool:
    def omit(box: Box) -> None:
        editor.keep_candidate()
        if lesion := editor.lesion:
            editor.set_ftv("Omit from FTV", replace(lesion.ftv, omit=(*lesion.ftv.omit, box)))
        else:
            editor.window.tell("Choose a lesion first.")

    hint = "Drag a box around what must not count toward functional tumour volume."
    return BoxTool(hint, partial(_ftv_extent, editor), omit)


def _ftv_extent(editor: Editor, cube: Box) -> Box:
    """The lesion's box, or else one round all of the enhancement that it or the cube holds."""
    case, lesion, areas = editor.case, editor.shown, editor.areas
    if case is None:
        return cube
    if lesion is not None and lesion.ftv.box is not None:
        return lesion.ftv.box
    grid, crop = case.exam.grid, crop_of(cube, case.exam.grid)
    parts = [Lesion("", corner_of(crop), in_box(cube, grid, crop)), *([lesion] if lesion else [])]
    parts = (whole_area(parts, areas) if areas else parts)[1:]
    return box_around(parts, grid) if parts else cube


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
