"""Exporting and copying figures, and exporting the analysis."""

from functools import partial

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication

from kinemap.drawing.figures.case_figures import figure_of, lattice_panel, slice_panel
from kinemap.drawing.primitives.figure import Figure, figure_bytes, render
from kinemap.drawing.slices.overlay import legend_of
from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.exam_views import Views
from kinemap.gui.widgets import ask, file_to_save, folder_to_use
from kinemap.workflow.export.protection import SUMMARY, is_own_summary
from kinemap.workflow.export.service import export_file

PICTURE_KINDS = "PNG image (*.png);;SVG drawing (*.svg);;PDF (*.pdf)"
_PARTS = {
    "&Slice and lattice": ("slice", "lattice"),
    "S&lice": ("slice",),
    "L&attice": ("lattice",),
}


class Figures:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._window, self._session, self._views = window, session, views
        copy = window.add_menu("Edit/copy", "&Copy figure")
        export = window.add_menu("Export/pictures", "&Figure")
        for text, parts in _PARTS.items():
            keys = "Ctrl+Shift+C" if len(parts) == 2 else ""
            window.add_action(copy, text, partial(self.copy, parts), keys, needs="map")
            window.add_action(export, f"{text}…", partial(self._ask_file, parts), needs="settled")
        tip = "Each voxel's tile and values as NIfTI, the tiles' curves, and pictures"
        window.add_action(
            "Export/analysis", "&Analysis to a folder…", self._ask_folder, needs="settled", tip=tip
        )

    def figure(self, parts: tuple[str, ...]) -> Figure:
        """What is on screen, without the patient's identity."""
        session, views, state = self._session, self._views, self._session.state
        case, tiles, viewport = (
            state.ready,
            views.lattice.tiles,
            views.viewer.main.view.viewport(),
        )
        if case is None or tiles is None or viewport is None or not views.lattice.live:
            raise InputError("Wait until the map is trained.")
        subject = Subject(case.exam, case)

        def draw_layers(painter: QPainter, fitted: Viewport) -> None:
            session.layers.draw_on_slice(painter, fitted, subject)

        panels = {
            "slice": slice_panel(case, viewport, state.style, state.selection, draw_layers),
            "lattice": lattice_panel(tiles, state.selection.prototypes, session.layers.lattice),
        }
        legend = legend_of(case, state.style) if "slice" in parts else case.colouring.legend
        return figure_of([panels[part] for part in parts], legend, case)

    def copy(self, parts: tuple[str, ...]) -> None:
        QApplication.clipboard().setImage(render(self.figure(parts), 2))
        self._window.tell("The figure is on the clipboard.")

    def _ask_file(self, parts: tuple[str, ...]) -> None:
        exports, name = self._session.exports, "-and-".join(parts)
        if path := file_to_save(self._window, "Export a figure", name, PICTURE_KINDS):
            drawn = figure_bytes(self.figure(parts), path)  # The layers draw what is there now.
            steps = export_file(path, lambda to: to.write_bytes(drawn), inputs=exports.inputs)
            exports.start(self._window, path, steps)

    def _ask_folder(self) -> None:
        from kinemap.workflow.export.analysis_files import write_outputs

        case, exports = self._session.state.settled, self._session.exports
        if case is None or not (folder := folder_to_use(self._window, "Export the analysis into")):
            return
        steps = write_outputs(case, folder, exports.inputs)
        export = partial(exports.start, self._window, folder, steps)
        if is_own_summary(folder / SUMMARY):
            ask(self._window, "That folder already holds results.", {"Replace them": export})
        else:
            export()


def install(window: Window, session: Session, views: Views) -> Figures:
    return Figures(window, session, views)
