"""Magnify: retrain with the chosen curves drawn more often, and go back."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from kinemap.arrays import Mask
from kinemap.errors import InputError
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import TRAINING
from kinemap.gui.state.session import Session
from kinemap.gui.views.drag_tool import DragTool
from kinemap.gui.widgets import unfocused
from kinemap.imaging.case.case import Case, Magnification
from kinemap.imaging.case.sampling import MAGNIFY_STRENGTH
from kinemap.imaging.case.selection import selected_voxels
from kinemap.imaging.geometry.shapes import Mark, ball
from kinemap.progress import Progress, Steps
from kinemap.workflow.analysis import train


class Magnifier:
    def __init__(self, window: Window, session: Session) -> None:
        self._session = session
        self._state = session.state
        hint = "Drag from the middle of the area to its edge, or select tiles first. Esc cancels."
        self._tool = DragTool("circle", hint, self._magnify_ball)
        tip = "Spread the selected tiles, or an area that you draw, over most of the lattice"
        self.magnify = window.add_action(
            "Map/magnify", "&Magnify", self._magnify, "M", needs="map", tip=tip
        )
        tip = "Return to the map before magnifying"
        self.back = window.add_action(
            "Map/magnify", "&Back from magnifying", self._go_back, "Backspace", needs="map", tip=tip
        )
        self.back.setIconText("Back")
        tip = "How much of the lattice goes to the magnified area"
        self.strength = unfocused(QSlider(Qt.Orientation.Horizontal), tip)
        self.strength.setRange(10, 98)
        self.strength.setTracking(False)
        self.strength.setFixedWidth(80)
        self.strength.setValue(round(100 * MAGNIFY_STRENGTH))
        self.strength.valueChanged.connect(self._change_strength)
        window.toolbar.addAction(self.magnify)
        self._slider_place = window.toolbar.addWidget(self.strength)
        window.toolbar.addAction(self.back)
        session.state.case_changed.connect(self._refresh)

    def _current(self) -> Magnification | None:
        case = self._state.ready
        return case.training.magnification if case and case.training else None

    def _refresh(self) -> None:
        current = self._current()
        self._slider_place.setVisible(current is not None)
        self.back.setVisible(current is not None)
        if current is not None:
            with QSignalBlocker(self.strength):
                self.strength.setValue(round(100 * current.strength))

    def _magnify(self) -> None:
        selection, in_full = self._state.selection, self._state.style.outside_in_full
        if selection:
            self._start(lambda case: selected_voxels(case, selection, in_full))
        else:
            self._session.layers.use(self._tool)

    def _magnify_ball(self, drag: Mark) -> None:
        def voxels(case: Case) -> Mask:
            inside = ball(case.exam.grid, drag.start_mm, drag.length_mm)
            enhancing = inside & case.enhancing
            return enhancing if enhancing.any() else inside

        self._session.layers.use(None)
        self._start(voxels)

    def _start(self, voxels: Callable[[Case], Mask]) -> None:
        settings, strength = self._session.runner.map_settings, self.strength.value() / 100

        def work(case: Case) -> Steps[Case]:
            yield Progress("Magnifying", 0)
            if not (mask := voxels(case) & case.preprocessing.tissue).any():
                raise InputError("There are no voxels there to magnify.")
            return (yield from train(case, settings, Magnification(mask, strength, case.training)))

        self._session.runner.change_map("Magnify", work)

    def _change_strength(self, percent: int) -> None:
        if (current := self._current()) is not None:
            self._session.runner.retrain(replace(current, strength=percent / 100))

    def _go_back(self) -> None:
        if (current := self._current()) is None:
            return
        self._session.jobs.cancel(TRAINING)
        if current.earlier is None:
            self._session.runner.retrain()
        else:
            self._state.commit("Back", training=current.earlier)
