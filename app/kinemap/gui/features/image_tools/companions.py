"""The study's other series, such as T2 and diffusion, beside the exam and linked by position."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs
from PySide6.QtGui import QPainter, QPaintEvent

from kinemap.arrays import Array
from kinemap.drawing.primitives.canvas import Align, draw_text
from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.exam_views import Views
from kinemap.gui.views.slice_pane import SlicePane
from kinemap.gui.views.slice_view import SliceView
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.phase_times import Timing

if TYPE_CHECKING:
    from kinemap.io.exams.companions import Companion
    from kinemap.workflow.saving.workspace import Workspace


_COMPANIONS_JOB = JobKind("companions")
_COMPANION_JOB = JobKind("companion")


class CompanionView(SliceView):
    """It has a window and level of its own, and says so when the cursor is beyond its slices."""

    _style = SliceStyle()

    def slice_style(self) -> SliceStyle:
        return self._style

    def restyle(self, **changes: Any) -> None:
        self._style = replace(self._style, **changes)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (viewport := self.viewport()) and not viewport.holds(self.state.cursor_mm):
            with QPainter(self) as painter:
                text = "The cursor is beyond this series"
                draw_text(painter, viewport.rect, text, HIGHLIGHT, Align.AlignCenter, shadow=True)


class Companions:
    work = looks = None

    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._session, self._views = session, views
        self.panes: dict[str, SlicePane] = {}
        """By the series' key."""
        self._found: tuple[Companion, ...] | None = None
        self.menu = window.add_menu("View/layout", "Other s&eries")
        self.menu.aboutToShow.connect(self._list)
        session.state.opened.connect(self._forget)
        session.persistent.append(self)

    def saved_into(self, workspace: "Workspace", folder: Path) -> "Workspace":
        view = structs.replace(workspace.view, other_series=tuple(self.panes))
        return structs.replace(workspace, view=view)

    def restore(self, workspace: "Workspace", folder: Path) -> None:
        self.show_keys(workspace.view.other_series)

    def show_keys(self, keys: tuple[str, ...]) -> None:
        if keys:
            self._list(keys)

    def _list(self, to_show: tuple[str, ...] = ()) -> None:
        from kinemap.io.exams.companions import list_companions

        def take(found: tuple["Companion", ...]) -> None:
            self._found = found
            self._fill_menu()
            self._open([each for key in to_show for each in found if each.key == key])

        case, jobs = self._session.state.ready, self._session.jobs
        if self._found is None and case is not None and not jobs.running(_COMPANIONS_JOB):
            jobs.start(_COMPANIONS_JOB, list_companions(case.exam), take, quiet=True)
        self._fill_menu()

    def _fill_menu(self) -> None:
        self.menu.clear()
        for companion in self._found or ():
            action = self.menu.addAction(companion.label.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(companion.key in self.panes)
            action.triggered.connect(lambda shown, each=companion: self._toggle(each, shown))
        if not self._found:
            self.menu.addAction("Looking…" if self._found is None else "None found").setEnabled(
                False
            )

    def _toggle(self, companion: "Companion", shown: bool) -> None:
        if pane := self.panes.pop(companion.key, None):
            self._views.viewer.remove_pane(pane)
        if shown:
            self._open([companion])

    def _open(self, wanted: list["Companion"]) -> None:
        """One after another, so that their panes stand in this order."""
        from kinemap.io.exams.companions import read_companion

        def done(volume: tuple[Array, Grid]) -> None:
            self._add(wanted[0], volume)
            self._open(wanted[1:])

        if wanted and (case := self._session.state.case):
            steps = read_companion(case.exam, wanted[0])
            self._session.jobs.start(_COMPANION_JOB.of(wanted[0].key), steps, done)

    def _add(self, companion: "Companion", volume: tuple[Array, Grid]) -> None:
        if companion.key in self.panes:
            return
        values, grid = volume
        state = self._session.state
        subject = Subject(Exam(values[None], grid, Timing(1, None)), title=companion.label)
        view = CompanionView(
            state, self._session.layers, subject=lambda: None if state.preview else subject
        )
        self.panes[companion.key] = pane = SlicePane(view)
        self._views.viewer.add_pane(pane)

    def _forget(self) -> None:
        self._found = None
        while self.panes:
            self._views.viewer.remove_pane(self.panes.popitem()[1])
