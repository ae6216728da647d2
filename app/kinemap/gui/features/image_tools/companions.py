"""The study's other series, such as T2 and diffusion, listed and read for the panes."""

from functools import partial

from PySide6.QtCore import QObject, Qt, Signal

from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.contents import PaneContent
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.exam import Exam
from kinemap.imaging.series.model import ADC_UNIT, OtherSeries, SeriesInfo, StudySeries
from kinemap.imaging.timing.phase_times import Timing

_LISTING = JobKind("list the other series")
_READING = JobKind("read another series")
_ADC_WHITE = 3.0
"""Free water, so that a grey means the same ADC in every exam."""


class Companions(QObject):
    changed = Signal()
    """`study` has been read."""

    def __init__(self, window: Window, session: Session, views: Views) -> None:
        super().__init__(window)
        self._session, self._viewer = session, views.viewer
        self.study: StudySeries | None = None
        """None until something has asked for it, and it has been read."""
        self._subjects: dict[str, Subject | None] = {}
        """By the series' key. None while it is being read."""
        session.state.opened.connect(self._forget)
        # Queued, since the panes may hear of a new exam before this does.
        views.viewer.series_wanted.connect(self.read_study, Qt.ConnectionType.QueuedConnection)

    def read_study(self) -> None:
        """Start to read `study`, unless it is there or on its way."""
        case, jobs = self._session.state.ready, self._session.jobs
        if case is not None and self.study is None and not jobs.running(_LISTING):
            from kinemap.io.exams.companions import read_study_series

            jobs.start(_LISTING, read_study_series(case.exam), self.take_study, quiet=True)

    def take_study(self, study: StudySeries) -> None:
        self._session.jobs.cancel(_LISTING)
        self.study = study
        self._subjects = {each.info.key: _subject_of(each) for each in study.read}
        self._viewer.offer_series(
            [
                PaneContent(each.key, each.label, partial(self._subject, each), each.role)
                for each in study.listed
            ]
        )
        self.changed.emit()

    def role_of(self, subject: Subject) -> str:
        """Which of the study's best series a pane shows, if any."""
        read = self.study.read if self.study else ()
        shown = (each.info for each in read if self._subjects[each.info.key] is subject)
        return next((info.role for info in shown), "")

    def _forget(self) -> None:
        self.study, self._subjects = None, {}

    def _subject(self, info: SeriesInfo) -> Subject | None:
        from kinemap.io.exams.companions import read_other_series

        def take(series: OtherSeries) -> None:
            self._subjects[info.key] = _subject_of(series)
            self._session.layers.changed.emit()

        if info.key not in self._subjects and (case := self._session.state.ready):
            self._subjects[info.key] = None
            steps = read_other_series(case.exam, info)
            self._session.jobs.start(_READING.of(info.key), steps, take)
        return self._subjects.get(info.key)


def _subject_of(series: OtherSeries) -> Subject:
    exam = Exam(series.values, series.grid, Timing(len(series.values), None))
    if series.info.role == "adc":
        return Subject(exam, unit=ADC_UNIT, white=_ADC_WHITE)
    return Subject(exam, frame_names=series.info.frame_names)
