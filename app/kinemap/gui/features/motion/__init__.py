"""Motion correction in the window: switching it off and on, and seeing what it did."""

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QToolButton

from kinemap.drawing.slices.displacement_arrows import draw_displacement
from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.gui.features.motion.automatic import AutomaticCorrection
from kinemap.gui.features.motion.before import uncorrected_case
from kinemap.gui.features.motion.switch import Switch, switch
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.registration.motion_correction import (
    MotionCorrection,
    correction_of,
    is_registered,
)
from kinemap.imaging.registration.motion_estimate import Motion, estimate_motion
from kinemap.progress import Steps

_MOTION_JOB = JobKind("motion")
_BEFORE_JOB = JobKind("before")
AS_SCANNED = "AS SCANNED"


class MotionTools:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._window, self._session = window, session
        self._state = session.state
        self._examined = False
        self._before: tuple[tuple[object, ...], Case] | None = None
        """The uncorrected case, and what of the corrected one it was made from."""
        self.correct = window.add_action(
            "Tools/motion",
            "Correct &motion",
            self._switch,
            "Ctrl+M",
            checkable=True,
            needs="settled",
            tip="Move every phase to where the patient lay before contrast",
        )
        self.flip = window.add_action(
            "Tools/motion",
            "Show as &scanned",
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
        self.flip.setIconText("As scanned")
        views.viewer.add_button(self.flip)
        session.switches["displacement"] = self.arrows
        session.layers.slices.append(self._draw)
        self.automatic = AutomaticCorrection(window, session, self._done)
        self._state.opened.connect(self._start_afresh)
        self._state.case_changed.connect(self._refresh)
        self._refresh()

    def _correction(self) -> MotionCorrection | None:
        return correction_of(case.exam) if (case := self._state.ready) else None

    def _start_afresh(self) -> None:
        self._before, self._examined = None, False

    def _refresh(self) -> None:
        case, correction = self._state.settled, self._correction()
        registered = case is not None and is_registered(case.exam)
        moved = correction is not None and bool(correction.fields)
        self.correct.setChecked(registered)
        self.flip.setChecked(moved and self._state.stand_in is not None)
        for action in (self.flip, self.arrows):
            action.setEnabled(moved)
            action.setVisible(moved)
        for button in self.flip.associatedObjects():
            if isinstance(button, QToolButton):
                button.setVisible(moved)
        if not moved:
            self._before = None
        if registered:
            self._window.notices.dismiss("motion")
            self._examined = True
        elif case and case.training and not self._examined:
            self._examined = True
            steps = estimate_motion(case.exam, case.region.mask)
            self._session.jobs.start(_MOTION_JOB, steps, self._notice, quiet=True)

    def _notice(self, motion: Motion) -> None:
        case = self._state.case
        if motion.matters and case is not None and not is_registered(case.exam):
            text = (
                f"The patient moved by about {case.exam.grid.length_text(motion.distance_mm)}"
                f" (phase {motion.phase + 1}). That can fake enhancement or wash-out at edges."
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
            made.append((yield from switch(case, undone)))
            return made[0].exam

        label = "Correct motion" if on else "Remove the correction"
        self._session.runner.replace_exam(label, steps(), lambda: self._done(*made))

    def _done(self, made: Switch) -> None:
        if (case := self._state.case) is None:
            return
        if case.lesions and made.correction.fields:
            self._state.commit(None, lesions=tuple(map(made.outline, case.lesions)))
        if made.back:
            return
        motion, text = made.largest, "The patient lay still, so no image was changed."
        if made.correction.fields:
            text = (
                f"Motion was corrected: phase {motion.phase + 1} had moved by about "
                f"{case.exam.grid.length_text(motion.distance_mm, 1)}. "
                "Press F to see the images as scanned."
            )
        self._window.tell(text)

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
                self._state.show_stand_in(Subject(uncorrected.exam, uncorrected, AS_SCANNED + date))

        if self._before is not None and self._before[0] == made_from:
            show(self._before[1])
        else:
            steps = uncorrected_case(case, correction.original)
            self._session.jobs.start(_BEFORE_JOB, steps, show, on_end=self._refresh)

    def _draw(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        own = subject.case is self._state.case or subject is self._state.stand_in
        if self.arrows.isChecked() and own and (correction := self._correction()) and subject.case:
            field = correction.fields.get(self._state.style.phase_in(subject.exam))
            draw_displacement(painter, viewport, field, subject.case.preprocessing.tissue)


def install(window: Window, session: Session, views: Views) -> MotionTools:
    return MotionTools(window, session, views)
