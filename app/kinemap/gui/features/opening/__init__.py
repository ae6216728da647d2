"""What surrounds the opening of an exam: choices, offers, its details, and the recent ones."""

from dataclasses import replace

from kinemap.errors import InputError
from kinemap.gui.features.opening.recent import Recent
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import ask
from kinemap.imaging.exam import Corrections, Source
from kinemap.imaging.registration.motion_correction import change_under_correction
from kinemap.imaging.timing.corrections import apply_corrections
from kinemap.io.exams.found_exams import ASK, BadPhase, ChoiceNeeded


class Opening:
    def __init__(self, window: Window, session: Session) -> None:
        self._window, self._session = window, session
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

        def correct(corrections: Corrections) -> None:
            work = change_under_correction(exam, lambda read: apply_corrections(read, corrections))
            runner.replace_exam("Correct the exam", work)

        details = Details(self._window, self._session, exam)
        details.corrected.connect(correct)
        details.other_series.connect(lambda: runner.open_source(Source(exam.source.paths, (), ASK)))
        # A job that ends meanwhile may put another exam in its place.
        self._session.state.case_changed.connect(details.reject_if_stale)
        details.open()

    def _offer_a_way_on(self, error: InputError, source: Source) -> None:
        from kinemap.gui.features.opening.chooser import Chooser

        window, session = self._window, self._session
        if isinstance(error, ChoiceNeeded):
            chooser = Chooser(window, error)
            chooser.chosen.connect(
                lambda key: session.runner.open_source(replace(source, choice=key))
            )
            chooser.open()
        elif isinstance(error, BadPhase):
            which = f"phase {error.phases[0] + 1}" if len(error.phases) == 1 else "these phases"
            without = error.source
            ask(
                window,
                error.problem,
                {f"Open without {which}": lambda: session.runner.open_source(without)},
            )
        else:
            window.show_error(str(error))

    def _caution(self) -> None:
        window, session = self._window, self._session
        if session.state.case is None:
            return
        exam = session.state.case.exam
        if exam.cautions:
            window.notices.post(
                "exam", " ".join(exam.cautions), {"Exam details…": self.show_details}
            )
        if exam.times_s is None:
            text = "The files give no times for the phases. Wash-out and rates of uptake need them."
            window.notices.post("times", text, {"Enter times…": self.show_details})

    def _drop_request_for_times(self) -> None:
        case = self._session.state.case
        if case is not None and case.exam.times_s is not None:
            self._window.notices.dismiss("times")


def install(window: Window, session: Session) -> Opening:
    return Opening(window, session)
