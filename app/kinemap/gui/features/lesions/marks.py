"""What the lesions add to the slices, the lattice and the curve plot."""

from PySide6.QtGui import QPainter

from kinemap.drawing.lattice.fingerprint_picture import SCREEN_TINTS, draw_on_lattice
from kinemap.drawing.lattice.tiles import TileLayout
from kinemap.drawing.primitives.curves import Trace
from kinemap.drawing.primitives.ink import ACCENT, POINTER
from kinemap.drawing.report.lesion_summary import lesion_traces
from kinemap.drawing.slices.lesion_marks import (
    draw_box,
    draw_lesion,
    draw_nipple,
    draw_ring,
    draw_spot,
)
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.features.lesions.editor import Editor
from kinemap.gui.state.window_state import Subject

FTV_PAGE, FINGERPRINT_PAGE = "FTV", "Fingerprint"
CHOSEN, COMPARED = SCREEN_TINTS
OTHER, OMITTED, CUT = "#b48aad", "#c9ced6", "#ff9f43"


class LesionLayers:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._layers = editor, editor.session.layers
        self.outlines = True
        self._layers.slices.append(self._on_slice)
        self._layers.lattice.append(self._on_lattice)
        self._layers.traces.append(self._traces)

    def show_outlines(self, shown: bool) -> None:
        self.outlines = shown
        self._layers.changed.emit()

    def _on_slice(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        editor, case = self._editor, subject.case
        if case is None or case is not editor.case or not (self.outlines or editor.draft):
            return
        for index, lesion in enumerate(case.lesions):
            if lesion is not editor.lesion:
                compared = index == editor.compared and editor.page == FINGERPRINT_PAGE
                draw_lesion(painter, viewport, lesion, COMPARED if compared else OTHER, 1)
        shown, found = editor.draft or editor.shown, editor.measurements(editor.shown)
        if found and found.ftv and editor.page == FTV_PAGE:
            draw_lesion(painter, viewport, found.ftv.counted, ACCENT, 1)
        if shown is not None:
            draw_lesion(painter, viewport, shown, POINTER if shown is editor.candidate else CHOSEN)
            if shown is editor.candidate and found is not None:
                draw_ring(painter, viewport, shown, found)
            if shown.ftv.box is not None:
                draw_box(painter, viewport, shown.ftv.box, ACCENT)
            if found and found.ftv:
                draw_lesion(painter, viewport, found.ftv.cut, CUT, 3)
            for box in shown.ftv.omit:
                draw_box(painter, viewport, box, OMITTED)
        if editor.page:
            if found is not None:
                draw_spot(painter, viewport, found.kinetics.suspicious_mm)
            estimated = case.preprocessing.landmarks.nipples_mm
            for point_mm in (estimated | case.nipples_mm).values():
                draw_nipple(painter, viewport, point_mm)

    def _on_lattice(self, painter: QPainter, layout: TileLayout) -> None:
        if self._editor.page == FINGERPRINT_PAGE and (prints := self._editor.fingerprints()):
            draw_on_lattice(painter, layout, prints)

    def _traces(self) -> list[Trace]:
        shown = self._editor.shown
        found = self._editor.measurements(shown)
        return (
            lesion_traces(found, CHOSEN, shown.name)
            if shown and found and self._editor.page
            else []
        )
