"""The accuracy of each method, which is also where one is chosen, and what discovery found."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QRadioButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from kinemap.gui.features.tables.state import TableState
from kinemap.gui.widgets import plain_label
from kinemap.learning.projection.deterministic import METHODS
from kinemap.learning.projection.knn import NEIGHBOURS
from kinemap.workflow.tables.projecting import ProjectedTable

_MOST_LISTED = 500
_RIGHT = Qt.AlignmentFlag.AlignRight


class Scores(QWidget):
    def __init__(self, state: TableState) -> None:
        super().__init__()
        self._state = state
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(0, 1)
        self._headings = [plain_label(muted=True) for _ in range(3)]
        self.buttons = {method: QRadioButton(title) for method, title in METHODS.items()}
        self.percents = {method: (plain_label(), plain_label()) for method in METHODS}
        self.rule = plain_label(wrap=True, muted=True)
        group = QButtonGroup(self)
        for column, heading in enumerate(self._headings):
            grid.addWidget(heading, 0, column, _RIGHT if column else Qt.AlignmentFlag.AlignLeft)
        for row, (method, button) in enumerate(self.buttons.items()):
            group.addButton(button, row)
            grid.addWidget(button, row + 1, 0)
            for column, label in enumerate(self.percents[method], 1):
                grid.addWidget(label, row + 1, column, _RIGHT)
        grid.addWidget(self.rule, len(METHODS) + 1, 0, 1, 3)
        group.idClicked.connect(self._choose)
        state.changed.connect(self._refresh)

    def _choose(self, number: int) -> None:
        if (shown := self._state.shown) is not None:
            self._state.restyle(list(METHODS)[number], shown.coloured_by)

    def _refresh(self) -> None:
        self.setEnabled(self._state.shown is not None)
        if self._state.shown is None:
            return
        projected = self._state.shown.projected
        parts = (projected.placed, projected.test)
        judged = [bool(part and part.accuracy[projected.method] is not None) for part in parts]
        texts = ("Method", "Accuracy" * judged[0], "Test" * judged[1])
        for heading, text in zip(self._headings, texts, strict=True):
            heading.setText(text)
        self.buttons[projected.method].setChecked(True)
        for method, labels in self.percents.items():
            self.buttons[method].setEnabled(method in projected.projectors)
            for label, part in zip(labels, parts, strict=True):
                accuracy = part.accuracy.get(method) if part else None
                label.setText("" if accuracy is None else f"{accuracy.percent:.1f}%")
                label.setToolTip("" if accuracy is None else accuracy.context)
        rule = f"By {NEIGHBOURS} nearest neighbours, {projected.accuracy_rule}"
        own, tested = (part and part.accuracy[projected.method] for part in parts)
        rule += f": {own.context}." if own else "."
        if tested:
            rule += f" Test: {tested.context}."
        if (found := projected.discovery) is not None:
            rule += f" All features give {found.unselected.percent:.1f}%."
        self.rule.setText(rule if judged[0] else "Choose the classes to see each one's accuracy.")


class Discovered(QTreeWidget):
    """How often each feature was chosen. Those that one run alone chose are likely chance."""

    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setHeaderLabels(["Feature", "Chosen in", "In the picture"])
        self.setColumnWidth(0, 160)

    def fill(self, projected: ProjectedTable) -> None:
        self.clear()
        if (found := projected.discovery) is None:
            return
        times, used = (
            found.times_chosen,
            np.isin(np.arange(len(found.times_chosen)), found.features),
        )
        for at in np.lexsort((~used, -times))[: min(_MOST_LISTED, np.count_nonzero(times))]:
            runs = f"{times[at]} of {found.runs} runs"
            cells = [projected.projector.features[at], runs, "yes" if used[at] else ""]
            self.addTopLevelItem(QTreeWidgetItem(cells))
