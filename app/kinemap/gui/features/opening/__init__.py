"""What surrounds the opening of an exam: choices, offers, its details, and the recent ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from kinemap.errors import InputError, Missing
from kinemap.gui.features.opening.recent import Recent
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import ask
from kinemap.imaging.consistency.questions import OpenQuestion
from kinemap.imaging.corrections import apply_corrections
from kinemap.imaging.exam import Corrections, Exam, Question, Source
from kinemap.imaging.registration.motion_correction import (
    change_under_correction,
    corrected_exam,
    is_registered,
)
from kinemap.io.reading.found_exams import ASK, BadPhase, ChoiceNeeded
from kinemap.progress import Steps, span

_ASKED_ANEW = {
    Missing.TIMES: "How far apart were the phases?",
    Missing.GAINS: "If some phases are brighter throughout, as with another receiver gain, give "
    "the factor of each.",
    Missing.SPACING: "Sizes in millimetres need the size of a voxel. Left and right need to know "
    "how the patient lies in this picture.",
}


class Opening:
    """`open_worklist` lists the exams of a folder that holds several."""

    def __init__(
        self, window: Window, session: Session, open_worklist: Callable[[Path], object]
    ) -> None:
        self._window, self._session, self._open_worklist = window, session, open_worklist
        self.recent = Recent(window, session)
        tip = "Check or correct the phases and their times, or choose another series"
        window.add_action("File/details", "E&xam details…", self.show_details, "Ctrl+I", tip=tip)
        session.runner.on_open_error = self._offer_a_way_on
        session.state.opened.connect(self._caution)
        session.state.case_changed.connect(self._drop_request_for_times)

    def show_details(self) -> None:
        from kinemap.gui.features.opening.details import Details

        if (case := self._session.state.ready) is None:
            return
        exam, runner = case.exam, self._session.runner

        details = Details(self._window, self._session, exam)
        details.corrected.connect(self._correct)
        details.question.connect(self.ask_for)
        details.other_series.connect(lambda: runner.open_source(Source(exam.source.paths, (), ASK)))
        # A job that ends meanwhile may put another exam in its place.
        self._session.state.case_changed.connect(details.reject_if_stale)
        details.open()

    def ask_for(self, missing: Missing) -> None:
        """Ask for a fact about the open exam, and go on with the answer."""
        if (case := self._session.state.ready) is not None:
            exam = case.exam
            question = Question(_ASKED_ANEW[missing], missing, exam.gains)
            self._ask(exam, question, self._adopt)

    def _ask(self, exam: Exam, question: Question, go_on: Callable[[Source], object]) -> None:
        from kinemap.gui.features.opening.question import QuestionDialog

        dialog = QuestionDialog(self._window, exam, question)
        dialog.answered.connect(go_on)
        dialog.open()

    def _correct(self, corrections: Corrections) -> None:
        if (case := self._session.state.ready) is not None:
            change = partial(apply_corrections, corrections=corrections)
            work = change_under_correction(case.exam, change)
            self._session.runner.replace_exam("Correct the exam", work)

    def _adopt(self, source: Source) -> None:
        """Keep the work on the exam, unless its geometry changes."""
        from kinemap.io.exams.opening import read_source

        if (case := self._session.state.ready) is None:
            return
        runner, exam = self._session.runner, case.exam

        def rescaled() -> Steps[Exam]:
            read = yield from span(read_source(source), 0, 0.3)
            return (yield from span(corrected_exam(read, is_registered(exam)), 0.3, 1))

        if source.answers == exam.source.answers:
            self._correct(source.corrections)
        elif source.answers.gains != exam.source.answers.gains:
            runner.replace_exam("Rescale the phases", rescaled(), self._caution)
        else:
            runner.open_source(source)

    def _offer_a_way_on(self, error: InputError, source: Source) -> None:
        from kinemap.gui.features.opening.chooser import Chooser

        window, session = self._window, self._session
        if isinstance(error, ChoiceNeeded):
            chooser = Chooser(window, error)
            chooser.chosen.connect(
                lambda key: session.runner.open_source(replace(source, choice=key))
            )
            if error.several_visits and len(source.paths) == 1 and source.paths[0].is_dir():
                chooser.offer_worklist(partial(self._open_worklist, source.paths[0]))
            chooser.open()
        elif isinstance(error, OpenQuestion):
            self._ask(error.exam, error.question, session.runner.open_source)
        elif isinstance(error, BadPhase):
            which = f"phase {error.phases[0] + 1}" if len(error.phases) == 1 else "these phases"
            without = error.source
            ask(
                window,
                str(error),
                {f"Open without {which}": lambda: session.runner.open_source(without)},
            )
        else:
            window.show_error(str(error))

    def _caution(self) -> None:
        window, session = self._window, self._session
        if session.state.case is None:
            return
        exam = session.state.case.exam
        window.notices.dismiss("exam")
        if exam.cautions:
            buttons: dict[str, Callable[[], object]] = {"Exam details…": self.show_details}
            if exam.gains and exam.source.answers.gains is None and exam.source.paths:
                buttons = {"Undo the rescaling": self._undo_rescaling, **buttons}
            window.notices.post("exam", " ".join(exam.cautions), buttons)
        if not exam.grid.sized and exam.source.paths:
            text = "The files give no real voxel size, so nothing is measured in millimetres."
            enter = partial(self.ask_for, Missing.SPACING)
            window.notices.post("geometry", text, {"Enter it…": enter})
        if exam.times_s is None:
            self._request_times("Wash-out needs the phases' times.")

    def _undo_rescaling(self) -> None:
        if (case := self._session.state.ready) is not None:
            source = case.exam.source
            self._adopt(replace(source, answers=replace(source.answers, gains=(1.0,))))

    def _request_times(self, reason: str) -> None:
        from kinemap.gui.features.opening.answer_forms import with_step

        field = QLineEdit(placeholderText="Seconds between phases")
        field.setAccessibleName("Seconds between phases")
        field.setFixedWidth(field.fontMetrics().horizontalAdvance(field.placeholderText()) + 24)

        def use() -> None:
            if (case := self._session.state.ready) is not None:
                try:
                    self._correct(with_step(case.exam, field.text()))
                except InputError as error:
                    self._request_times(str(error))

        field.returnPressed.connect(use)
        buttons = {"Use": use, "Enter times…": self.show_details}
        self._window.notices.post("times", reason, buttons, field=field)

    def _drop_request_for_times(self) -> None:
        case = self._session.state.case
        if case is not None and case.exam.times_s is not None:
            self._window.notices.dismiss("times")


def install(window: Window, session: Session, open_worklist: Callable[[Path], object]) -> Opening:
    return Opening(window, session, open_worklist)
