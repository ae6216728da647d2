"""The list of lesions and the list of findings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QKeySequence, QShowEvent
from PySide6.QtWidgets import QTreeWidgetItem, QVBoxLayout

from kinemap.drawing.primitives.canvas import RIGHT
from kinemap.drawing.primitives.ink import SCREEN
from kinemap.drawing.report.lesion_summary import volume_text
from kinemap.gui.features.lesions.candidates import Candidates
from kinemap.gui.features.lesions.editor import Editor
from kinemap.gui.features.lesions.files import LesionFiles
from kinemap.gui.features.lesions.rows import DockTable, LesionPage, row_of
from kinemap.gui.widgets import plain_label
from kinemap.imaging.findings.listing import NOTHING_LISTED, sides_in_view
from kinemap.imaging.lesions.lesion import Lesion


class _Row(NamedTuple):
    """`place` is the lesion's in its list. A row with none is a heading or a remark."""

    cells: tuple[str, ...]
    place: int | None = None
    heading: bool = False


class _List(LesionPage):
    def __init__(self, editor: Editor, pick: Callable[[int], object]) -> None:
        super().__init__(editor)
        self.table, self.words = DockTable(3), plain_label(wrap=True, muted=True)
        self._rows: Sequence[_Row] = ()

        def picked() -> None:
            if self.table.selectedItems():
                place = self._rows[self.table.currentIndex().row()].place
                if place is not None:
                    pick(place)

        self.table.itemSelectionChanged.connect(self.by_user(picked))
        self.table.itemClicked.connect(self.by_user(picked))
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 3, 0, 0)
        self._column.setSpacing(3)
        self._column.addWidget(self.table, 1)
        self._column.addWidget(self.words)

    def add_buttons(self, *actions: QAction) -> None:
        self._column.addWidget(row_of(*actions))

    def show_rows(self, rows: Sequence[_Row], chosen: int | None, words: str) -> None:
        table, self._rows = self.table, rows
        while table.topLevelItemCount() > len(rows):
            table.takeTopLevelItem(len(rows))
        for number, row in enumerate(rows):
            item, plain = table.topLevelItem(number) or QTreeWidgetItem(table), row.place is None
            for column, text in enumerate((*row.cells, "", "")[:3]):
                item.setText(column, text)
            item.setTextAlignment(2, RIGHT)
            item.setFirstColumnSpanned(plain)
            usable = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
            item.setFlags(Qt.ItemFlag.NoItemFlags if plain else usable)
            item.setForeground(0, QColor(SCREEN.muted if plain else SCREEN.text))
            font = item.font(0)
            font.setBold(row.heading)
            item.setFont(0, font)
            if is_chosen := not plain and row.place == chosen:
                table.setCurrentItem(item)
            item.setSelected(is_chosen)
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
        editor, rows = self.editor, []
        for place, lesion in enumerate(editor.lesions):
            found = editor.measurements(lesion)
            figures = (found.location.words, volume_text(found.volume_cc)) if found else ("…",)
            rows.append(_Row((lesion.name, *figures), place))
        words = "" if rows else "Choose Grow and click an enhancing area."
        self.show_rows(rows, editor.index if editor.lesion else None, words)
        self.delete.setEnabled(editor.lesion is not None)


class CandidateList(_List):
    """The findings, under a heading for each side."""

    def __init__(self, editor: Editor, candidates: Candidates) -> None:
        super().__init__(editor, candidates.look_at)
        self._candidates = candidates
        self.keep = self.action("Keep as lesion", editor.keep_candidate)
        self.add_buttons(self.action("Next", candidates.step, "The next finding (N)"), self.keep)
        candidates.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._candidates.search()
        super().showEvent(event)

    def fill(self) -> None:
        editor, found, rows = self.editor, self._candidates.found, []
        if found is None or editor.case is None:
            words = "Searching…" if self._candidates.searching else "Press Next to search."
            words = editor.why_unmeasured if editor.session.state.provisional else words
        else:
            words = "Not a diagnosis. The list may miss disease."
            preprocessing = editor.case.preprocessing
            sides = [preprocessing.landmarks.side(each.seed_mm or (0, 0, 0)) for each in found]
            for side in dict.fromkeys([*sides_in_view(preprocessing), *sides]):
                rows.append(_Row((side.capitalize() if side else "Side unknown",), heading=True))
                own = [place for place, each in enumerate(sides) if each == side]
                if all(found[place].kind == "node" for place in own):
                    rows.append(_Row(("Nothing is listed in this breast.",)))
                    words = "Not a diagnosis. An empty list does not exclude cancer."
                rows += [self._row(place, found[place]) for place in own]
            words = words if rows else NOTHING_LISTED
        chosen = found.index(editor.candidate) if found and editor.candidate in found else None
        self.show_rows(rows, chosen, words)
        self.keep.setEnabled(editor.candidate is not None)

    def _row(self, place: int, finding: Lesion) -> _Row:
        kept = self.editor.kept_as(finding) is not None
        title = f"{place + 1}  {(finding.kind or '').capitalize()}{' ✓' * kept}"
        if (found := self.editor.measurements(finding)) is None:
            return _Row((title, "…"), place)
        size = f"{found.diameters_mm[0]:.0f} mm"
        if found.short_axis_mm is not None:
            size = f"short axis {found.short_axis_mm:.0f} mm"
        return _Row((title, found.location.within_side, size), place)
