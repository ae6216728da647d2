"""The list of candidates of the open exam, found when it is first wanted."""

from PySide6.QtCore import QObject, Signal

from kinemap.arrays import Mask
from kinemap.gui.features.lesions.editor import Editor
from kinemap.gui.state.job_kinds import JobKind
from kinemap.imaging.case.case import Case
from kinemap.imaging.findings.listing import find_findings
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.progress import Steps

_CANDIDATES_JOB = JobKind("candidates")


class Candidates(QObject):
    changed = Signal()
    dropped = Signal()
    """The exam or its colour gate changed, so the list no longer holds."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.found: tuple[Lesion, ...] | None = None
        """None until the search has ended."""
        self._editor, self._jobs = editor, editor.session.jobs
        self._gate: Mask | None = None
        self._latest = -1
        self._then_step = False
        editor.session.state.case_changed.connect(self._drop_if_stale)

    @property
    def searching(self) -> bool:
        return self._jobs.running(_CANDIDATES_JOB)

    def search(self) -> None:
        case = self._editor.case
        if case is not None and self.found is None and not self.searching:
            self._gate = case.enhancing
            self._jobs.start(
                _CANDIDATES_JOB, _finding(case), self._deliver, on_end=self.changed.emit
            )
            self.changed.emit()

    def look_at(self, place: int) -> None:
        if self.found:
            self._latest = place % len(self.found)
            self._editor.look_at(self.found[self._latest])

    def step(self, way: int = 1) -> None:
        self._then_step = self.found is None
        self.search()
        self.look_at(max(self._latest, 0) + way if way < 0 else self._latest + way)

    def _deliver(self, found: tuple[Lesion, ...]) -> None:
        self.found = self._editor.listed = found
        self._editor.look_at(self._editor.candidate)
        self.changed.emit()
        if self._then_step:
            self.step()

    def _drop_if_stale(self) -> None:
        case = self._editor.session.state.case
        if self._gate is not None and case is not None and case.enhancing is not self._gate:
            self.found, self._gate, self._latest, self._then_step = None, None, -1, False
            self._jobs.cancel(_CANDIDATES_JOB)
            self._editor.listed = ()
            self._editor.look_at(None)
            self.dropped.emit()
            self.changed.emit()


def _finding(case: Case) -> Steps[tuple[Lesion, ...]]:
    return find_findings(case.exam, case.preprocessing)
