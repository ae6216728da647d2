"""Opening a study's patient in the main window, with the chosen tiles' voxels lit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from kinemap.arrays import Mask
from kinemap.errors import InputError
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import file_to_open, show_error
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.exam import Source
from kinemap.progress import single_step
from kinemap.workflow.study.extraction import StudyExam
from kinemap.workflow.study.revisiting import exam_of, manifest_place, voxels_on_tiles
from kinemap.workflow.study.study_file import OpenedStudy, SavedStudyLesion

LIGHTING = JobKind("light a study's tiles")


class PatientVisit(QObject):
    """The voxels are lit once the exam has been corrected for motion, as it was in the study."""

    def __init__(self, parent: QWidget, session: Session, folder: Path, study: OpenedStudy) -> None:
        super().__init__(parent)
        self._parent, self._session, self._study = parent, session, study
        self._manifest = manifest_place(folder)
        self._asked: StudyExam | None = None
        self._opened: StudyExam | None = None
        self._waiting: Callable[[], object] | None = None
        session.state.opened.connect(self._note_opening)
        session.state.case_changed.connect(self._go_on)

    def open(self, lesion: SavedStudyLesion, tiles: frozenset[int]) -> bool:
        """Gives whether the exam was found."""
        title, kinds = "Where is the study's table of exams?", "Tables (*.csv *.tsv *.xlsx *.xls)"
        if (manifest := self._manifest or file_to_open(self._parent, title, kinds)) is None:
            return False
        try:
            exam = exam_of(manifest, self._study, lesion)
        except InputError as error:
            show_error(self._parent, str(error))
            return False
        self._manifest, self._waiting = manifest, partial(self._light, exam, lesion, tiles)
        shown = self._opened
        if shown and (shown.source, shown.workspace) == (exam.source, exam.workspace):
            self._go_on()
        else:
            self._asked, self._opened = exam, None
            self._session.runner.open(Source((exam.workspace,)) if exam.workspace else exam.source)
        return True

    def _note_opening(self) -> None:
        """The user may also open another exam, or the one that was asked for may fail."""
        asked, case = self._asked, self._session.state.case
        paths = asked and tuple(path.absolute() for path in asked.source.paths)
        is_asked = asked and case and (asked.workspace or case.exam.source.paths == paths)
        self._asked, self._opened = None, asked if is_asked else None

    def _go_on(self) -> None:
        if self._opened and self._waiting and self._session.state.settled is not None:
            waiting, self._waiting = self._waiting, None
            waiting()

    def _light(self, exam: StudyExam, lesion: SavedStudyLesion, tiles: frozenset[int]) -> None:
        state = self._session.state
        if (case := state.settled) is None:
            return

        def show(voxels: Mask) -> None:
            if state.case is not None and state.case.exam.grid is case.exam.grid:
                state.reveal(lesion.inside_mm)
                state.select(Selection(mask=voxels))
                state.reveal_selection()

        work = partial(voxels_on_tiles, case, exam, self._study, lesion.number, tiles)
        self._session.jobs.start(LIGHTING, single_step("Finding the study's curves", work), show)
