"""The left of the window: the image panes, their legend and their controls."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSlider, QToolButton, QVBoxLayout, QWidget

from kinemap.drawing.slices.overlay import legend_of
from kinemap.gui.state.layers import Layers
from kinemap.gui.state.window_state import State
from kinemap.gui.views.legend_bar import LegendBar
from kinemap.gui.views.slice_pane import SlicePane
from kinemap.gui.views.slice_view import SliceView
from kinemap.gui.widgets import plain_label, unfocused


class Viewer(QWidget):
    maximised_changed = Signal(bool)

    def __init__(self, state: State, layers: Layers) -> None:
        super().__init__()
        self._state = state
        self.panes: list[QWidget] = []
        self.maximised: QWidget | None = None
        self._grid = QGridLayout()
        self._grid.setSpacing(2)
        self.legend = LegendBar()
        self.phase = self._slider("Phase (Left and Right keys)")
        self.phase.setMinimumWidth(64)
        self.phase.valueChanged.connect(lambda phase: state.restyle(phase=phase))
        self.opacity = self._slider("Opacity of the colours")
        self.opacity.setRange(10, 100)
        self.opacity.setMinimumWidth(36)
        self.opacity.setMaximumWidth(80)
        self.opacity.valueChanged.connect(lambda percent: state.restyle(opacity=percent / 100))
        self._controls = QHBoxLayout()
        self._controls.setContentsMargins(8, 2, 8, 4)
        self._controls.setSpacing(6)
        self._controls.addWidget(plain_label("Phase", muted=True))
        self._controls.addWidget(self.phase, 3)
        self._controls.addWidget(self.opacity, 1)

        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(self._grid, 1)
        column.addWidget(self.legend)
        column.addLayout(self._controls)
        self.main = SlicePane(SliceView(state, layers))
        self.add_pane(self.main)
        state.reveal_asked.connect(self.main.reveal_selection)
        state.case_changed.connect(self._refresh)
        state.style_changed.connect(self._refresh)

    def add_button(self, action: QAction) -> None:
        """Show an action under the slices."""
        button = unfocused(QToolButton())
        button.setDefaultAction(action)
        self._controls.insertWidget(self._controls.count() - 1, button)

    def add_pane(self, pane: QWidget, beside_main: bool = False) -> None:
        """Two panes stand side by side; more fill a grid."""
        self.panes.insert(1 if beside_main else len(self.panes), pane)
        if isinstance(pane, SlicePane):
            pane.view.double_clicked.connect(self._toggle_sender)
        self.maximise(None)

    def remove_pane(self, pane: QWidget) -> None:
        """Take a pane out of the grid, and delete it."""
        self.panes.remove(pane)
        self._grid.removeWidget(pane)
        pane.hide()
        pane.deleteLater()
        self.maximise(None)

    def maximise(self, pane: QWidget | None) -> None:
        """Give one pane the whole window; None, or the same pane again, brings all back."""
        self.maximised = None if pane is self.maximised else pane
        shown = [self.maximised] if self.maximised else self.panes
        columns = 2 if len(shown) <= 4 else 3
        for other in self.panes:
            self._grid.removeWidget(other)
        for line in range(max(self._grid.rowCount(), self._grid.columnCount(), columns)):
            self._grid.setColumnStretch(line, int(line < min(columns, len(shown))))
            self._grid.setRowStretch(line, int(line * columns < len(shown)))
        for place, other in enumerate(shown):
            self._grid.addWidget(other, *divmod(place, columns))
        for other in self.panes:
            other.setVisible(other in shown)
        self.maximised_changed.emit(self.maximised is not None)

    def _toggle_sender(self) -> None:
        view = self.sender()
        if isinstance(view, SliceView):
            self.maximise(view.parentWidget())

    @staticmethod
    def _slider(tip: str) -> QSlider:
        slider = unfocused(QSlider(Qt.Orientation.Horizontal), tip)
        slider.setPageStep(1)
        return slider

    def _refresh(self) -> None:
        subject, style = self._state.subject(), self._state.style
        if subject is None:
            return
        self.legend.set_legend(legend_of(subject.case, style) if subject.case else None)
        with QSignalBlocker(self.phase), QSignalBlocker(self.opacity):
            self.phase.setRange(0, len(subject.exam.signal) - 1)
            self.phase.setValue(style.phase_in(subject.exam))
            self.opacity.setValue(round(100 * style.opacity))
