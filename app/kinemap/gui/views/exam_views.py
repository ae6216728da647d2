"""The views of an exam that are always there, and how they share the window."""

from PySide6.QtCore import Qt

from kinemap.gui.state.session import Session
from kinemap.gui.views.curve_plot import CurvePlot
from kinemap.gui.views.exam_lattice import ExamLattice
from kinemap.gui.views.lattice_panel import LatticePanel
from kinemap.gui.views.selection_status import SelectionStatus
from kinemap.gui.views.viewer import Viewer
from kinemap.gui.widgets import settings, splitter


class Views:
    """The slices beside the lattice and the curve plot. `page` holds them all but `status`."""

    def __init__(self, session: Session) -> None:
        state, layers = session.state, session.layers
        self.viewer = Viewer(state, layers)
        self.lattice = ExamLattice(state, layers)
        self.curve_plot = CurvePlot(state, layers)
        self.status = SelectionStatus(state, layers)
        self.lattice_panel = panel = LatticePanel(self.lattice)
        self._side = splitter(Qt.Orientation.Vertical, {panel: 8, self.curve_plot: 3})
        self.page = splitter(Qt.Orientation.Horizontal, {self.viewer: 11, self._side: 8})
        self.viewer.maximised_changed.connect(self._side.setHidden)

    def restore_sizes(self) -> None:
        stored = settings()
        self._side.restoreState(stored.value("window/side", b""))  # type: ignore[arg-type]
        self.page.restoreState(stored.value("window/halves", b""))  # type: ignore[arg-type]

    def close(self) -> None:
        self.viewer.maximise(None)
        stored = settings()
        stored.setValue("window/side", self._side.saveState())
        stored.setValue("window/halves", self.page.saveState())
        self.curve_plot.clear()
