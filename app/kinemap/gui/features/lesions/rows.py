"""Rows of controls, and a page of the dock that follows the editor while it can be seen."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QAction, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QWidget,
)

from kinemap.errors import InputError
from kinemap.gui.features.lesions.editor import Editor


class LesionPage(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.editor = editor
        self.filling = False
        """True while `fill` sets the controls, whose signals then do not come from the user."""
        editor.changed.connect(self.refresh)

    def fill(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        if self.isVisible() and not self.filling:
            self.filling = True
            try:
                self.fill()
            finally:
                self.filling = False

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def by_user(self, slot: Callable[[], object]) -> Callable[..., None]:
        """A slot for any signal, which passes over what `fill` sets and shows an `InputError`."""

        def call(*_: object) -> None:
            try:
                if not self.filling:
                    slot()
            except InputError as error:
                self.editor.window.show_error(str(error))

        return call

    def action(self, text: str, slot: Callable[[], object], tip: str = "") -> QAction:
        action = QAction(text, self, toolTip=tip)
        action.setIconText(text)
        action.triggered.connect(self.by_user(slot))
        return action


class DockTable(QTreeWidget):
    """Rows with no header, whose first column takes the spare width."""

    def __init__(self, columns: int) -> None:
        super().__init__(columnCount=columns)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setStyleSheet("QTreeView::item { padding: 1px 3px; }")
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 4 * self.fontMetrics().lineSpacing())

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()


class _Choice(QComboBox):
    def event(self, event: QEvent) -> bool:
        """A digit picks a BI-RADS category here, and not one of the window's layouts."""
        typed = isinstance(event, QKeyEvent) and event.text().isdigit()
        if typed and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)


def narrow_choice() -> QComboBox:
    """Its entries, which may be a user's names, do not widen the dock."""
    choice = _Choice(minimumContentsLength=20)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return choice


def row_of(*parts: QAction | QWidget) -> QWidget:
    row = QWidget()
    line = QHBoxLayout(row)
    line.setContentsMargins(0, 0, 0, 0)
    line.setSpacing(3)
    for part in parts:
        if isinstance(part, QAction):
            button = QToolButton()
            button.setDefaultAction(part)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            part = button
        line.addWidget(part)
    return row
