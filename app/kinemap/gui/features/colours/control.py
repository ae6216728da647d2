"""The one way in which the colour controls change the case."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from kinemap.arrays import Mask
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import COLOURING, JobKind
from kinemap.gui.state.session import Session
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import selected_voxels
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings.base import ColourSettings, Parameter
from kinemap.progress import single_step
from kinemap.workflow.analysis import counted
from kinemap.workflow.colour_inputs import teach_and_recolour

_COUNT_JOB = JobKind("count")
_SELECTED_VOXELS_JOB = JobKind("selected voxels")
T = TypeVar("T")
_ONE_STEP_WITHIN_S = 1.0


class ColourControl(QObject):
    changed = Signal()
    """`shown` may give something else. A change that is refused comes back this way, too."""

    def __init__(self, window: Window, session: Session) -> None:
        super().__init__(window)
        self._session = session
        self._state = session.state
        self._wanted: ColourSettings | None = None
        self._last_step: tuple[str, float, ColourSettings | None] = ("", 0.0, None)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.changed)
        self._state.case_changed.connect(self._soon.start)

    @property
    def settings(self) -> ColourSettings:
        """With any change that is still being worked on, so that quick changes add up."""
        case = self._state.case
        return self._wanted or (case.colour_settings if case else ColourSettings())

    def shown(self) -> tuple[Exam, ColourSettings] | None:
        case = self._state.ready
        return (case.exam, self.settings) if case else None

    def choose(self, name: str) -> None:
        self.change("Change colours", name=name)

    def set_parameter(self, parameter: Parameter, value: float) -> None:
        parameters = self.settings.parameters | {parameter.name: value}
        self.change(f"Change “{parameter.label}”", parameters=parameters, stepping=True)

    def set_colour_blind(self, chosen: bool) -> None:
        self.change("Change palette", colour_blind=chosen)

    def change(self, label: str, *, stepping: bool = False, **changes: Any) -> None:
        self.apply(label, replace(self.settings, **changes), stepping)

    def apply(self, label: str, wanted: ColourSettings, stepping: bool = False) -> None:
        """Recolour in a job. A quick run of `stepping` changes is undone as one."""
        if (case := self._state.ready) is None:
            return
        # Without its map, so that the colours do not wait for the tiles' voxels to be counted anew.
        before = replace(case, training=None)

        def done(after: Case) -> None:
            last_label, last_s, last_settings = self._last_step
            follows = last_settings is before.colour_settings and last_label == label
            soon = time.monotonic() - last_s < _ONE_STEP_WITHIN_S
            self._state.merge(None if stepping and follows and soon else label, before, after)
            self._last_step = label, time.monotonic(), after.colour_settings
            if (merged := self._state.case) is not None:
                counting = single_step("Counting", partial(counted, merged))
                self._session.jobs.start(_COUNT_JOB, counting, lambda _: None, quiet=True)

        steps = teach_and_recolour(before, wanted)
        self._session.jobs.start(COLOURING, steps, done, on_end=self._end)
        self._wanted = wanted

    def use_selection(self, make: Callable[[Case, Mask], T], then: Callable[[T], object]) -> None:
        """Make something of the selected voxels in a job, as finding them takes a while."""
        case, selection = self._state.ready, self._state.selection
        in_full = self._state.style.outside_in_full
        if case is not None and selection:
            steps = single_step(
                "Gathering the selection",
                lambda: make(case, selected_voxels(case, selection, in_full)),
            )
            self._session.jobs.start(_SELECTED_VOXELS_JOB, steps, then)

    def _end(self) -> None:
        self._wanted = None
        self._soon.start()
