"""Reading a prior exam, and making sure that it is the same patient's."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kinemap.errors import InputError
from kinemap.gui.features.opening.chooser import Chooser
from kinemap.gui.features.workspaces.document import SUFFIX
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import ask
from kinemap.imaging.exam import Exam, Identity, Source
from kinemap.imaging.follow_up.cautions import patient_doubt
from kinemap.imaging.geometry.grid import Point
from kinemap.io.exams.opening import read_source
from kinemap.io.reading.found_exams import BadPhase, ChoiceNeeded
from kinemap.progress import Progress, Steps, single_step
from kinemap.workflow.follow_up.visits import DEMO_PRIOR, demo_prior
from kinemap.workflow.saving.saved_exam import find_exam
from kinemap.workflow.saving.workspace import SavedPrior, read_workspace

READING_PRIOR = JobKind("prior")


class Opener:
    def __init__(
        self, window: Window, session: Session, accept: Callable[[Exam, dict[str, Point]], object]
    ) -> None:
        self._window, self._session = window, session
        self._accept = accept
        self.awaited: SavedPrior | None = None
        """A workspace's prior exam until it is on screen, so that saving again does not lose it."""

    def open(self, source: Source) -> None:
        from_workspace = source.paths[0].suffix.lower() == SUFFIX
        steps = _of_workspace(source.paths[0]) if from_workspace else read_source(source)
        self.open_exam(steps, lambda error: self._offer_a_way_on(error, source))

    def open_demo(self) -> None:
        self.open_exam(single_step("Making the demo", demo_prior))

    def open_exam(
        self, reading: Steps[Exam], on_error: Callable[[InputError], object] | None = None
    ) -> None:
        self._session.jobs.start(READING_PRIOR, reading, self._confirm, on_error=on_error)

    def restore(self, saved: SavedPrior, folder: Path) -> None:
        def missing(_: InputError) -> None:
            text = "The prior exam of this workspace was not found. Open it again under Tools."
            self._window.notices.post("prior", text)

        self.awaited = saved
        steps = (
            single_step("Making the demo", demo_prior)
            if saved.exam.digest == DEMO_PRIOR
            else find_exam(saved.exam, folder)
        )
        self._session.jobs.start(
            READING_PRIOR, steps, lambda exam: self._accept(exam, saved.picks_mm), on_error=missing
        )

    def _confirm(self, prior: Exam) -> None:
        if (case := self._session.state.case) is None:
            return
        opened = self._session.state.history
        awaited = self.awaited
        picks_mm = (
            awaited.picks_mm if awaited and awaited.exam.digest == prior.source.digest else {}
        )

        def accept() -> None:
            # Another exam may have been opened while the question stood; it has its own history.
            if self._session.state.history is opened:
                self._accept(prior, picks_mm)

        now, before = case.exam.identity, prior.identity
        if not (doubt := patient_doubt(now, before)):
            accept()
            return
        text = f"{doubt}\n\nCurrent: {_named(now)}\nPrior: {_named(before)}"
        ask(self._window, text, {"Compare anyway": accept}, risky=True)

    def _offer_a_way_on(self, error: InputError, source: Source) -> None:
        if isinstance(error, ChoiceNeeded):
            chooser = Chooser(self._window, error)
            chooser.chosen.connect(lambda key: self.open(replace(source, choice=key)))
            chooser.open()
        elif isinstance(error, BadPhase):
            ask(self._window, error.problem, {"Go on without": lambda: self.open(error.source)})
        else:
            self._window.show_error(str(error))


def _of_workspace(path: Path) -> Steps[Exam]:
    yield Progress("Reading the workspace", 0)
    return (yield from find_exam(read_workspace(path).case.exam, path.absolute().parent))


def _named(who: Identity) -> str:
    name = who.readable_name
    parts = (name or "no name", who.patient_id or "no ID", who.date or "date unknown")
    return ", ".join(parts)
