"""The study's other series, such as T2 and diffusion, beside the exam and linked by position."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QPainter, QPaintEvent

from kinemap.arrays import Array
from kinemap.drawing.primitives.canvas import Align, draw_text
from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.gui.shell.window import Window
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.slice_pane import SlicePane
from kinemap.gui.views.slice_view import SliceView
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.phase_times import Timing

if TYPE_CHECKING:
    from kinemap.io.exams.companions import Companion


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
    def __init__(self, window: Window) -> None:
        self._window = window
        self.panes: dict[str, SlicePane] = {}
        """By the series' key."""
        self._found: tuple[Companion, ...] | None = None
        self.menu = window.add_menu("View/layout", "Other s&eries")
        self.menu.aboutToShow.connect(self._list)
        window.state.opened.connect(self._forget)

    def show_keys(self, keys: tuple[str, ...]) -> None:
        if keys:
            self._list(keys)

    def _list(self, to_show: tuple[str, ...] = ()) -> None:
        from kinemap.io.exams.companions import list_companions

        def take(found: tuple["Companion", ...]) -> None:
            self._found = found
            self._fill_menu()
            self._open([each for key in to_show for each in found if each.key == key])

        case, jobs = self._window.state.ready, self._window.jobs
        if self._found is None and case is not None and not jobs.running("companions"):
            jobs.start("companions", list_companions(case.exam), take, quiet=True)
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
            self._window.viewer.remove_pane(pane)
        if shown:
            self._open([companion])

    def _open(self, wanted: list["Companion"]) -> None:
        """One after another, so that their panes stand in this order."""
        from kinemap.io.exams.companions import read_companion

        def done(volume: tuple[Array, Grid]) -> None:
            self._add(wanted[0], volume)
            self._open(wanted[1:])

        if wanted and (case := self._window.state.case):
            steps = read_companion(case.exam, wanted[0])
            self._window.jobs.start(f"companion {wanted[0].key}", steps, done)

    def _add(self, companion: "Companion", volume: tuple[Array, Grid]) -> None:
        if companion.key in self.panes:
            return
        values, grid = volume
        state = self._window.state
        subject = Subject(Exam(values[None], grid, Timing(1, None)), title=companion.label)
        view = CompanionView(
            state, self._window.layers, subject=lambda: None if state.preview else subject
        )
        self.panes[companion.key] = pane = SlicePane(view)
        self._window.viewer.add_pane(pane)

    def _forget(self) -> None:
        self._found = None
        while self.panes:
            self._window.viewer.remove_pane(self.panes.popitem()[1])
