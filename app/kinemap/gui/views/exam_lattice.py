"""The lattice of the open exam, tied to the state."""

from dataclasses import replace
from typing import Any

from kinemap.drawing.lattice.tiles import case_tiles
from kinemap.gui.state.layers import Layers
from kinemap.gui.state.window_state import State
from kinemap.gui.views.lattice_view import LatticeView
from kinemap.gui.views.selection_status import tile_text, voxels_text
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection, count_selected


class ExamLattice(LatticeView):
    def __init__(self, state: State, layers: Layers) -> None:
        super().__init__(layers.lattice)
        self._state = state
        self._extras: dict[str, Any] = {}
        self._extras_for: object = None
        self._shown: tuple[object, ...] = ()
        self.describe = self._describe
        self.picked.connect(self._select)
        self.activated.connect(lambda: state.reveal_selection(always=True))
        self.pointed.connect(self._point_at)
        state.case_changed.connect(self._refresh)
        state.growing_changed.connect(self._refresh)
        state.selection_changed.connect(self._show_selection)
        state.pointer_changed.connect(self._show_pointer)
        layers.changed.connect(self.redraw)

    def show_extras(self, **extras: Any) -> None:
        """Set fields of `Tiles`, such as `bars` or a layer."""
        self._extras |= extras
        self._extras_for = self._state.case and self._state.case.training
        self._shown = ()
        self._refresh()

    def _refresh(self) -> None:
        case, growing = self._state.ready, self._state.growing
        provisional = self._state.provisional
        if case is None or (growing is None and case.training is None):
            self.empty_text = "The curve types will appear here."
            self._shown = ()
            self.set_tiles(None)
        elif self._shown != (shown := (growing, case.training, case.colouring, provisional)):
            self._shown = shown
            tiles = replace(case_tiles(case, growing), **self._fitting(case))
            if provisional and tiles.key is not None:
                tiles = replace(tiles, key=replace(tiles.key, volumes=("",) * len(case.habitats)))
            self.set_tiles(tiles, not growing)
        self._show_selection()

    def _fitting(self, case: Case) -> dict[str, Any]:
        """The extras, without arrays that were made for another map."""
        if self._state.growing is None and self._extras_for is case.training:
            return self._extras
        return {name: extra for name, extra in self._extras.items() if isinstance(extra, bool)}

    def _select(self, tiles: frozenset[int]) -> None:
        self._state.select(Selection(tiles))
        self._state.reveal_selection()

    def _point_at(self, tile: int | None) -> None:
        self._state.point_at(tile=tile)

    def _show_selection(self) -> None:
        self.set_selected(self._state.selection.prototypes, self._state.selection.soft)

    def _show_pointer(self) -> None:
        tile = self._state.pointed_tile
        known = tile is not None and self.tiles is not None and tile < len(self.tiles.map)
        self.set_marked(tile if known else None)

    def _describe(self, tile: int) -> str:
        if (case := self._state.ready) is None:
            return ""
        counts = count_selected(
            case, Selection(frozenset({tile})), self._state.style.outside_in_full
        )
        volumes = [] if self._state.provisional else voxels_text(case, counts)
        return "\n".join([tile_text(case, tile), *volumes])
