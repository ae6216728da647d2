"""Keeps the comparison with the prior exam in step with the case."""

import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QDockWidget

from kinemap.errors import InputError
from kinemap.gui.features.follow_up.marks import FollowUpLayers
from kinemap.gui.features.follow_up.opener import READING_PRIOR, Opener
from kinemap.gui.features.follow_up.prior_view import PriorSubject, PriorView
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Camera
from kinemap.gui.views.exam_views import Views
from kinemap.gui.views.slice_pane import SlicePane
from kinemap.gui.widgets import plain_label
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.findings.outlines import growing
from kinemap.imaging.follow_up.cautions import same_patient
from kinemap.imaging.follow_up.changes import Change
from kinemap.imaging.geometry.grid import Point
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.workflow.follow_up.change_table import write_changes
from kinemap.workflow.follow_up.visits import FollowUp, follow_up
from kinemap.workflow.saving.saved_exam import save_exam
from kinemap.workflow.saving.workspace import SavedPrior

COMPARING = JobKind("follow-up")
CLOSE_UP_MM = 130.0
"""About the width of one breast."""
DOCK_WIDTH = 280


class VisitComparison(QObject):
    changed = Signal()

    def __init__(self, window: Window, session: Session, views: Views, dock: QDockWidget) -> None:
        super().__init__(window)
        self.window, self.session, self.views = window, session, views
        self._state, self._dock = session.state, dock
        self.opener = Opener(window, session, self._begin)
        self.marks = FollowUpLayers(session, views, lambda: self.change)
        self.dates = plain_label()
        window.statusBar().addPermanentWidget(self.dates)
        self.result: FollowUp | None = None
        self.pane: SlicePane | None = None
        self.row = 0
        self.picks_mm: dict[str, Point] = {}
        self._exam: Exam | None = None
        self._asked: tuple[object, ...] = ()
        self._close_up: Camera | None = None
        self._restored = False
        self._saved_map: PrototypeMap | None = None
        """The map of the workspace that the prior came with, which is not trained again."""
        self._state.case_changed.connect(self._update)
        dock.visibilityChanged.connect(self.marks.follow_dock)

    @property
    def fresh(self) -> bool:
        result, case = self.result, self._state.case
        if result is None or case is None:
            return False
        return _inputs(case, self.picks_mm) == _inputs(result.current, result.picks_mm)

    @property
    def changes(self) -> tuple[Change, ...]:
        """None are given while they are out of date."""
        return self.result.changes if self.result and self.fresh and self._state.ready else ()

    @property
    def change(self) -> Change | None:
        return self.changes[min(self.row, len(self.changes) - 1)] if self.changes else None

    @property
    def work(self) -> tuple[object, object]:
        if self._exam is not None:
            return self._exam.source.digest, self.picks_mm
        awaited = self.opener.awaited
        return (awaited.exam.digest, awaited.picks_mm) if awaited else (None, {})

    def saved(self, folder: Path) -> SavedPrior | None:
        if self._exam is None:
            return self.opener.awaited
        return SavedPrior(save_exam(self._exam, folder), self.picks_mm)

    def close(self) -> None:
        self.session.jobs.cancel(READING_PRIOR)
        self.session.jobs.cancel(COMPARING)
        self.window.notices.dismiss("prior")
        self.window.notices.dismiss("stopped")
        if self._state.camera is self._close_up:
            self._state.move_camera(Camera())
        self._exam = self.result = self.opener.awaited = None
        self.picks_mm, self.row, self._asked = {}, 0, ()
        if self.pane is not None:
            self.views.viewer.remove_pane(self.pane)
            self.pane = None
        self._dock.hide()
        if self._state.prior is not None:
            self._state.set_prior(None)
        self._announce()

    def choose(self, row: int) -> None:
        self.row = row
        change, case, prior = self.change, self._state.ready, self._state.prior
        if change and change.current and case:
            self._go_to(change.current.centre_mm, case.exam)
        elif change and change.prior and prior and case:
            self._go_to(prior.shared(change.prior.centre_mm), case.exam)
        self._announce()

    def pick(self, as_new: bool) -> None:
        """Take what enhances at the cursor in the prior exam as a lesion, or as the chosen one."""
        prior, change = self._state.prior, self.change
        if prior is None or (case := prior.case) is None:
            return
        at_mm, rows = prior.own(self._state.cursor_mm), len(self.changes)
        key = uuid.uuid4().hex if as_new or change is None else self.key_of(change)

        def take(_: object) -> None:
            self.row = rows if as_new or change is None else self.row
            self._set_picks(self.picks_mm | {key: at_mm})

        steps = growing(case.exam, case.preprocessing, at_mm)
        self.session.jobs.start(
            READING_PRIOR, steps, take, on_error=lambda e: self.window.tell(str(e))
        )

    def forget_pick(self) -> None:
        if change := self.change:
            chosen = self.key_of(change)
            self._set_picks({key: at for key, at in self.picks_mm.items() if key != chosen})

    def key_of(self, change: Change) -> str:
        """Where one of the `changes` has its pick in `picks_mm`, or would have it."""
        own = [each.lesion_id for each in self.changes if each.lesion_id is not None]
        keys = [*own, *(key for key in self.picks_mm if key not in own)]
        return keys[self.changes.index(change)]

    def export(self) -> None:
        if (result := self.result) is None or not self.changes:
            raise InputError("No lesion is compared yet. Mark one in the current exam first.")
        self.session.exports.save_as(
            self.window,
            "Export the changes",
            "changes.csv",
            "CSV (*.csv)",
            lambda path: write_changes(path, result),
        )

    def _go_to(self, point_mm: Point, exam: Exam) -> None:
        """Half the room makes a lesion too small to read, so zoom in unless the user has zoomed."""
        zoom = exam.grid.shape[2] * exam.grid.spacing_mm[2] / CLOSE_UP_MM
        self._state.reveal(point_mm)
        if self._state.camera == Camera() and zoom > 1:
            self._close_up = Camera(zoom, point_mm)
            self._state.move_camera(self._close_up)

    def _set_picks(self, picks_mm: dict[str, Point]) -> None:
        self.picks_mm = picks_mm
        self._update()

    def _begin(self, prior: Exam, picks_mm: dict[str, Point]) -> None:
        restored = self.opener.awaited is not None
        self.close()
        self._exam, self._restored = prior, restored
        case = self._state.case
        self._saved_map = case.map if restored and case and case.training else None
        self._set_picks(dict(picks_mm))

    def _update(self) -> None:
        case, earlier = self._state.ready, self.result
        if case is None or self._exam is None or self._asked == _inputs(case, self.picks_mm):
            return
        self._asked = _inputs(case, self.picks_mm)
        prior = self._state.prior
        if earlier and prior and earlier.current.training is not case.training:
            # Its tiles are those of another map until the job is done.
            self._state.set_prior(replace(prior, case=replace(earlier.prior, training=None)))
        shared_map = case.training is not None and case.map is not self._saved_map
        steps = follow_up(case, self._exam, self.picks_mm, earlier, shared_map)
        self.window.notices.dismiss("stopped")
        ended = partial(QTimer.singleShot, 0, self, self._offer_to_go_on)
        self.session.jobs.start(COMPARING, steps, self._show, on_error=self._fail, on_end=ended)
        self._announce()

    def _offer_to_go_on(self) -> None:
        """After Cancel, the prior's colours may no longer be those of the legend."""
        if self._exam is None or self.fresh or self.session.jobs.running(COMPARING):
            return
        self._asked = ()
        text = "The comparison with the prior exam was stopped, and is out of date."
        buttons = {"Go on": self._update, "Close the prior exam": self.close}
        self.window.notices.post("stopped", text, dict(buttons))
        self._announce()

    def _fail(self, error: InputError) -> None:
        self.close()
        self.window.show_error(str(error))

    def _show(self, result: FollowUp) -> None:
        earlier, self.result, self._exam = self.result, result, result.prior.exam
        current, shown = result.current, self._state.ready
        if (
            shown
            and self._asked == _inputs(shown, self.picks_mm)
            and shown.training is not current.training
        ):
            # The map was trained again, on both visits.
            self._asked = _inputs(current, self.picks_mm)
            self._state.commit(None, training=current.training, colouring=current.colouring)
        who = result.prior.exam.identity
        title = f"PRIOR, {who.date or 'date unknown'}"
        if not same_patient(who, result.current.exam.identity):
            name = who.readable_name
            title += f", {', '.join(filter(None, (name, who.patient_id))) or 'patient unknown'}"
        subject = PriorSubject(result.prior.exam, result.prior, title, alignment=result.alignment)
        self._state.set_prior(subject)
        if self.pane is None:
            self.pane = SlicePane(PriorView(self.session, self.views))
            self.views.viewer.add_pane(self.pane, beside_main=True)
            self._dock.show()
            self._dock.raise_()
            self.window.resizeDocks([self._dock], [DOCK_WIDTH], Qt.Orientation.Horizontal)
            if not self._restored:
                self.choose(0)
        if earlier is None or earlier.cautions != result.cautions:
            self.window.notices.dismiss("prior")
            if result.cautions:
                self.window.notices.post("prior", " ".join(result.cautions))
        if earlier is not None and len(result.current.lesions) > len(earlier.current.lesions):
            self.row = len(result.current.lesions) - 1
        self._announce()

    def _announce(self) -> None:
        self.dates.setText(f"{self.result.dates}  " if self.result else "")
        self.changed.emit()
        self.session.layers.changed.emit()


def _inputs(case: Case, picks_mm: Mapping[str, Point]) -> tuple[object, ...]:
    return case.exam, case.colouring, case.training, case.lesions, picks_mm
