"""The list of lesions and the list of candidates."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from kinemap.drawing.primitives.canvas import RIGHT
from kinemap.drawing.report.lesion_summary import volume_text
from kinemap.gui.features.lesions.candidates import Candidates
from kinemap.gui.features.lesions.editor import Editor
from kinemap.gui.features.lesions.files import LesionFiles
from kinemap.gui.features.lesions.rows import LesionPage, row_of
from kinemap.gui.widgets import plain_label
from kinemap.imaging.lesions.lesion import Lesion


class _Table(QTreeWidget):
    def minimumSizeHint(self) -> QSize:
        return QSize(100, 4 * self.fontMetrics().lineSpacing())

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()


class _List(LesionPage):
    def __init__(self, editor: Editor, pick: Callable[[int], object]) -> None:
        super().__init__(editor)
        self.table = _Table(columnCount=3)
        self.table.setHeaderHidden(True)
        self.table.setRootIsDecorated(False)
        self.table.setStyleSheet("QTreeView::item { padding: 1px 3px; }")
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.words = plain_label(wrap=True, muted=True)

        def picked() -> None:
            if self.table.selectedItems():
                pick(self.table.currentIndex().row())

        self.table.itemSelectionChanged.connect(self.by_user(picked))
        self.table.itemClicked.connect(self.by_user(picked))
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 3, 0, 0)
        self._column.setSpacing(3)
        self._column.addWidget(self.table, 1)
        self._column.addWidget(self.words)

    def title(self, lesion: Lesion) -> str:
        return lesion.name

    def add_buttons(self, *actions: QAction) -> None:
        self._column.addWidget(row_of(*actions))

    def show_rows(self, lesions: Sequence[Lesion], chosen: Lesion | None, words: str) -> None:
        table, case = self.table, self.editor.case
        while table.topLevelItemCount() > len(lesions):
            table.takeTopLevelItem(len(lesions))
        for row, lesion in enumerate(lesions):
            item = table.topLevelItem(row) or QTreeWidgetItem(table)
            found = self.editor.measurements(lesion)
            item.setText(0, self.title(lesion))
            item.setText(1, found.location.words if found else "…")
            item.setText(2, volume_text(lesion.volume_cc(case.exam.grid)) if case else "")
            item.setTextAlignment(2, RIGHT)
            if lesion is chosen:
                table.setCurrentItem(item)
            item.setSelected(lesion is chosen)
        self.words.setText(words)
        self.words.setVisible(bool(words))


class LesionList(_List):
    def __init__(self, editor: Editor, files: LesionFiles) -> None:
        super().__init__(editor, lambda row: editor.choose(row, go=True))
        self.delete = self.action("Delete", editor.remove)
        self.delete.setShortcut(QKeySequence.StandardKey.Delete)
        self.delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.table.addAction(self.delete)
        self.add_buttons(
            self.action("From tiles", files.from_selection, "The selected voxels as a lesion"),
            self.action("From mask…", files.from_file, "A NIfTI, NRRD or DICOM SEG file"),
            self.delete,
        )

    def fill(self) -> None:
        lesions = self.editor.lesions
        words = "" if lesions else "Choose Grow and click an enhancing area."
        self.show_rows(lesions, self.editor.lesion, words)
        self.delete.setEnabled(self.editor.lesion is not None)


class CandidateList(_List):
    def __init__(self, editor: Editor, candidates: Candidates) -> None:
        super().__init__(editor, candidates.look_at)
        self._candidates = candidates
        self.keep = self.action("Keep as lesion", editor.keep_candidate)
        self.add_buttons(self.action("Next", candidates.step, "The next candidate (N)"), self.keep)
        candidates.changed.connect(self.refresh)
        candidates.dropped.connect(self._search_if_shown)

    def showEvent(self, event: QShowEvent) -> None:
        self._candidates.search()
        super().showEvent(event)

    def title(self, lesion: Lesion) -> str:
        return lesion.name + " ✓" * (self.editor.kept_as(lesion) is not None)

    def _search_if_shown(self) -> None:
        if self.isVisible():
            self._candidates.search()

    def fill(self) -> None:
        found = self._candidates.found
        if found is None:
            words = "Searching…" if self._candidates.searching else "Press Next to search."
        elif found:
            words = "Not a diagnosis. The list may miss disease."
        else:
            words = "None was found. That does not rule out disease."
        self.show_rows(found or (), self.editor.candidate, words)
        self.keep.setEnabled(self.editor.candidate is not None)
