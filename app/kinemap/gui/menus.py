"""The menus and their sections, in one place, so that features land in a sensible order."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

SECTIONS = {
    "&File": ("open", "details", "save", "export", "quit"),
    "&Edit": ("undo", "selection", "copy"),
    "&View": ("layout", "image", "overlay", "curves"),
    "&Map": ("train", "colours", "read", "scales"),
    "&Tools": ("lesions", "measure", "motion", "research"),
    "&Help": ("manual", "about"),
}


class Menus:
    """A place is a menu and a section, such as "File/open". "File/export" is a submenu."""

    def __init__(self, bar: QMenuBar) -> None:
        self._ends: dict[str, tuple[QMenu, QAction]] = {}
        for title, sections in SECTIONS.items():
            menu = bar.addMenu(title)
            menu.setToolTipsVisible(True)
            for section in sections:
                self._ends[f"{title[1:]}/{section}"] = (menu, menu.addSeparator())
        export = self.add_menu("File/export", "&Export")
        self._ends["File/export"] = (export, export.addSeparator())

    def add(self, place: str | QMenu, action: QAction) -> None:
        if isinstance(place, QMenu):
            place.addAction(action)
        else:
            menu, end = self._ends[place]
            menu.insertAction(end, action)

    def add_menu(self, place: str, title: str) -> QMenu:
        submenu = QMenu(title, self._ends[place][0], toolTipsVisible=True)
        self.add(place, submenu.menuAction())
        return submenu
