"""Two mappings side by side, on the same prototypes and slice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QHideEvent, QKeyEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton, QWidget

from kinemap.drawing.lattice.tiles import TileLayout, case_tiles
from kinemap.drawing.primitives.canvas import Align, draw_text, pen
from kinemap.gui.features.colours.chooser import MappingButton, MappingMenu
from kinemap.gui.features.colours.control import ColourControl
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.views.lattice_view import LatticeView
from kinemap.gui.views.legend_bar import LegendBar
from kinemap.gui.views.slice_pane import SlicePane
from kinemap.gui.views.slice_view import SliceView
from kinemap.gui.widgets import plain_label
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import MAPPINGS
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.disagreement import Disagreement, disagreement
from kinemap.progress import Steps
from kinemap.workflow.analysis import recolour

_COMPARE_JOB = JobKind("compare")
_FIRST_CHOICES = ("ser", "3tp", "peak", "pca")


class Side:
    """One mapping's chooser, slice, legend and lattice."""

    def __init__(
        self, session: Session, menu: MappingMenu, mark: Callable[[QPainter, TileLayout], None]
    ) -> None:
        self.case: Case | None = None
        self.menu, self.button = menu, MappingButton(menu)
        self.pane = SlicePane(SliceView(session.state, session.layers, subject=self._subject))
        self.legend, self.lattice = LegendBar(), LatticeView([mark])

    def show_case(self, case: Case | None) -> None:
        self.case = case
        self.legend.set_legend(case.colouring.legend if case else None)
        self.lattice.set_tiles(case_tiles(case) if case else None)
        self.menu.refresh()
        self.pane.update()

    def _subject(self) -> Subject | None:
        return Subject(self.case.exam, self.case) if self.case else None


class MappingComparison(QWidget):
    """The left side is the main window's mapping. All other settings hold for both."""

    def __init__(self, window: Window, session: Session, control: ColourControl) -> None:
        super().__init__(window, Qt.WindowType.Window, windowTitle="Compare colours")
        self._session = session
        self._state = session.state
        self._other = _FIRST_CHOICES[0]
        self.marked: frozenset[int] = frozenset()
        self.left = Side(session, MappingMenu(self, control.shown, control.choose), self._mark)
        self.right = Side(session, MappingMenu(self, self._other_shown, self._choose), self._mark)
        self.rule = plain_label(wrap=True, muted=True)
        self.select = QPushButton()
        self.select.clicked.connect(lambda: self._pick(self.marked))

        grid, foot = QGridLayout(self), QHBoxLayout()
        for column, side in enumerate((self.left, self.right)):
            grid.addWidget(side.button, 0, column, Align.AlignLeft)
            grid.addWidget(side.pane, 1, column)
            grid.addWidget(side.legend, 2, column, Align.AlignTop)
            grid.addWidget(side.lattice, 3, column)
            grid.setColumnStretch(column, 1)
            side.lattice.picked.connect(self._pick)
            side.lattice.pointed.connect(self._point_at)
        foot.addWidget(self.rule, 1)
        foot.addWidget(self.select)
        grid.addLayout(foot, 4, 0, 1, 2)
        self.resize(window.size() * 0.92)
        self._state.case_changed.connect(self._refresh)
        self._state.selection_changed.connect(self._show_selection)
        self._state.pointer_changed.connect(self._show_selection)
        window.closing.connect(self.close)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.jobs.cancel(_COMPARE_JOB)
        self._show(None, None, None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            self.left.pane.view.keyPressEvent(event)
        elif self._state.selection:
            self._state.select(Selection())
        else:
            self.close()

    def _other_shown(self) -> tuple[Exam, ColourSettings] | None:
        case = self.right.case
        return (case.exam, case.colour_settings) if case else None

    def _choose(self, name: str) -> None:
        self._other = name
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        case, before = self._state.ready, self.left.case
        if case is None or case.training is None:
            self.close()
            return
        if before is not None and before.training is not case.training:
            self._show(None, None, None)
        settings = case.colour_settings
        if (self._other == case.colouring.name and before is None) or not _possible(
            case, self._other
        ):
            others = (name for name in _FIRST_CHOICES if name != case.colouring.name)
            self._other = next(name for name in others if _possible(case, name))

        def steps() -> Steps[tuple[Case, Disagreement]]:
            other = yield from recolour(case, replace(settings, name=self._other))
            return other, disagreement(case.colouring, other.colouring, case.map.weights)

        self._session.jobs.start(_COMPARE_JOB, steps(), lambda found: self._show(case, *found))

    def _show(self, left: Case | None, right: Case | None, found: Disagreement | None) -> None:
        self.left.show_case(left)
        self.right.show_case(right)
        self.marked = frozenset(np.flatnonzero(found.tiles).tolist() if found else ())
        self.rule.setText(found.rule if found else "")
        self.select.setText(f"Select the marked tiles ({len(self.marked)})")
        self.select.setEnabled(bool(self.marked))
        self._show_selection()

    def _pick(self, tiles: frozenset[int]) -> None:
        self._state.select(Selection(tiles))
        self.left.pane.reveal_selection()

    def _point_at(self, tile: int | None) -> None:
        self._state.point_at(tile=tile)

    def _show_selection(self) -> None:
        for side in self.left, self.right:
            side.lattice.set_selected(self._state.selection.prototypes)
            side.lattice.set_marked(self._state.pointed_tile)

    def _mark(self, painter: QPainter, layout: TileLayout) -> None:
        """A badge in the lower right corner, which a rising curve leaves free."""
        radius = float(np.clip(layout.size.min() / 4.5, 2.5, 9))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for tile in self.marked:
            centre = layout.rect(tile).bottomRight() - QPointF(radius + 1.5, radius + 1.5)
            painter.setPen(pen("black"))
            painter.setBrush(QColor("white"))
            painter.drawEllipse(centre, radius, radius)
            if radius >= 5:
                badge = layout.rect(tile)
                badge.moveCenter(centre)
                draw_text(painter, badge, "≠", "black", Align.AlignCenter, int(1.7 * radius), True)


def _possible(case: Case, name: str) -> bool:
    return MAPPINGS[name].obstacle(case.exam, case.colour_settings) is None
