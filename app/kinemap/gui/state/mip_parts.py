"""The volumes that the MIPs are projected from, made in jobs and shared by every MIP on screen."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.state.window_state import State
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection, selected_voxels
from kinemap.imaging.mip import Columns, Turn, colour_columns, columns_of, subtraction_columns
from kinemap.progress import Steps, single_step

_MIP_JOB = JobKind("mip")
_HEAD_START_S = 0.03
"""A new selection is painted on the slices first, and in a drag only the last one is projected."""


class MipParts(QObject):
    changed = Signal()

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state)
        self._state, self._jobs = state, jobs
        self.columns: dict[str, Columns] = {}
        """Those that are ready, of "grey", "colours", "selection" and its "habitat"."""
        self._made_from: dict[str, tuple[object, ...]] = {}
        self._in_colour = False
        state.opened.connect(self._forget)
        for signal in (state.case_changed, state.selection_changed, state.style_changed):
            signal.connect(self._refresh)

    def want_colours(self, wanted: bool) -> None:
        """Only the large MIPs show the colours and the selection's habitat."""
        self._in_colour = wanted
        self._refresh()

    def take_grey(self, columns: Columns) -> None:
        """Take the open case's usual subtraction, which was projected before it was opened."""
        if not self._state.style.outside_in_full:
            self._jobs.cancel(_MIP_JOB.of("grey"))
            self._take("grey", columns)

    def _forget(self) -> None:
        self.columns.clear()
        self._made_from.clear()

    def _refresh(self) -> None:
        case, selection, style = self._state.case, self._state.selection, self._state.style
        if case is None or case.training is None:  # The map comes first.
            return
        grey = (case.exam, case.region, case.colour_settings.early_s, style.outside_in_full)
        coloured = (*grey, case.colouring)
        self._keep(case, "grey", grey, subtraction_columns)
        self._keep(case, "colours", coloured * self._in_colour, colour_columns)
        habitat = Selection(selection.soft) if self._in_colour else Selection()
        for part, chosen in (("selection", selection), ("habitat", habitat)):
            basis = (*coloured, selection) if chosen else ()
            self._keep(case, part, basis, partial(_selected, chosen))

    def _keep(
        self,
        case: Case,
        part: str,
        basis: tuple[object, ...],
        make: Callable[[Case, bool], Steps[Columns]],
    ) -> None:
        """Make a part again when what it is made from has changed. The old one shows meanwhile."""
        if self._made_from.get(part, ()) == basis:
            return
        self._made_from[part] = basis
        self._jobs.cancel(_MIP_JOB.of(part))
        if basis:
            steps = _tried(make(case, self._state.style.outside_in_full))
            self._jobs.start(_MIP_JOB.of(part), steps, partial(self._take, part), quiet=True)
        elif self.columns.pop(part, None):
            self.changed.emit()

    def _take(self, part: str, columns: Columns) -> None:
        self.columns[part] = columns
        self.changed.emit()


def _selected(selection: Selection, case: Case, in_full: bool) -> Steps[Columns]:
    time.sleep(_HEAD_START_S)
    mask = yield from single_step("Projecting", lambda: selected_voxels(case, selection, in_full))
    return columns_of(mask, case.exam.grid)


def _tried(steps: Steps[Columns]) -> Steps[Columns]:
    """Project a little in the job, so that the kernel is not first loaded while painting."""
    columns = yield from steps
    Turn(Columns(columns.grid, columns.places[:1], columns.values[:1]), 0).picture()
    _ = columns.greatest
    return columns
