"""The list of mappings: the clinical ones, then the rest under More."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from kinemap.gui.widgets import plain_tip
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import MAPPINGS, named_mapping
from kinemap.imaging.mappings.base import ColourSettings


class MappingMenu(QMenu):
    """A mapping that the exam cannot carry is disabled, and its tooltip says why."""

    titled = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        shown: Callable[[], tuple[Exam, ColourSettings] | None],
        choose: Callable[[str], object],
    ) -> None:
        super().__init__("&Colours", parent, toolTipsVisible=True)
        self._shown, self._choose = shown, choose
        self.more = QMenu("&More", self, toolTipsVisible=True)
        self.entries: dict[str, QAction] = {}
        group = QActionGroup(self)
        for name, mapping in MAPPINGS.items():
            self.entries[name] = action = QAction(mapping.title, group, checkable=True)
            action.triggered.connect(partial(self._chosen, name))
            (self if mapping.clinical else self.more).addAction(action)
        self.addMenu(self.more)

    def refresh(self) -> None:
        if (shown := self._shown()) is None:
            return
        for name, action in self.entries.items():
            obstacle = MAPPINGS[name].obstacle(*shown)
            action.setEnabled(obstacle is None)
            action.setToolTip(plain_tip(obstacle or ""))
        current = named_mapping(*shown)
        self.entries[current.name].setChecked(True)
        self.titled.emit(current.title)

    def _chosen(self, name: str, _checked: bool = True) -> None:
        self._choose(name)


class MappingButton(QPushButton):
    def __init__(self, menu: MappingMenu) -> None:
        super().__init__()
        self.setToolTip("The rule that gives each curve its colour")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(menu)
        menu.titled.connect(self.setText)
