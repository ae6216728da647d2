"""Exam details: what was read and from where, and the user's corrections to it."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QTableView,
    QVBoxLayout,
)

from kinemap.errors import Missing
from kinemap.gui.features.opening.phase_table import FILE, SECONDS, SERIES, PhaseTable
from kinemap.gui.features.opening.thumbnails import Thumbnails
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import plain_label
from kinemap.imaging.exam import Corrections, Exam

_Button = QDialogButtonBox.StandardButton
_THUMBNAIL_PX = 48
_MOST_ROWS = 7


class Details(QDialog):
    corrected = Signal(object)
    """`Corrections` that differ from the exam's own."""
    other_series = Signal()
    question = Signal(object)
    """The `Missing` fact that the user wants to give anew."""

    def __init__(self, window: Window, session: Session, exam: Exam) -> None:
        super().__init__(window)
        self.setWindowTitle("Exam details")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state, self._exam = session.state, exam
        self.phases = PhaseTable(exam, Thumbnails(exam, _THUMBNAIL_PX, self.devicePixelRatioF()))
        self.phases.setParent(self)
        self.table = self._table()
        self.baseline = QSpinBox(minimum=1, maximum=self.phases.rowCount() - 1)
        self.injection = QDoubleSpinBox(minimum=-7200, maximum=7200, decimals=1, suffix=" s")
        self.injection.setToolTip("Later if positive, earlier if negative")
        self.step = QDoubleSpinBox(minimum=0.05, maximum=3600, value=60, suffix=" s")
        self.fill = QPushButton("Fill in the times", autoDefault=False)
        self.source = plain_label(wrap=True, muted=True)
        self.problem = plain_label(wrap=True)
        self.problem.setStyleSheet("color: #ffb454")
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel | _Button.Reset)
        self.buttons.button(_Button.Reset).setText("As in the files")
        self._lay_out()
        self._connect()
        self._refresh()
        text_px = (23 + min(len(exam.notes) + 2, 8)) * self.fontMetrics().lineSpacing()
        rows_px = min(self.phases.rowCount(), _MOST_ROWS) * (_THUMBNAIL_PX + 4)
        self.resize(QSize(860, text_px + rows_px).boundedTo(self.screen().availableSize()))

    def reject_if_stale(self) -> None:
        if self._state.ready is None or self._state.ready.exam is not self._exam:
            self.reject()

    def accept(self) -> None:
        corrections = self.phases.corrections
        if not self.phases.problem:
            super().accept()
            if corrections != self._exam.source.corrections:
                self.corrected.emit(corrections)

    def _table(self) -> QTableView:
        table = QTableView(showGrid=False)
        table.setModel(self.phases)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(_THUMBNAIL_PX + 4)
        table.setIconSize(QSize(_THUMBNAIL_PX, _THUMBNAIL_PX))
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setWordWrap(False)
        header, origins = table.horizontalHeader(), self._exam.source.origins
        header.setDefaultSectionSize(_THUMBNAIL_PX + 4 * self.fontMetrics().height())
        header.setStretchLastSection(not origins)
        for column in (SERIES, FILE):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        table.setColumnHidden(SERIES, not any(o.series or o.description for o in origins))
        table.setColumnHidden(FILE, not origins)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setEditTriggers(table.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        table.horizontalHeader().setHighlightSections(False)
        table.setTabKeyNavigation(False)
        table.setCurrentIndex(self.phases.index(0, SECONDS))
        rows_px = self.phases.rowCount() * table.verticalHeader().defaultSectionSize()
        table.setMaximumHeight(rows_px + table.horizontalHeader().sizeHint().height() + 4)
        return table

    def _lay_out(self) -> None:
        facts, settings = QFormLayout(), QFormLayout()
        for name, text in _facts(self._exam).items():
            facts.addRow(plain_label(name, muted=True), plain_label(text, wrap=True))
        spacing = QHBoxLayout()
        spacing.addWidget(self.step)
        spacing.addWidget(self.fill)
        settings.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
        settings.addRow("&Baseline phases", self.baseline)
        settings.addRow("Move the &injection by", self.injection)
        settings.addRow("Or space phases evenly by", spacing)
        column = QVBoxLayout(self)
        column.addLayout(facts)
        column.addWidget(self.table, 3)
        column.addWidget(self.source)
        column.addLayout(settings)
        if self._exam.notes:
            notes = QPlainTextEdit("\n".join(f"• {note}" for note in self._exam.notes))
            notes.setReadOnly(True)
            notes.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
            column.addWidget(notes, 1)
        column.addStretch()
        column.addWidget(self.problem)
        column.addWidget(self.buttons)

    def _connect(self) -> None:
        phases = self.phases
        phases.changed.connect(self._refresh)
        self.baseline.valueChanged.connect(
            lambda count: phases.draft(replace(phases.corrections, baseline_frames=count))
        )
        self.injection.valueChanged.connect(
            lambda shift_s: phases.draft(replace(phases.corrections, injection_s=shift_s or None))
        )
        self.fill.clicked.connect(lambda: phases.space_evenly(self.step.value()))
        self.table.itemDelegate().closeEditor.connect(self._go_to_next_time)
        self.buttons.button(_Button.Reset).clicked.connect(lambda: phases.draft(Corrections()))
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        if self._exam.source.paths:
            other = self.buttons.addButton("Other series…", QDialogButtonBox.ButtonRole.ResetRole)
            other.clicked.connect(self.reject)
            other.clicked.connect(self.other_series)
            self._offer("Rescale…", Missing.GAINS)
            grid = self._exam.grid
            if grid.stated_by_user or not (grid.sized and grid.oriented):
                self._offer("Voxel size and sides…", Missing.SPACING)

    def _offer(self, label: str, missing: Missing) -> None:
        button = self.buttons.addButton(label, QDialogButtonBox.ButtonRole.ResetRole)
        button.clicked.connect(self.reject)
        button.clicked.connect(lambda: self.question.emit(missing))

    def _go_to_next_time(self, _editor: object, hint: object) -> None:
        """After Enter, as in a spreadsheet."""
        below = self.phases.index(self.table.currentIndex().row() + 1, SECONDS)
        if hint == self.table.itemDelegate().EndEditHint.SubmitModelCache and below.isValid():
            self.table.setCurrentIndex(below)

    def _refresh(self) -> None:
        phases = self.phases
        with QSignalBlocker(self.baseline), QSignalBlocker(self.injection):
            if self.baseline.value() != phases.baseline_frames:
                self.baseline.setValue(phases.baseline_frames)
            if self.injection.value() != (shift_s := phases.corrections.injection_s or 0.0):
                self.injection.setValue(shift_s)
        self.injection.setEnabled(phases.times_s is not None)
        self.source.setText(
            "The files give no times. Type the seconds from the injection to the centre of each "
            "phase, or space the phases evenly."
            if phases.times_s is None
            else f"From the injection to the centre of each phase. Source: {phases.source}."
        )
        self.problem.setText(phases.problem)
        self.buttons.button(_Button.Ok).setEnabled(not phases.problem)
        self.buttons.button(_Button.Reset).setEnabled(phases.corrections != Corrections())


def _facts(exam: Exam) -> dict[str, str]:
    who, grid, acquisition = exam.identity, exam.grid, exam.acquisition
    size = " × ".join(map(str, grid.shape[::-1]))
    voxel = " × ".join(f"{spacing:.3g}" for spacing in grid.spacing_mm[::-1])
    settings = {
        "TR {:.3g} ms": acquisition.repetition_time_ms,
        "flip angle {:.3g}°": acquisition.flip_angle_deg,
        "{:.2g} T": acquisition.field_strength_t,
    }
    facts = {
        "Patient": dict.fromkeys((who.readable_name, who.patient_id)),
        "Exam": (who.date, who.description, *map(str.lower, exam.flags)),
        "Geometry": (
            grid.plane if grid.oriented else "orientation unknown",
            f"{size} voxels of {f'{voxel} mm' if grid.sized else 'unknown size'}",
        ),
        "Sequence": [form.format(value) for form, value in settings.items() if value],
    }
    return {name: ", ".join(filter(None, parts)) for name, parts in facts.items() if any(parts)}
