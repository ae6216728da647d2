"""Between the window and a `Workspace`."""

from pathlib import Path

from kinemap.gui.shell.window import Window
from kinemap.gui.state.window_state import Camera
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.saved_view import SavedView, restore_style, save_style
from kinemap.workflow.saving.workspace import Workspace


def capture(window: Window, case: Case, folder: Path) -> Workspace:
    state = window.state
    view = SavedView(
        state.cursor_mm,
        state.camera.zoom,
        state.camera.centre_mm,
        save_style(state.style),
        state.selection.prototypes,
        state.selection.mask,
        tuple(name for name, action in window.switches.items() if action.isChecked()),
        tuple(window.features["image_tools"].companions.panes),
    )
    return Workspace(saved_case(case, folder), view, window.features["follow_up"].saved(folder))


def show_view(window: Window, view: SavedView) -> None:
    state = window.state
    state.move_cursor(view.cursor_mm or state.cursor_mm)
    state.move_camera(Camera(view.zoom, view.centre_mm))
    state.restyle(**vars(restore_style(view.style)))
    state.select(Selection(view.selected_tiles, view.selected_mask))
    for name, action in window.switches.items():
        if action.isChecked() != (name in view.switches):
            action.trigger()
    window.features["image_tools"].companions.show_keys(view.other_series)
