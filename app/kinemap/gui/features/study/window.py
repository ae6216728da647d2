"""The window of a study: a tile of its lattice lists the patients, and a patient opens the exam."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QMainWindow,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from kinemap.drawing.lattice.tiles import TileLayout
from kinemap.drawing.study import study_lattice
from kinemap.gui.features.study.visit import PatientVisit
from kinemap.gui.state.session import Session
from kinemap.gui.views.lattice_view import LatticeView
from kinemap.gui.views.legend_bar import LegendBar
from kinemap.gui.widgets import plain_label, splitter
from kinemap.imaging.features.comparison import TileDifferences
from kinemap.workflow.study.study_file import OpenedStudy

_HINT = "Click a tile or a habitat to list who has its curves. Click a patient to open the exam."
_GROUP, _VOLUME, _SHARE = 1, 2, 3


class StudyWindow(QMainWindow):
    """It is no child of the `main` window, as it would then stay on top of the exam."""

    def __init__(self, main: QWidget, session: Session, folder: Path, study: OpenedStudy) -> None:
        super().__init__()
        self._main = main
        self.setWindowTitle(f"Study {folder.absolute().name} – Kinemap")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._study, self._colours = study, session.runner.colour_defaults
        self._shares = np.array([each.tile_percent for each in study.lesions])
        self.visit = PatientVisit(self, session, folder, study)
        self.lattice, self.legend = LatticeView([self._mark_significant]), LegendBar()
        self.lattice.describe = self._describe
        self.lattice.picked.connect(self._select)
        self.colouring = QComboBox()
        self.colouring.addItems(
            [study_lattice.difference_title(study.column, each) for each in study.contrasts]
        )
        self.colouring.addItem("Habitats, with their mean share of a lesion")
        self.colouring.currentIndexChanged.connect(self._recolour)
        self.heading = plain_label(wrap=True)
        self.heading.setMinimumHeight(3 * self.heading.fontMetrics().lineSpacing())
        self.patients = QTreeWidget()
        self.patients.setRootIsDecorated(False)
        self.patients.setUniformRowHeights(True)
        self.patients.setHeaderLabels(["Patient", study.column, "Volume, cc", "% of lesion"])
        self.patients.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.patients.setColumnHidden(_GROUP, not study.column)
        self.patients.setSortingEnabled(True)
        self.patients.sortByColumn(_SHARE, Qt.SortOrder.DescendingOrder)
        self.patients.itemClicked.connect(self._open)
        self.patients.itemActivated.connect(self._open)
        left = _column(self.colouring, self.lattice, self.legend)
        right = _column(self.heading, self.patients, plain_label(_HINT, wrap=True, muted=True))
        self.setCentralWidget(splitter(Qt.Orientation.Horizontal, {left: 3, right: 2}))
        clear = self.addAction("Clear")
        clear.setShortcut(QKeySequence("Esc"))
        clear.triggered.connect(lambda: self._select(frozenset()))
        self.resize(1080, 700)
        self._recolour()

    @property
    def _contrast(self) -> TileDifferences | None:
        contrasts, index = self._study.contrasts, self.colouring.currentIndex()
        return contrasts[index] if index < len(contrasts) else None

    def _recolour(self) -> None:
        scale, colours = self._study.scale, self._colours
        if (found := self._contrast) is None:
            tiles = study_lattice.scale_tiles(scale, self._shares.mean(axis=0), colours)
            self.legend.set_legend(study_lattice.habitat_legend(scale, colours))
        else:
            tiles = study_lattice.difference_tiles(scale, found, colours, dark=True)
            self.legend.set_legend(study_lattice.difference_legend(found, dark=True))
        self.lattice.set_tiles(tiles)
        self._select(self.lattice.selected)

    def _mark_significant(self, painter: QPainter, layout: TileLayout) -> None:
        if (found := self._contrast) is not None:
            study_lattice.mark_significant(painter, layout, found)

    def _describe(self, tile: int) -> str:
        if (found := self._contrast) is None:
            return f"Tile {tile + 1}: {self._shares[:, tile].mean():.1f}% of a lesion on average"
        return (
            f"Tile {tile + 1}: {found.group_percent[tile]:.1f}% of a lesion in {found.group}, "
            f"{found.reference_percent[tile]:.1f}% in {found.reference}; "
            f"corrected p = {found.p[tile]:.2g}"
        )

    def _select(self, tiles: frozenset[int]) -> None:
        """With no tile, every lesion is listed."""
        self.lattice.set_selected(tiles)
        lesions, found = self._study.lesions, self._contrast
        shares = self._shares[:, list(tiles)].sum(axis=1) if tiles else np.full(len(lesions), 100.0)
        ramp, items = study_lattice.difference_ramp(dark=True), []
        for index in np.flatnonzero(shares).tolist():
            lesion = lesions[index]
            item = QTreeWidgetItem([lesion.id, lesion.group])
            item.setData(0, Qt.ItemDataRole.UserRole, index)
            item.setData(_VOLUME, Qt.ItemDataRole.DisplayRole, round(lesion.volume_cc, 2))
            item.setData(_SHARE, Qt.ItemDataRole.DisplayRole, float(f"{shares[index]:.3g}"))
            if found and lesion.group:
                item.setForeground(_GROUP, QColor(*ramp[-1 if lesion.group == found.group else 0]))
            items.append(item)
        self.patients.clear()
        self.patients.addTopLevelItems(items)
        words = f"{len(items)} of {len(lesions)} lesions have these curves"
        about = f". {self._describe(min(tiles))}." if len(tiles) == 1 else "."
        self.heading.setText(words + about if tiles else f"Lesions on the scale: {len(lesions)}")

    def _open(self, item: QTreeWidgetItem) -> None:
        lesion = self._study.lesions[item.data(0, Qt.ItemDataRole.UserRole)]
        if self.visit.open(lesion, self.lattice.selected):
            self._main.raise_()
            self._main.activateWindow()


def _column(top: QWidget, middle: QWidget, bottom: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    for widget in (top, middle, bottom):
        layout.addWidget(widget, int(widget is middle))
    return column
