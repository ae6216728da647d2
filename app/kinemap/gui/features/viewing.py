"""The Edit menu, and the View menu's switches."""

from functools import partial

from PySide6.QtGui import QAction, QKeySequence

from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import COLOURING
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import WHOLE_SLICE, Camera
from kinemap.gui.views.exam_views import Views
from kinemap.gui.views.slice_view import SliceView
from kinemap.imaging.anatomy.landmarks import LEFT, RIGHT
from kinemap.imaging.case.selection import Selection

_SLABS_MM = (5.0, 10.0, 20.0)
# A field of SliceStyle: its place, text, key and tip.
_SWITCHES = {
    "subtraction": ("View/image", "&Subtraction", "S", "Show this phase minus the pre-contrast"),
    "show_colours": ("View/overlay", "&Colours", "C", "Show or hide the colours"),
    "show_region": ("View/overlay", "&Region outline", "R", "Outline what the map is trained on"),
    "outside_in_full": (
        "View/overlay",
        "Full colour &outside the region",
        "O",
        "Draw colours and highlights outside the region as brightly as inside it",
    ),
    "show_distance": (
        "View/overlay",
        "&Distance to the map",
        "D",
        "Colour voxels by how far their curve lies from their tile's",
    ),
}


class Viewing:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._session, self._views = session, views
        self._state = session.state
        add, keys = window.add_action, QKeySequence.StandardKey
        self._undo = add("Edit/undo", "&Undo", self._step_back, keys.Undo, needs="nothing")
        self._redo = add("Edit/undo", "&Redo", self._step_on, needs="nothing")
        self._redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
        add("Edit/selection", "Clear &selection", self._escape, "Esc")
        reveal = partial(session.state.reveal_selection, always=True)
        tip = "Show the slice with most of the selected voxels"
        add("Edit/selection", "&Go to the selection", reveal, "G", tip=tip)
        self._switches: dict[str, QAction] = {
            name: add(place, text, partial(self._switch, name), key, checkable=True, tip=tip)
            for name, (place, text, key, tip) in _SWITCHES.items()
        }
        tip = "The brightest of the slices within 5, 10 or 20 mm. Press again for the next"
        self._slab = add(
            "View/image", "&Thin slab MIP", self._next_slab, "T", checkable=True, tip=tip
        )
        self._slab.setIconText("Slab")
        tip = "The right breast, the left, the whole slice, then both breasts again"
        add("View/image", "One &breast at a time", self._next_framing, "Z", tip=tip)
        add("View/image", "Reset &zoom and contrast", self._reset, "Home")
        session.switches["raw_signal"] = add(
            "View/curves", "Ra&w signal in the plot", views.curve_plot.show_raw, checkable=True
        )
        views.viewer.add_button(self._slab)
        views.viewer.add_button(self._switches["subtraction"])
        views.viewer.add_button(self._switches["show_colours"], of_colours=True)
        session.state.style_changed.connect(self._refresh)
        session.state.case_changed.connect(self._refresh)
        self._refresh()

    def _step_back(self) -> None:
        """A change of colours or labels that is still being worked on is the latest step."""
        if self._session.jobs.running(COLOURING):
            self._session.jobs.cancel(COLOURING)
        else:
            self._state.undo()

    def _step_on(self) -> None:
        if not self._session.jobs.running(COLOURING):
            self._state.redo()

    def _switch(self, name: str, on: bool) -> None:
        self._state.restyle(**{name: on})

    def _escape(self) -> None:
        if self._session.layers.tool is not None:
            self._session.layers.use(None)
        elif self._state.selection:
            self._state.select(Selection())
        else:
            self._views.viewer.maximise(None)

    def _reset(self) -> None:
        self._state.move_camera(Camera())
        self._state.restyle(level=SliceStyle.level, width=SliceStyle.width)
        for view in self._views.viewer.views:
            if isinstance(view, SliceView):
                view.reset_window()

    def _next_slab(self, _: bool) -> None:
        thicker = (mm for mm in _SLABS_MM if mm > self._state.style.slab_mm)
        self._state.restyle(slab_mm=next(thicker, 0.0))

    def _next_framing(self) -> None:
        state = self._state
        shown = state.case and state.case.preprocessing.presentation
        breasts = shown.breasts if shown and len(shown.breasts) > 1 else {}
        each = [breasts[side] for side in (RIGHT, LEFT) if side in breasts]
        cameras = [Camera(1.0, one.centre_mm, max(one.size_mm[:2])) for one in each]
        cameras += [WHOLE_SLICE, Camera()]
        place = cameras.index(state.camera) + 1 if state.camera in cameras[:-1] else 0
        if place < len(each) and not each[place].holds(state.cursor_mm):
            state.move_cursor((each[place].centre_mm[0], *state.cursor_mm[1:]))
        state.move_camera(cameras[place])

    def _refresh(self) -> None:
        self._slab.setChecked(bool(self._state.style.slab_mm))
        for name, action in self._switches.items():
            action.setChecked(getattr(self._state.style, name))
        history = self._state.history
        for action, verb, steps in (
            (self._undo, "&Undo", history.past),
            (self._redo, "&Redo", history.future),
        ):
            action.setEnabled(bool(steps) and self._state.ready is not None)
            action.setText(f"{verb}: {steps[-1][0].replace('&', '&&')}" if steps else verb)


def install(window: Window, session: Session, views: Views) -> Viewing:
    return Viewing(window, session, views)
