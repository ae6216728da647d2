"""Motion correction of each exam as it opens, behind the first lattice."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from kinemap.gui.features.motion.switch import Switch, switch
from kinemap.gui.state.job_kinds import REANALYSING, TRAINING, JobKind
from kinemap.gui.state.session import Session
from kinemap.imaging.exam import Exam
from kinemap.imaging.registration.motion_correction import as_scanned
from kinemap.progress import single_step

REGISTERING = JobKind("register the phases")


class AutomaticCorrection(QObject):
    """Settles a provisional case: as it is if the patient lay still, and else corrected.

    `on_corrected` is called once the corrected images are in the case, before it is settled. If the
    work is cancelled or fails, the case is settled as scanned.
    """

    def __init__(
        self, parent: QObject, session: Session, on_corrected: Callable[[Switch], object]
    ) -> None:
        super().__init__(parent)
        self._session, self._state, self._on_corrected = session, session.state, on_corrected
        self._tried: Exam | None = None
        session.jobs.changed.connect(self._go_on)
        session.state.opened.connect(self._forget)

    def _forget(self) -> None:
        self._tried = None

    def _waiting(self) -> bool:
        """Whether the case is provisional, and no job is on its way to settling it."""
        busy = any(map(self._session.jobs.running, (TRAINING, REANALYSING, REGISTERING)))
        return self._state.provisional and self._state.ready is not None and not busy

    def _go_on(self) -> None:
        if not self._waiting() or (case := self._state.case) is None:
            return
        if self._tried is case.exam:
            # Later, since no job is running for a moment when one takes the place of another.
            QTimer.singleShot(0, self, self._give_up)
        else:
            self._tried = case.exam
            self._session.jobs.start(REGISTERING, switch(case, None), self._registered)

    def _registered(self, made: Switch) -> None:
        if self._state.case is None or self._state.case.exam is not self._tried:
            return
        if self._session.jobs.running(REANALYSING):  # The user's change comes first.
            self._forget()
        elif not made.correction.fields:
            self._settle()
        else:
            exam = single_step("Correcting motion", lambda: made.exam)
            self._session.runner.replace_exam(None, exam, lambda: self._corrected(made))

    def _corrected(self, made: Switch) -> None:
        self._state.history.clear()  # Undo must not lead back to the images as scanned.
        self._on_corrected(made)
        self._settle()

    def _give_up(self) -> None:
        if self._waiting() and (case := self._state.case) and self._tried is case.exam:
            self._state.history.clear()
            self._state.commit(None, exam=as_scanned(case.exam))
            self._settle()

    def _settle(self) -> None:
        self._forget()
        self._state.settle()
