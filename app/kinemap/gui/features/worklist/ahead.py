"""The next exam of the list, prepared while the reader works on this one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer

from kinemap.gui.state.job_kinds import OPENING, JobKind
from kinemap.gui.state.runner import Opened
from kinemap.gui.state.session import Session
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import for_another_exam
from kinemap.imaging.registration.motion_correction import corrected_exam
from kinemap.progress import Steps
from kinemap.workflow.analysis import prepare_case
from kinemap.workflow.saving.kept_work import kept_path
from kinemap.workflow.worklist.entries import WorklistEntry
from kinemap.workflow.worklist.preparation import FinishedCase, finish_case, source_of

PREPARING = JobKind("prepare the next exam")


@dataclass(frozen=True, eq=False)
class PreparedExam:
    """`kept_at` is when its kept work was last written, as it was being prepared."""

    finished: FinishedCase
    on_open: Callable[[], object] | None
    kept_at: int


class Ahead(QObject):
    """Holds at most one exam. It starts only once the open exam needs no more work.

    `wanted` gives the entry to prepare, if any. An exam that fails, or has a question for the
    reader, is left to be opened in the usual way.
    """

    def __init__(self, session: Session, wanted: Callable[[], WorklistEntry | None]) -> None:
        super().__init__(session.state)
        self._session, self._wanted = session, wanted
        self.prepared: PreparedExam | None = None
        self._basis: tuple[object, ...] = ()
        """All that the exam which is prepared, or was last tried, depends on."""
        self._idle = QTimer(self, singleShot=True, interval=0)
        self._idle.timeout.connect(self._start)
        session.jobs.changed.connect(self.follow)
        session.state.case_changed.connect(self.follow)
        session.state.opened.connect(self.drop)

    def follow(self) -> None:
        """Prepare the wanted exam as soon as nothing else is being done."""
        if self._basis and self._session.jobs.running(OPENING):  # A third exam is being read.
            self.drop()
        if not self._session.jobs.running():
            self._idle.start()

    def take(self, entry: WorklistEntry) -> PreparedExam | None:
        """The entry's exam, if it is ready and up to date. Nothing is held afterwards."""
        prepared, fits = self.prepared, self._basis == self._basis_for(entry)
        self.drop()
        current = prepared and fits and prepared.kept_at == _kept_at(prepared.finished.case.exam)
        return prepared if current else None

    def drop(self) -> None:
        self.prepared, self._basis = None, ()
        self._session.jobs.cancel(PREPARING)

    def stop(self) -> None:
        self._wanted = lambda: None
        self.drop()

    def _basis_for(self, entry: WorklistEntry) -> tuple[object, ...]:
        case, runner = self._session.state.case, self._session.runner
        colours = case and for_another_exam(case.colour_settings)
        return entry.paths, entry.study_uid, colours, runner.map_settings, runner.correct_motion

    def _start(self) -> None:
        case, jobs, entry = self._session.state.settled, self._session.jobs, self._wanted()
        if entry is None or case is None or jobs.running() or self._basis == self._basis_for(entry):
            return
        runner, colours = self._session.runner, for_another_exam(case.colour_settings)
        correct, settings, resume = runner.correct_motion, runner.map_settings, runner.earlier_work

        def afresh(exam: Exam) -> Steps[Opened]:
            exam = yield from corrected_exam(exam, correct)
            return Opened((yield from prepare_case(exam, colours)))

        def steps() -> Steps[PreparedExam]:
            from kinemap.io.exams.opening import read_source

            exam = yield from read_source((yield from source_of(entry)))
            kept_at = _kept_at(exam)
            opened = yield from resume(exam, afresh)
            finished = yield from finish_case(opened.case, settings)
            return PreparedExam(finished, opened.on_open, kept_at)

        self.prepared, self._basis = None, self._basis_for(entry)
        jobs.start(PREPARING, steps(), self._hold, on_error=lambda _: None, quiet=True)

    def _hold(self, prepared: PreparedExam) -> None:
        self.prepared = prepared


def _kept_at(exam: Exam) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns if (path := kept_path(exam)) else 0
    return 0
