"""The study's other series, such as T2 and diffusion, listed and read for the panes."""

from functools import partial
from typing import TYPE_CHECKING

from kinemap.arrays import Array
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.contents import PaneContent
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.phase_times import Timing

if TYPE_CHECKING:
    from kinemap.io.exams.companions import Companion


_COMPANIONS_JOB = JobKind("companions")
_COMPANION_JOB = JobKind("companion")


class Companions:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._session, self._viewer = session, views.viewer
        self._read: dict[str, Subject | None] = {}
        """By the series' key. None while it is being read."""
        session.state.opened.connect(self._read.clear)
        views.viewer.series_wanted.connect(self._list)

    def _list(self) -> None:
        from kinemap.io.exams.companions import list_companions

        def take(found: tuple["Companion", ...]) -> None:
            self._viewer.offer_series(
                [PaneContent(each.key, each.label, partial(self._subject, each)) for each in found]
            )

        case, jobs = self._session.state.ready, self._session.jobs
        if case is not None and not jobs.running(_COMPANIONS_JOB):
            jobs.start(_COMPANIONS_JOB, list_companions(case.exam), take, quiet=True)

    def _subject(self, companion: "Companion") -> Subject | None:
        from kinemap.io.exams.companions import read_companion

        def take(volume: tuple[Array, Grid]) -> None:
            values, grid = volume
            self._read[companion.key] = Subject(Exam(values[None], grid, Timing(1, None)))
            self._session.layers.changed.emit()

        if companion.key not in self._read and (case := self._session.state.ready):
            self._read[companion.key] = None
            steps = read_companion(case.exam, companion)
            self._session.jobs.start(_COMPANION_JOB.of(companion.key), steps, take)
        return self._read.get(companion.key)
