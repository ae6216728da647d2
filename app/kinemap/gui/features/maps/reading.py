"""Aids to reading the map: its optional layers, and stepping through tiles in order."""

from collections.abc import Callable
from functools import partial

from kinemap.arrays import Array
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.case.tile_statistics import by_peak, by_wash_out, tile_spread

_SPREAD_JOB = JobKind("spread")


class MapAids:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._window, self._session, self._views = window, session, views
        self._state = session.state
        self._last: tuple[object, Selection | None, int] = (None, None, 0)
        self._shown: tuple[object, ...] = ()
        add = partial(window.add_action, "Map/read", needs="map")
        add("Next tile by &wash-out", partial(self._step, by_wash_out, 1), "W")
        add("Prev&ious tile by wash-out", partial(self._step, by_wash_out, -1), "Shift+W")
        add("Next tile by &peak", partial(self._step, by_peak, 1), "P")
        add("Previous tile by pea&k", partial(self._step, by_peak, -1), "Shift+P")
        menu = window.add_menu("Map/read", "&Show on the tiles")
        self.layers = {
            name: window.add_action(
                menu, text, self._toggled, checkable=True, needs="nothing", tip=tip
            )
            for name, text, tip in (
                ("bars", "&Bars in place of lines", ""),
                ("counts", "&Voxels per tile", "The number in the region"),
                ("spread", "&Spread of curves", "A band of one standard deviation to either side"),
                ("u_matrix", "&Differences (U-matrix)", "Heavy walls part neighbours that differ"),
            )
        }
        session.switches |= self.layers
        session.state.case_changed.connect(self._refresh)

    def _toggled(self, _: bool) -> None:
        self._refresh()

    def _refresh(self) -> None:
        case, lattice = self._state.ready, self._views.lattice
        on = {name: action.isChecked() for name, action in self.layers.items()}
        if case is None or case.training is None:
            self._shown = ()
        elif self._shown != (shown := (case.training, *on.values())):
            self._shown = shown
            counts = case.label_counts.in_region if on["counts"] else None
            lattice.show_extras(
                bars=on["bars"], u_matrix=on["u_matrix"], counts=counts, spread=None
            )
            self._session.jobs.cancel(_SPREAD_JOB)
            if on["spread"]:
                self._session.jobs.start(
                    _SPREAD_JOB,
                    tile_spread(case),
                    lambda spread: lattice.show_extras(spread=spread),
                )

    def _step(self, order_of: Callable[[Case], Array], step: int) -> None:
        if (case := self._state.ready) is None:
            return
        order = order_of(case).tolist()
        if not order:
            self._window.tell("No tile with enhancing voxels has such a curve.")
            return
        going_on = self._last[:2] == (order_of, self._state.selection)
        rank = (self._last[2] + step) % len(order) if going_on else 0
        self._state.select(Selection(frozenset({order[rank]})))
        self._last = (order_of, self._state.selection, rank)
        self._state.reveal_selection(always=True)
