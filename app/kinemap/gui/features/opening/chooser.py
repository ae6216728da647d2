"""The choice between the exams or series that a folder holds."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from kinemap.gui.features.opening.thumbnails import Thumbnails
from kinemap.gui.widgets import plain_label
from kinemap.io.reading.found_exams import Candidate, ChoiceNeeded

_THUMBNAIL_PX = 96


class Chooser(QDialog):
    chosen = Signal(str)
    """The key of the candidate to open."""

    def __init__(self, parent: QWidget, choice: ChoiceNeeded) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose what to open")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._keys = [candidate.key for candidate in choice.candidates]
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["", "Patient", "Date", "Series", "Phases"])
        self.list.setIconSize(QSize(_THUMBNAIL_PX, _THUMBNAIL_PX))
        self.list.setAllColumnsShowFocus(True)
        rows = [_cells(candidate) for candidate in choice.candidates]
        for cells, preview in zip(rows, choice.previews, strict=True):
            item = QTreeWidgetItem(self.list, ["", *cells])
            item.setSizeHint(0, QSize(_THUMBNAIL_PX + 12, _THUMBNAIL_PX + 8))
            if preview is not None:
                item.setIcon(
                    0, Thumbnails(preview, _THUMBNAIL_PX, self.devicePixelRatioF()).icon(0)
                )
        self.list.header().setStretchLastSection(False)
        for column in range(self.list.columnCount()):
            self.list.resizeColumnToContents(column)
            self.list.setColumnWidth(column, min(self.list.columnWidth(column) + 20, 320))
            self.list.setColumnHidden(column, column > 0 and not any(r[column - 1] for r in rows))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.list.itemDoubleClicked.connect(self.accept)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Open | standard.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: self.chosen.emit(self._keys[self.list.currentIndex().row()]))
        layout = QVBoxLayout(self)
        for widget in (plain_label(str(choice), wrap=True), self.list, self.buttons):
            layout.addWidget(widget)
        width = sum(map(self.list.columnWidth, range(self.list.columnCount())))
        wanted = QSize(max(480, width + 50), 120 + min(len(rows), 5) * (_THUMBNAIL_PX + 8))
        self.list.header().setStretchLastSection(True)
        self.resize(wanted.boundedTo(self.screen().availableSize()))

    def offer_worklist(self, start: Callable[[], object]) -> None:
        button = self.buttons.addButton(
            "Read all as a worklist", QDialogButtonBox.ButtonRole.ActionRole
        )
        button.clicked.connect(self.reject)
        button.clicked.connect(lambda: start())


def _cells(candidate: Candidate) -> list[str]:
    who = candidate.identity
    patient = dict.fromkeys(filter(None, (who.readable_name, who.patient_id)))
    series = (who.description, candidate.series_text if candidate.series else candidate.kind)
    size = candidate.size_text.replace(" of ", "\n")
    return ["\n".join(patient), who.date, "\n".join(filter(None, series)), size]
