"""Choosing a layout and what each pane shows, and remembering both."""

from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QPoint
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QPushButton

from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.views.contents import (
    CHARACTERISE,
    LAYOUTS,
    MIP,
    MIPS,
    MOST_PANES,
    OF_THE_EXAM,
    PRIOR,
    ROLES,
    Slot,
    plane_of,
)
from kinemap.gui.views.exam_views import Views
from kinemap.gui.views.viewer import for_any_exam
from kinemap.gui.widgets import settings, unfocused
from kinemap.imaging.anatomy.landmarks import LEFT, RIGHT
from kinemap.imaging.geometry.grid import PLANES
from kinemap.progress import single_step

if TYPE_CHECKING:
    from kinemap.workflow.saving.workspace import Workspace

_COUNT_ACROSS_JOB = JobKind("count across")
_OVERVIEW = -1
"""The place of the overview's MIP, which is in no layout."""
_USUAL = {layout.name: layout for layout in LAYOUTS}
_Remembered = dict[str, tuple[bool, list[tuple[str, str, str]]]]
"""By a layout's name, whether it is folded, and its slots."""


class Layouts:
    work = looks = None

    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._window, self._session, self._views = window, session, views
        self._viewer = viewer = views.viewer
        menu, group = window.add_menu("View/layout", "La&yout"), QActionGroup(window)
        self.actions = {}
        for each in LAYOUTS:
            show = partial(self.show, each.name)
            action = window.add_action(menu, each.title, show, each.key, tip=each.tip)
            action.setCheckable(True)
            self.actions[each.name] = group.addAction(action)
        menu.addSeparator()
        tip = "Fold the lattice away to give the images its room. The curve stays"
        self.lattice = window.add_action(
            menu, "Show the &lattice", self._unfold, "V", checkable=True, tip=tip
        )
        window.add_action(menu, "&Reset this layout", self._reset)
        self.button = unfocused(QPushButton(), "Layout (keys 1 to 6)")
        self.button.setMenu(menu)
        self.button.setMinimumWidth(
            self.button.fontMetrics().horizontalAdvance("Characterise") + 44
        )
        self.pane_menu = QMenu(window)
        self._menu_place = 0
        viewer.menu_asked.connect(self._open_menu)
        views.mip.menu_asked.connect(partial(self._open_menu, _OVERVIEW))
        views.mip.double_clicked.connect(partial(self.show, MIPS.name))
        viewer.arranged.connect(self._refresh)
        session.state.opened.connect(lambda: views.mip.look(views.mip.plane))
        session.state.case_changed.connect(self._count_tiles)
        session.persistent.append(self)
        window.closing.connect(self._remember)
        self._recall()

    def show(self, name: str) -> None:
        self._viewer.show_layout(self._viewer.layouts[name])

    def saved_into(self, workspace: "Workspace", folder: Path) -> "Workspace":
        from kinemap.workflow.saving.saved_view import SavedPane

        shown = self._viewer.shown
        panes = tuple(SavedPane(*astuple(slot)) for slot in shown.slots)
        field_mm = self._session.state.camera.field_mm
        view = msgspec.structs.replace(
            workspace.view, layout=shown.name, panes=panes, field_mm=field_mm
        )
        return msgspec.structs.replace(workspace, view=view)

    def restore(self, workspace: "Workspace", folder: Path) -> None:
        view, state = workspace.view, self._session.state
        state.move_camera(replace(state.camera, field_mm=view.field_mm))
        if layout := self._viewer.layouts.get(view.layout):
            slots = tuple(Slot(pane.content, pane.plane, pane.side) for pane in view.panes)
            self._viewer.show_layout(replace(layout, slots=slots[:MOST_PANES] or layout.slots))

    def _unfold(self, shown: bool) -> None:
        self._viewer.show_layout(replace(self._viewer.shown, folded=not shown))

    def _reset(self) -> None:
        self._viewer.show_layout(_USUAL[self._viewer.shown.name])

    def _refresh(self) -> None:
        viewer, shown = self._viewer, self._viewer.shown
        self.actions[shown.name].setChecked(True)
        self.lattice.setChecked(not shown.folded)
        self.button.setText(shown.title.replace("&", ""))
        self._count_tiles()
        if self.pane_menu.isVisible():
            self._fill_menu()
        lacking = [name for role, name in ROLES.items() if not viewer.series_for(role)]
        if shown.name == CHARACTERISE.name and viewer.series is not None and lacking:
            self._window.tell(f"Not in this study: {', '.join(lacking)}.")

    def _open_menu(self, place: int, at: QPoint) -> None:
        self._menu_place = place
        self._fill_menu()
        self.pane_menu.popup(at)
        if self._viewer.series is None and place != _OVERVIEW:
            self._viewer.series_wanted.emit()

    def _fill_menu(self) -> None:
        menu, place, viewer, case = (
            self.pane_menu,
            self._menu_place,
            self._viewer,
            self._session.state.case,
        )
        slots, mip = viewer.shown.slots, self._views.mip
        menu.clear()
        if case is None or place >= len(slots):
            return
        slot = Slot(MIP, mip.plane, mip.side) if place == _OVERVIEW else slots[place]

        def offer(text: str, chosen: bool, *new: Slot) -> None:
            action = menu.addAction(text.replace("&", "&&"))
            action.setCheckable(len(new) == 1)
            action.setChecked(chosen)
            action.triggered.connect(lambda: self._put(place, *new))

        if place != _OVERVIEW:
            names = {each.key: each.title for each in OF_THE_EXAM} | {
                MIP: "MIP",
                PRIOR: "Prior exam",
            }
            for each in viewer.series or ():
                first = each.role and viewer.series_for(each.role) is each
                names[each.role if first else each.key] = each.title
            for name, title in names.items():
                plane = slot.plane if name in (own.key for own in OF_THE_EXAM) else ""
                offer(title, name == slot.content, Slot(name, plane))
            if not viewer.series:
                words = "Looking for other series…" if viewer.series is None else "No other series"
                menu.addAction(words).setEnabled(False)
            menu.addSeparator()
        series = viewer.series_for(slot.content)
        subject = series and series.subject and series.subject()
        shown_plane = plane_of(slot.plane, (subject or case).exam.grid.plane)
        for plane in PLANES if slot.content != PRIOR else ():
            offer(plane.capitalize(), plane == shown_plane, replace(slot, plane=plane))
        menu.addSeparator()
        shown = case.preprocessing.presentation
        if slot.content == MIP and shown and len(shown.breasts) > 1:
            for side, text in (
                ("", "Both breasts"),
                (RIGHT, "Right breast"),
                (LEFT, "Left breast"),
            ):
                offer(text, side == slot.side, replace(slot, side=side))
            menu.addSeparator()
        if place != _OVERVIEW and len(slots) < MOST_PANES:
            offer("Add a pane", False, slot, Slot("subtraction"))
        if place != _OVERVIEW and len(slots) > 1:
            offer("Close this pane", False)

    def _put(self, place: int, *new: Slot) -> None:
        """Put any number of slots in the place of one."""
        shown = self._viewer.shown
        if place == _OVERVIEW:
            self._views.mip.look(new[0].plane, new[0].side)
        else:
            slots = (*shown.slots[:place], *new, *shown.slots[place + 1 :])
            self._viewer.show_layout(replace(shown, slots=slots))

    def _count_tiles(self) -> None:
        """Across the acquired slices, which takes too long to leave to the first click."""
        case, jobs = self._session.state.ready, self._session.jobs
        across = any(slot.plane and slot.content != MIP for slot in self._viewer.shown.slots)
        if across and case and case.training and not (counts := case.label_counts).knows(2):
            steps = single_step("Counting", lambda: [counts.along(axis) for axis in (1, 2)])
            jobs.start(_COUNT_ACROSS_JOB, steps, lambda _: self._viewer.images.update(), quiet=True)

    def _remember(self) -> None:
        kept = (for_any_exam(each, _USUAL[name]) for name, each in self._viewer.layouts.items())
        changed = {
            each.name: (each.folded, list(map(astuple, each.slots)))
            for each in kept
            if each != _USUAL[each.name]
        }
        stored = settings()
        stored.setValue("view/layouts", msgspec.json.encode(changed).decode())
        stored.setValue("view/layout", self._viewer.shown.name)
        stored.sync()

    def _recall(self) -> None:
        """The next exam has no prior yet, so that layout is not the one to start in."""
        stored, layouts = settings(), self._viewer.layouts
        try:
            changed = msgspec.json.decode(str(stored.value("view/layouts", "{}")), type=_Remembered)
        except msgspec.DecodeError:
            changed = {}
        for name in changed.keys() & layouts.keys():
            folded, slots = changed[name]
            own = tuple(Slot(*slot) for slot in slots[:MOST_PANES]) or layouts[name].slots
            layouts[name] = replace(layouts[name], folded=folded, slots=own)
        name = str(stored.value("view/layout", ""))
        self.show(name if name in layouts and name != PRIOR else LAYOUTS[0].name)
