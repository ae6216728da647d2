"""How an exam and a case show themselves in a notebook. Neither picture names the patient."""

from pathlib import Path

from kinemap.drawing.figures.case_figures import figure_of, lattice_panel, slice_panel
from kinemap.drawing.figures.exam_figure import exam_figure
from kinemap.drawing.lattice.tiles import case_tiles
from kinemap.drawing.primitives.figure import figure_bytes
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.drawing.slices.viewport import Viewport
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.workflow.first_look import most_enhancing_point

_PNG = Path("picture.png")


def exam_png(exam: Exam) -> bytes:
    return figure_bytes(exam_figure(exam), _PNG, 1)


def case_png(case: Case) -> bytes:
    """The slice of strongest enhancement in its colours, beside the lattice."""
    viewport = Viewport(SlicePlane.through(case.exam.grid, most_enhancing_point(case)))
    panels = [slice_panel(case, viewport, SliceStyle())]
    panels += [lattice_panel(case_tiles(case))] if case.training else []
    return figure_bytes(figure_of(panels, case.colouring.legend, case), _PNG, 0.8)
