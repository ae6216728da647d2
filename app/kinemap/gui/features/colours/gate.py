"""The colour gate's switch and threshold, for the toolbar."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QHBoxLayout, QWidget

from kinemap.gui.features.colours.control import ColourControl


class GateControls(QWidget):
    def __init__(self, control: ColourControl) -> None:
        super().__init__()
        self._control = control
        self.switch = QCheckBox("Gate ≥")
        self.switch.setToolTip("Colour only voxels that enhance credibly. Off, noise shows too.")
        self.switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.percent = QDoubleSpinBox(suffix="%", decimals=0, maximum=1000, singleStep=5)
        self.percent.setKeyboardTracking(False)
        self.percent.setToolTip("The least early enhancement that gets a colour")
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 6, 0)
        row.addWidget(self.switch)
        row.addWidget(self.percent)
        self.switch.clicked.connect(lambda on: control.change("Switch the gate", gated=on))
        self.percent.valueChanged.connect(
            lambda percent: control.change("Move the gate", gate_percent=percent, stepping=True)
        )
        # Hand the arrow keys back to the slices.
        self.percent.editingFinished.connect(self.percent.clearFocus)
        control.changed.connect(self._refresh)

    def _refresh(self) -> None:
        settings = self._control.settings
        self.switch.setChecked(settings.gated)
        self.percent.setEnabled(settings.gated)
        show_number(self.percent, settings.gate_percent)


def show_number(box: QDoubleSpinBox, value: float) -> None:
    """Without a signal, and without wiping what the user is typing."""
    if box.value() != value:
        with QSignalBlocker(box):
            box.setValue(value)
