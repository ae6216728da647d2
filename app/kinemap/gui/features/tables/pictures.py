"""A table's scatter, lattice and weights, each tied to the state."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF

from kinemap.arrays import Mask
from kinemap.drawing.primitives.ink import SCREEN
from kinemap.drawing.scatter.weights import Weights, draw_weights
from kinemap.gui.features.tables.state import Shown, TableState
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.views.lattice_view import LatticeView
from kinemap.gui.views.scatter_view import ScatterView
from kinemap.gui.widgets import Canvas


class TableScatter(ScatterView):
    def __init__(self, state: TableState, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._state = state
        self._shown: Shown | None = None
        self.describe = self._describe
        self.lassoed.connect(self._select_inside)
        self.clicked.connect(self._select_point)
        self.pointed.connect(self._point_at)
        state.changed.connect(self._refresh)
        state.selection_changed.connect(self._show_selection)
        state.pointer_changed.connect(self._show_pointer)

    def _refresh(self) -> None:
        self.empty_text = "" if self._state.problem else "Projecting the table…"
        before, shown = self._shown, self._state.shown
        if shown is not None and shown is not before:
            same = before is not None and before.projected.points is shown.projected.points
            same = same and before is not None and before.projected.test is shown.projected.test
            self._shown = shown
            self.set_scatter(shown.scatter, keep_view=same)
        self.update()

    def _show_selection(self) -> None:
        self.set_chosen(self._state.selected)

    def _show_pointer(self) -> None:
        key = self._state.pointed
        self.set_marked(self._shown.point(key) if self._shown and key is not None else None)

    def _select_inside(self, lasso: QPolygonF, adding: bool) -> None:
        selected = self._begin(adding)
        self.catch(lasso, selected)
        self._state.select(selected)

    def _select_point(self, position: QPointF, adding: bool) -> None:
        selected = self._begin(adding)
        if (key := self._key_at(position)) is not None:
            selected[key] ^= True
        self._state.select(selected)

    def _begin(self, adding: bool) -> Mask:
        if adding and self._state.selected is not None:
            return self._state.selected.copy()
        return np.zeros(len(self.scatter or ()), np.bool_)

    def _point_at(self, position: QPointF | None) -> None:
        self._state.point_at(None if position is None else self._key_at(position))

    def _key_at(self, position: QPointF) -> int | None:
        for cloud in reversed(self.scatter.clouds if self.scatter else ()):
            if (at := self.point_near(cloud, position)) is not None:
                return int(cloud.keys[at])
        return None

    def _describe(self, position: QPointF) -> str:
        if self._shown is None or (key := self._key_at(position)) is None:
            return ""
        projected = self._shown.projected
        dataset = projected.dataset
        if projected.test is not None and key >= len(dataset.rows):
            dataset, key = projected.test.dataset, key - len(dataset.rows)
        table, row = dataset.table, int(dataset.rows[key])
        cells = [(table.names[at], table.cell(row, at)) for at in dataset.other_columns[:6]]
        if dataset.label_column is None and dataset.labels is not None:
            cells.append(("class", dataset.labels.name(row)))
        lines = [f"{name[:40]}: {cell[:80]}" for name, cell in cells if cell]
        return "\n".join([f"{table.path.name}, {table.row_name(row)}", *lines])


class TableTiles(LatticeView):
    """A tile is marked as selected when any of its rows is."""

    def __init__(self, state: TableState) -> None:
        super().__init__()
        self._state = state
        self.describe = self._describe
        self.picked.connect(self._select)
        state.changed.connect(self._refresh)
        state.selection_changed.connect(self._show_selection)
        state.pointer_changed.connect(self._show_pointer)

    def _refresh(self) -> None:
        if (shown := self._state.shown) is not None and shown.tiles is not self.tiles:
            self.set_tiles(shown.tiles)

    def _select(self, tiles: frozenset[int]) -> None:
        if (shown := self._state.shown) is not None:
            chosen = np.isin(np.arange(len(shown.tiles.map)), list(tiles))
            self._state.select(chosen[shown.lattice.tiles])
            self.set_selected(tiles)

    def _show_selection(self) -> None:
        shown, selected = self._state.shown, self._state.selected
        tiles = []
        if shown and selected is not None:
            tiles = np.flatnonzero(np.bincount(shown.lattice.tiles.compress(selected))).tolist()
        self.set_selected(frozenset(tiles))

    def _show_pointer(self) -> None:
        shown, key = self._state.shown, self._state.pointed
        self.set_marked(int(shown.lattice.tiles[key]) if shown and key is not None else None)

    def _describe(self, tile: int) -> str:
        if (shown := self._state.shown) is None:
            return ""
        inside = shown.lattice.tiles[: len(shown.projected.points)] == tile
        lines = [f"Tile {tile + 1}", f"Rows: {np.count_nonzero(inside):,}"]
        if (classes := shown.projected.dataset.classes) is not None:
            counts = np.bincount(classes.codes[inside] + 1)[1:]
            largest = np.argsort(-counts, kind="stable")[: min(5, np.count_nonzero(counts))]
            lines += [f"{classes.names[code][:40]}: {counts[code]:,}" for code in largest]
        return "\n".join(lines)


class WeightsView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.weights: Weights | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self.picture((self.weights,), self._draw))

    def _draw(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(SCREEN.background))
        if self.weights is not None:
            draw_weights(painter, QRectF(self.rect()).adjusted(8, 6, -8, -4), self.weights, SCREEN)
