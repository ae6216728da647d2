"""The worklist as a table, from which any of its exams can be opened."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from kinemap.drawing.primitives.ink import SCREEN
from kinemap.gui.features.worklist.reading import Reading
from kinemap.gui.widgets import plain_label, plain_tip
from kinemap.workflow.worklist.entries import WorklistEntry

_HEADINGS = ("", "Patient", "ID", "Date", "Status", "Priors", "Exam")
_STATUS = _HEADINGS.index("Status")
_WIDEST_COLUMN = 260
_HINT = (
    "While reading, the full stop key opens the next exam, and the comma the one before. Your work "
    "is kept. Only you can read this list, and clearing it deletes no exam and no work."
)


class WorklistDialog(QDialog):
    def __init__(self, parent: QWidget, reading: Reading) -> None:
        super().__init__(parent)
        self.setWindowTitle("Worklist")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._reading, worklist = reading, reading.worklist
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setHeaderLabels(_HEADINGS)
        pairs = enumerate(zip(worklist.entries, worklist.priors(), strict=True), 1)
        items = [_item(number, entry, priors) for number, (entry, priors) in pairs]
        self.table.addTopLevelItems(items)
        for column in range(len(_HEADINGS) - 1):
            self.table.resizeColumnToContents(column)
            width = self.table.columnWidth(column) + 16
            self.table.setColumnWidth(column, min(width, _WIDEST_COLUMN))
        self.table.setCurrentItem(items[max(worklist.position, 0)])
        self.table.itemDoubleClicked.connect(self._open)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.open_button = buttons.addButton("&Open", QDialogButtonBox.ButtonRole.AcceptRole)
        self.clear_button = buttons.addButton("C&lear the list", buttons.ButtonRole.ResetRole)
        self.clear_button.clicked.connect(self._clear)
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        reported = sum(entry.status == "reported" for entry in worklist.entries)
        column_of_all = QVBoxLayout(self)
        column_of_all.addWidget(
            plain_label(f"{worklist.title}: {reported} of {len(items)} reported")
        )
        column_of_all.addWidget(self.table, 1)
        column_of_all.addWidget(plain_label(_HINT, wrap=True, muted=True))
        column_of_all.addWidget(buttons)
        self.open_button.setDefault(True)
        self.resize(980, 480)

    def _open(self) -> None:
        place = self.table.currentIndex().row()
        self.accept()
        if place != self._reading.shown:
            self._reading.go_to(place)

    def _clear(self) -> None:
        self.accept()
        self._reading.clear()


def _item(number: int, entry: WorklistEntry, priors: list[WorklistEntry]) -> QTreeWidgetItem:
    status = "Did not open" if entry.problem else entry.status.capitalize()
    dates = ", ".join(each.date for each in priors)
    name = entry.identity.readable_name
    item = QTreeWidgetItem(
        [str(number), name, entry.patient_id, entry.date, status, dates, entry.name]
    )
    if entry.problem:
        item.setToolTip(_STATUS, plain_tip(entry.problem))
    for column in range(len(_HEADINGS)) if entry.status == "reported" else ():
        item.setForeground(column, QColor(SCREEN.muted))
    return item
