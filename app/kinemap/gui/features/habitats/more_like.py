"""More like this: a dock that lists the exam's other areas by their likeness to a chosen one."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from kinemap.drawing.lattice.tiles import volume_label
from kinemap.drawing.primitives.canvas import RIGHT, draw_text, faded, saved
from kinemap.drawing.primitives.ink import ACCENT, SCREEN
from kinemap.gui.features.habitats.area import AreaChooser, AreaFinder
from kinemap.gui.features.lesions import Lesions
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import plain_label
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.likeness import LikeAreas, more_like
from kinemap.imaging.case.measuring import measured
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.lesions.crops import innermost_point
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.progress import Progress, Steps

_JOB = JobKind("more like this")
_GUIDE = "Click in a lesion, or select some tissue. Then press More like this."
_CAUTION = "Likeness compares curves alone. Vessels and lymph nodes can wash out like a cancer."


class MoreLike:
    def __init__(
        self, window: Window, session: Session, areas: AreaChooser, lesions: Lesions
    ) -> None:
        self._session, self._state = session, session.state
        self._areas, self._candidates = areas, lesions.candidates
        self.found: LikeAreas | None = None
        self._awaited: AreaFinder | None = None
        self._basis: tuple[object, ...] = ()
        self.words, self.rows = plain_label(_GUIDE, wrap=True), QListWidget()
        self.rows.setItemDelegate(_Row(self))
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.currentRowChanged.connect(self._go_to)
        self._page = QWidget()
        column = QVBoxLayout(self._page)
        for widget in self.words, self.rows, plain_label(_CAUTION, wrap=True, muted=True):
            column.addWidget(widget)
        self.dock = window.add_dock("Tools/lesions", "L&ike areas", lambda: self._page)
        tip = "List the other areas of both breasts by their likeness to this lesion or selection"
        self.action = window.add_action(
            "Map/magnify", "More &like this", self._ask, "Shift+M", needs="settled", tip=tip
        )
        # The search says that it has ended just before it hands over what it found.
        self._candidates.changed.connect(lambda: QTimer.singleShot(0, self.rows, self._compare))
        self._state.case_changed.connect(self._drop_if_stale)

    def _ask(self) -> None:
        self.dock.show()
        self.dock.raise_()
        self._awaited = self._areas.finder()
        self._show(None, [], "Comparing…" if self._awaited else _GUIDE)
        if self._awaited is not None:
            self._candidates.search()
            self._compare()

    def _compare(self) -> None:
        """Start once the enhancing areas are found."""
        case, finder, listed = self._state.ready, self._awaited, self._candidates.found
        if finder is None or (listed is None and self._candidates.searching):
            return
        self._awaited = None
        if case is None or listed is None:
            self._show(None, [], _GUIDE)
            return

        def steps() -> Steps[tuple[LikeAreas, list[str]]]:
            found = more_like(case, (yield from finder(case)), [*case.lesions, *listed])
            texts: list[str] = []
            for each in found.areas:
                yield Progress("Comparing", len(texts) / len(found.areas))
                texts.append(_described(case, each.area))
            return found, texts

        def done(result: tuple[LikeAreas, list[str]]) -> None:
            found, texts = result
            size = volume_label(case.exam.grid, found.source.voxels)
            words = f"Likeness to {found.source.name} ({size}). Its two halves are "
            words += f"{found.halves:.0%} alike" + (
                ", which the white line marks." if texts else ". No other area was found."
            )
            self._show(found, texts, words)

        self._basis = _basis_of(case)
        self._session.jobs.start(_JOB, steps(), done, on_end=self._ended)

    def _ended(self) -> None:
        if self.found is None and self._awaited is None:
            self.words.setText(_GUIDE)

    def _show(self, found: LikeAreas | None, texts: list[str], words: str) -> None:
        self.found = None
        self.rows.clear()
        self.found = found
        self.rows.addItems(texts)
        self.words.setText(words)

    def _go_to(self, row: int) -> None:
        if row >= 0 and self.found and (case := self._state.ready):
            area, grid = self.found.areas[row].area, case.exam.grid
            self._state.select(Selection(mask=area.full_mask(grid.shape)))
            self._state.reveal(innermost_point(area, grid))

    def _drop_if_stale(self) -> None:
        if self._basis and self._basis != _basis_of(self._state.case):
            self._basis = ()
            self._session.jobs.cancel(_JOB)
            self._show(None, [], _GUIDE)


def _basis_of(case: Case | None) -> tuple[object, ...]:
    return (case.exam, case.training and case.map) if case else ()


def _described(case: Case, area: Lesion) -> str:
    """Two lines: the area's name and size, and its place."""
    size = volume_label(case.exam.grid, area.voxels)
    return f"{area.name}, {size}\n{measured(case, area).location.words}"


class _Row(QStyledItemDelegate):
    """An area's words over a bar of its likeness."""

    def __init__(self, owner: MoreLike) -> None:
        super().__init__(owner.rows)
        self._owner = owner

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(200, 52)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        if (found := self._owner.found) is None:
            return
        likeness, (name, place) = found.areas[index.row()].likeness, index.data().rsplit("\n", 1)
        line = QRectF(option.rect).adjusted(6, 3, -6, 0)
        line.setHeight(17)
        bar = QRectF(line.left(), line.top() + 37, line.width(), 5)
        with saved(painter):
            if option.state & QStyle.StateFlag.State_Selected:
                painter.fillRect(option.rect, faded(ACCENT, 0.2))
            draw_text(painter, line.adjusted(0, 0, -40, 0), name, SCREEN.text)
            draw_text(painter, line, f"{likeness:.0%}", SCREEN.text, RIGHT, bold=True)
            draw_text(painter, line.translated(0, 16), place, SCREEN.muted, size=11)
            painter.fillRect(bar, QColor(SCREEN.line))
            painter.fillRect(
                bar.adjusted(0, 0, (likeness - 1) * bar.width(), 0), faded(ACCENT, 0.8)
            )
            mark = QRectF(bar.left() + found.halves * bar.width() - 1, bar.top() - 3, 2, 11)
            painter.fillRect(mark, QColor(SCREEN.text))
