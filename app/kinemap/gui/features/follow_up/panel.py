"""The Changes dock: the compared lesions, and the chosen one's numbers at both visits."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from kinemap.gui.features.follow_up.comparison import COMPARING, VisitComparison
from kinemap.gui.features.follow_up.marks import CURRENT, PRIOR
from kinemap.gui.widgets import plain_label, unfocused
from kinemap.imaging.follow_up.changes import Change
from kinemap.workflow.follow_up.change_table import ChangeRow, figures, rule_of

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_PICKING = "Paired wrongly, or gone by now? Click the lesion in the prior exam, then:"
_BUTTONS = {
    "Pair": "Pair the chosen lesion with the prior's at the cursor",
    "Add": "Follow the prior exam's lesion at the cursor",
    "Forget": "Forget the point that you picked for the chosen lesion",
}
_MOST_ROWS = 5


class ChangesPanel(QWidget):
    def __init__(self, comparison: VisitComparison) -> None:
        super().__init__()
        self._comparison = comparison
        self.list = QTreeWidget(columnCount=2)
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemClicked.connect(self._choose)
        self.list.currentItemChanged.connect(self._choose)
        self.cells: dict[tuple[int, int], QLabel] = {}
        self._numbers = QGridLayout()
        self.note = plain_label(wrap=True)
        self.rule = plain_label(wrap=True, muted=True)
        self.rule.setStyleSheet("font-size: 11px")
        gains = unfocused(QCheckBox("Gain and loss on the tiles, in cc"))
        gains.setChecked(True)
        gains.toggled.connect(comparison.marks.show_gains)
        self.buttons = {text: unfocused(QPushButton(text), tip) for text, tip in _BUTTONS.items()}
        row = QHBoxLayout()
        for button in self.buttons.values():
            row.addWidget(button)
        self.buttons["Pair"].clicked.connect(lambda: comparison.pick(as_new=False))
        self.buttons["Add"].clicked.connect(lambda: comparison.pick(as_new=True))
        self.buttons["Forget"].clicked.connect(comparison.forget_pick)

        column = QVBoxLayout(self)
        column.addWidget(self.list)
        column.addLayout(self._numbers)
        column.addWidget(self.note)
        column.addWidget(gains)
        column.addWidget(plain_label(_PICKING, wrap=True, muted=True))
        column.addLayout(row)
        column.addWidget(self.rule)
        column.addStretch(1)
        comparison.changed.connect(self._fill)
        self._fill()

    def _choose(self) -> None:
        self._comparison.choose(max(self.list.currentIndex().row(), 0))

    def _fill(self) -> None:
        comparison = self._comparison
        changes, chosen, result = comparison.changes, comparison.change, comparison.result
        with QSignalBlocker(self.list):
            while self.list.topLevelItemCount() > len(changes):
                self.list.takeTopLevelItem(len(changes))
            for row, change in enumerate(changes):
                item = self.list.topLevelItem(row) or QTreeWidgetItem(self.list)
                item.setText(0, change.name)
                item.setText(1, _verdict(change))
                item.setTextAlignment(1, _RIGHT)
                if change is chosen:
                    self.list.setCurrentItem(item)
        rows_high = min(len(changes), _MOST_ROWS) * self.list.sizeHintForRow(0)
        self.list.setFixedHeight(rows_high + 2 * self.list.frameWidth() + 2)
        self.list.setVisible(bool(changes))
        self._show_numbers(figures(chosen) if chosen else [])
        waiting = comparison.session.jobs.running(COMPARING)
        hint = "Comparing…" if waiting else "Press L and click a lesion in the current exam."
        self.note.setText(chosen.note if chosen else hint * (waiting or comparison.fresh))
        self.note.setVisible(bool(self.note.text()))
        rule = [f"At both visits: {rule_of(chosen)}"] if chosen else []
        self.rule.setText("\n\n".join([*(result.cautions if result else ()), *rule]))
        self.buttons["Pair"].setEnabled(chosen is not None)
        picked = chosen is not None and comparison.key_of(chosen) in comparison.picks_mm
        self.buttons["Forget"].setEnabled(picked)

    def _show_numbers(self, found: list[ChangeRow]) -> None:
        for cell in self.cells.values():
            cell.setText("")
        rows = [["", "Prior", "Current", "Change"], *map(_texts, found)] if found else []
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                if (row, column) not in self.cells:
                    self.cells[row, column] = cell = plain_label(muted=not (row and column))
                    if row == 0 and column in (1, 2):
                        cell.setStyleSheet(f"color: {(PRIOR, CURRENT)[column - 1]}")
                    if column:
                        cell.setAlignment(_RIGHT)
                    self._numbers.addWidget(cell, row, column)
                self.cells[row, column].setText(text)


def _texts(figure: ChangeRow) -> list[str]:
    volume = figure.unit == "cc"
    amounts = (
        "–" if value is None else f"{value:.2f} cc" if volume else f"{value:.0f}%"
        for value in (figure.prior, figure.current)
    )
    return [figure.name, *amounts, _signed(figure.change, "%" if volume else " pt")]


def _signed(value: float | None, unit: str) -> str:
    return "–" if value is None else f"{round(value):+d}{unit}".replace("-", "−").replace("+0", "0")


def _verdict(change: Change) -> str:
    if not change.seen:
        return "not paired"
    return (
        "not in prior" if change.prior is None else _signed(change.percent("volume_cc"), "% volume")
    )
