"""Noticing motion, correcting it, and seeing what the correction did."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QToolButton

from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.gui.features.motion.before import uncorrected_case
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.progress import Progress, Steps

if TYPE_CHECKING:
    from kinemap.gui.features.motion.switch import Switch
    from kinemap.imaging.registration.motion_correction import MotionCorrection
    from kinemap.imaging.registration.motion_estimate import Motion

_MOTION_JOB = JobKind("motion")
_BEFORE_JOB = JobKind("before")
BEFORE = "BEFORE correction"


class MotionTools:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._window, self._session = window, session
        self._state = session.state
        self._examined = False
        self._scanned: Case | None = None
        """The latest case without correction."""
        self._before: tuple[tuple[object, ...], Case] | None = None
        """The uncorrected case, and what of the corrected one it was made from."""
        self.correct = window.add_action(
            "Tools/motion",
            "Correct &motion",
            self._switch,
            "Ctrl+M",
            checkable=True,
            tip="Move every phase to where the patient lay before contrast",
        )
        self.flip = window.add_action(
            "Tools/motion",
            "Show &before correction",
            self._flip,
            "F",
            checkable=True,
            needs="nothing",
            tip="Flip between the phases as scanned and as corrected",
        )
        self.arrows = window.add_action(
            "Tools/motion",
            "Show the &displacement",
            lambda _: session.layers.changed.emit(),
            checkable=True,
            needs="nothing",
            tip="Arrows for how far this phase had moved",
        )
        self.flip.setIconText("Before")
        views.viewer.add_button(self.flip)
        session.switches["displacement"] = self.arrows
        session.layers.slices.append(self._draw)
        self._state.opened.connect(self._start_afresh)
        self._state.case_changed.connect(self._refresh)
        self._refresh()

    def _correction(self) -> "MotionCorrection | None":
        case = self._state.ready
        if case is None or not case.exam.motion_corrected:
            return None
        from kinemap.imaging.registration.motion_correction import correction_of

        return correction_of(case.exam)

    def _start_afresh(self) -> None:
        self._before, self._scanned, self._examined = None, None, False

    def _refresh(self) -> None:
        case, correction = self._state.ready, self._correction()
        corrected = case is not None and case.exam.motion_corrected
        moved = correction is not None and bool(correction.fields)
        self.correct.setChecked(corrected)
        self.flip.setChecked(moved and self._state.stand_in is not None)
        for action in (self.flip, self.arrows):
            action.setEnabled(moved)
            action.setVisible(moved)
        for button in self.flip.associatedObjects():
            if isinstance(button, QToolButton):
                button.setVisible(moved)
        if not corrected:
            self._before, self._scanned = None, case or self._scanned
            self._window.notices.dismiss("corrected")
        else:
            self._window.notices.dismiss("motion")
            self._examined = True
        if case and case.training and not self._examined:
            self._examined = True
            self._session.jobs.start(_MOTION_JOB, _estimating(case), self._notice, quiet=True)

    def _notice(self, motion: "Motion") -> None:
        case = self._state.case
        if motion.matters and case is not None and not case.exam.motion_corrected:
            text = (
                f"The patient moved, by up to about {motion.distance_mm:.0f} mm (phase "
                f"{motion.phase + 1}). That can fake enhancement or wash-out at edges."
            )
            self._window.notices.post("motion", text, {"Correct motion": self.correct.trigger})

    def _switch(self, on: bool) -> None:
        self._refresh()  # The tick follows the case, which changes only when the job is done.
        if (case := self._state.ready) is None:
            return
        undone = self._correction()
        if not on and undone is None:
            raise InputError("The uncorrected phases are not at hand. Undo, or open the original.")
        made: list[Switch] = []

        def steps() -> Steps[Exam]:
            yield Progress("Measuring motion", 0)
            from kinemap.gui.features.motion.switch import switch

            made.append((yield from switch(case, undone)))
            return made[0].exam

        label = "Correct motion" if on else "Remove the correction"
        self._session.runner.replace_exam(label, steps(), lambda: self._done(*made))

    def _done(self, made: "Switch") -> None:
        if (case := self._state.case) is None:
            return
        if case.lesions and made.correction.fields:
            self._state.commit(None, lesions=tuple(map(made.outline, case.lesions)))
        if not case.exam.motion_corrected:
            return
        correction, motion = made.correction, made.largest
        text = case.exam.notes[-1]
        buttons: dict[str, Callable[[], object]] = {}
        if correction.fields:
            text += (
                f" Phase {motion.phase + 1} had moved most, by about {motion.distance_mm:.1f} mm."
            )
            text += " The outlines moved with their lesions." * bool(case.lesions)
            text += " F flips between before and after."
            if not self.arrows.isChecked():
                buttons = {"Show the displacement": self.arrows.trigger}
        self._window.notices.post("corrected", text, buttons)

    def _flip(self, before: bool) -> None:
        case, correction = self._state.ready, self._correction()
        if not before or case is None or correction is None:
            self._session.jobs.cancel(_BEFORE_JOB)
            self._state.show_stand_in(None)
            return
        made_from = (case.exam, case.colouring, case.training, case.region)

        def show(uncorrected: Case) -> None:
            self._before = (made_from, uncorrected)
            if self._state.case is case:
                date = f", {case.exam.identity.date or 'date unknown'}" * bool(self._state.prior)
                self._state.show_stand_in(Subject(uncorrected.exam, uncorrected, BEFORE + date))

        if self._before is not None and self._before[0] == made_from:
            show(self._before[1])
        else:
            steps = uncorrected_case(case, correction.original, self._scanned)
            self._session.jobs.start(_BEFORE_JOB, steps, show, on_end=self._refresh)

    def _draw(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        own = subject.case is self._state.case or subject is self._state.stand_in
        if self.arrows.isChecked() and own and (correction := self._correction()) and subject.case:
            from kinemap.drawing.slices.displacement_arrows import draw_displacement

            field = correction.fields.get(self._state.style.phase_in(subject.exam))
            draw_displacement(painter, viewport, field, subject.case.preprocessing.tissue)


def _estimating(case: Case) -> Steps["Motion"]:
    yield Progress("Measuring motion", 0)
    from kinemap.imaging.registration.motion_estimate import estimate_motion

    return (yield from estimate_motion(case.exam, case.region.mask))


def install(window: Window, session: Session, views: Views) -> MotionTools:
    return MotionTools(window, session, views)
