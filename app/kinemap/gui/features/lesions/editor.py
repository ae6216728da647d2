"""Which lesion is in hand, and every change to the case's lesions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import ref

import numpy as np
from PySide6.QtCore import QObject, Signal

from kinemap.gui.features.lesions.measurement_store import MeasurementStore
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.imaging.case.case import Case
from kinemap.imaging.findings.outlines import growing
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions import editing
from kinemap.imaging.lesions.crops import innermost_point
from kinemap.imaging.lesions.fingerprint import Fingerprint, fingerprint_of
from kinemap.imaging.lesions.lesion import FtvRule, Lesion, new_id
from kinemap.imaging.lesions.measurements import Measurements, measured
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import Progress, Steps, single_step

GROWING = JobKind("grow")
_MEASURE_JOB = JobKind("measure")
_LANDMARKS_JOB = JobKind("landmarks")


class Editor(QObject):
    """A candidate that is being looked at covers the chosen lesion, and cannot be changed."""

    changed = Signal()

    def __init__(self, window: Window, session: Session) -> None:
        super().__init__(window)
        self.window, self.session = window, session
        self._state = session.state
        self.index: int | None = None
        self.candidate: Lesion | None = None
        self.listed: tuple[Lesion, ...] = ()
        """The candidates, whose measurements are kept up to date with the lesions'."""
        self.compared: int | None = None
        self.draft: Lesion | None = None
        """What the chosen lesion, or a new one, becomes when the brush is lifted."""
        self.page = ""
        """The page of the dock that is on screen, which the views illustrate."""
        self.store = MeasurementStore()
        self._run: tuple[object, ...] = ()
        self._known: tuple[Lesion, ...] = ()
        self._prepared: Callable[[], Preprocessing | None] = lambda: None
        self._state.opened.connect(self._start_afresh)
        self._state.case_changed.connect(self._follow_case)

    @property
    def case(self) -> Case | None:
        return self._state.ready

    @property
    def lesions(self) -> tuple[Lesion, ...]:
        return self.case.lesions if self.case else ()

    @property
    def lesion(self) -> Lesion | None:
        chosen = self.index is not None and self.index < len(self.lesions) and not self.candidate
        return self.lesions[self.index or 0] if chosen else None

    @property
    def shown(self) -> Lesion | None:
        return (self.candidate or self.lesion) if self.case else None

    def measurements(self, lesion: Lesion | None) -> Measurements | None:
        """None until a job has made them; `changed` follows."""
        return self.store.get(self.case, lesion) if self.case and lesion else None

    @property
    def printed(self) -> list[Lesion]:
        """The lesion that is shown, and the one it is compared with."""
        others = [] if self.compared is None else self.lesions[self.compared : self.compared + 1]
        return list(dict.fromkeys([self.shown, *others])) if self.shown else []

    def fingerprints(self) -> list[Fingerprint]:
        if (case := self.case) is None or case.training is None:
            return []
        return [fingerprint_of(case, each) for each in self.printed]

    def choose(self, index: int | None, go: bool = False) -> None:
        self.index, self.candidate = index, None
        self._announce(go)

    def look_at(self, candidate: Lesion | None) -> None:
        self.candidate = candidate
        self._announce(go=candidate is not None)

    def compare_with(self, index: int | None) -> None:
        self.compared = index
        self._announce()

    def show_page(self, page: str) -> None:
        self.page = page
        self._announce()

    def add(self, label: str, lesion: Lesion, go: bool = False) -> None:
        named = replace(lesion, name=editing.unused_name(self.lesions), id=new_id())
        lesions = (*self.lesions, named)
        self._state.commit(label, lesions=lesions)
        self.choose(len(lesions) - 1, go)

    def kept_as(self, candidate: Lesion) -> int | None:
        """The place of the lesion that holds most of a candidate."""
        for index, lesion in enumerate(self.lesions):
            if 2 * lesion.shared_voxels(candidate) > candidate.voxels:
                return index
        return None

    def keep_candidate(self) -> None:
        """Take the candidate in hand as a lesion, but never twice."""
        if self.candidate is not None:
            if (index := self.kept_as(self.candidate)) is None:
                self.add("Keep candidate", self.candidate)
            else:
                self.choose(index)

    def change(self, label: str, old: Lesion, new: Lesion, continuous: bool = False) -> None:
        """A run of `continuous` changes, such as typing, is one step to undo.

        A lesion with no voxels left is removed.
        """
        if new is old or old not in self.lesions:
            return
        history = self._state.history
        latest = history.past and history.past[-1][0] == label and not history.future
        going_on = continuous and latest and self._run == (label, old)
        lesions = [new if each is old else each for each in self.lesions]
        kept = tuple(each for each in lesions if each.voxels)
        self._state.commit(None if going_on else label, lesions=kept)
        self._run = (label, new)
        if not new.voxels:
            self.window.tell(f"Nothing is left of {old.name}. Undo brings it back.")

    def annotate(self, label: str, continuous: bool = False, **entries: Any) -> None:
        if lesion := self.lesion:
            self.change(label, lesion, replace(lesion, **entries), continuous)

    def set_ftv(self, label: str, rule: FtvRule, continuous: bool = False) -> None:
        if (lesion := self.lesion) and rule != lesion.ftv:
            self.change(label, lesion, replace(lesion, ftv=rule), continuous)

    def remove(self) -> None:
        if lesion := self.lesion:
            kept = tuple(each for each in self.lesions if each is not lesion)
            self._state.commit("Delete lesion", lesions=kept)

    def grow(self, point_mm: Point, join: bool = False) -> None:
        """A new lesion, or with `join` more of the chosen one. A click on a lesion chooses it."""
        if (case := self.case) is None:
            return None
        voxel = case.exam.grid.nearest_voxel(point_mm)
        held = [index for index, each in enumerate(case.lesions) if each.holds(voxel)]
        if held and not join:
            return self.choose(held[-1])

        def done(grown: Lesion) -> None:
            if join and (lesion := self.lesion):
                self.change("Extend lesion", lesion, editing.joined(lesion, grown))
            else:
                self.add("Grow lesion", grown)

        steps = growing(case.exam, case.preprocessing, point_mm)
        tell = self.window.tell
        return self.session.jobs.start(
            GROWING, steps, done, on_error=lambda error: tell(str(error))
        )

    def set_threshold(self, level_percent: float) -> None:
        case, lesion = self.case, self.lesion
        if case is None or lesion is None:
            return

        def regrow() -> Steps[Lesion]:
            seed_mm = lesion.seed_mm or innermost_point(lesion, case.exam.grid)
            grown = yield from growing(
                case.exam, case.preprocessing, seed_mm, level_percent=level_percent
            )
            return editing.regrown(lesion, grown)

        self.session.jobs.start(
            GROWING,
            regrow(),
            lambda grown: self.change("Change threshold", lesion, grown, continuous=True),
            on_error=lambda error: self.window.tell(str(error)),
            on_end=self.changed.emit,
            quiet=True,
        )

    def _start_afresh(self) -> None:
        self.index = self.candidate = self.compared = self.draft = None
        self._run = self._known = self.listed = ()
        self.store.clear()

    def _follow_case(self) -> None:
        """After an undo or a deletion, keep hold of the same lesions where they still exist."""
        if self.case is not None:
            before, self._known = self._known, self.lesions
            if len(before) != len(self._known):
                fresh = [at for at, each in enumerate(self._known) if each not in before]
                self.compared = self._place_now(before, self.compared)
                self.index = fresh[0] if fresh else self._place_now(before, self.index)
        self._announce()

    def _place_now(self, before: tuple[Lesion, ...], index: int | None) -> int | None:
        kept = index is not None and before[index] in self._known
        return self._known.index(before[index or 0]) if kept else None

    def _announce(self, go: bool = False) -> None:
        case, shown = self.case, self.shown
        if case is not None:
            wanted = dict.fromkeys(each for each in (shown, *case.lesions, *self.listed) if each)
            self.store.keep_only(list(wanted))
            due = [each for each in wanted if self.measurements(each) is None]
            # One at a time, or each change would measure a large lesion on one more thread.
            if due and not self.session.jobs.running(_MEASURE_JOB):
                steps = single_step("Measuring", partial(measured, case, due[0]))
                take = partial(self._take, case, due[0])
                self.session.jobs.start(_MEASURE_JOB, steps, take, quiet=True)
            if self.page and self._prepared() is not case.preprocessing:
                self._prepared = ref(case.preprocessing)
                self.session.jobs.start(
                    _LANDMARKS_JOB, _preparing(case), lambda _: self._redraw(), quiet=True
                )
        if go and case and shown:
            self._state.reveal(innermost_point(shown, case.exam.grid))
        self._redraw()

    def _take(self, case: Case, lesion: Lesion, found: Measurements) -> None:
        self.store.put(case, lesion, found)
        self._announce()

    def _redraw(self) -> None:
        self.changed.emit()
        self.session.layers.changed.emit()


def _preparing(case: Case) -> Steps[None]:
    """Measuring one voxel finds the nipples and loads the libraries before the first click."""
    yield Progress("Measuring", 0)
    measured(case, Lesion("", (0, 0, 0), np.ones((1, 1, 1), bool)))
