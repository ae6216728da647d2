"""Exporting and copying figures, and exporting the analysis."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication

from kinemap.drawing.figures.case_figures import figure_of, lattice_panel, slice_panel
from kinemap.drawing.primitives.figure import Figure, render, save_figure
from kinemap.drawing.slices.overlay import legend_of
from kinemap.drawing.slices.viewport import Viewport
from kinemap.errors import InputError
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.exam_views import Views
from kinemap.gui.widgets import ask, file_to_save, folder_to_use, saved_text

_ANALYSIS_JOB = JobKind("analysis")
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
            window.add_action(export, f"{text}…", partial(self._ask_file, parts), needs="map")
        tip = "Each voxel's tile and values as NIfTI, the tiles' curves, and pictures"
        window.add_action(
            "Export/analysis", "&Analysis to a folder…", self._ask_folder, needs="map", tip=tip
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

    def export_analysis(self, folder: Path) -> None:
        from kinemap.workflow.export.analysis_files import write_outputs

        if (case := self._session.state.ready) is not None:
            steps, told = write_outputs(case, folder), f"Saved the analysis in {folder}."
            self._session.jobs.start(_ANALYSIS_JOB, steps, lambda _: self._window.tell(told))

    def _ask_file(self, parts: tuple[str, ...]) -> None:
        if path := file_to_save(
            self._window, "Export a figure", "-and-".join(parts), PICTURE_KINDS
        ):
            save_figure(self.figure(parts), path)
            self._window.tell(saved_text(path))

    def _ask_folder(self) -> None:
        if (folder := folder_to_use(self._window, "Export the analysis into")) is None:
            return
        export = partial(self.export_analysis, folder)
        if (folder / "summary.json").exists():
            ask(self._window, "That folder already holds an analysis.", {"Replace it": export})
        else:
            export()


def install(window: Window, session: Session, views: Views) -> Figures:
    return Figures(window, session, views)
