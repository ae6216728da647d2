"""The menus and their sections, in one place, so that features land in a sensible order."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

SECTIONS = {
    "&File": ("open", "recent", "details", "save", "report", "quit"),
    "&Edit": ("undo", "selection", "copy"),
    "&View": ("layout", "image", "overlay", "curves"),
    "&Map": ("train", "magnify", "read", "scales"),
    "&Tools": ("lesions", "candidates", "measure", "motion", "prior", "research"),
    "&Help": ("manual", "about"),
}
EXPORT_SECTIONS = ("pictures", "lesions", "analysis", "dicom")


class Menus:
    """A place is a menu and a section, such as "File/open" or "Export/lesions"."""

    def __init__(self, bar: QMenuBar) -> None:
        self._bar = bar
        self._ends: dict[str, tuple[QMenu, QAction]] = {}
        for title, sections in SECTIONS.items():
            self._divide(bar.addMenu(title), sections)
        self.export = self.add_menu("File/report", "&Export")
        self._divide(self.export, EXPORT_SECTIONS)
        # Export stays the last entry of its section.
        self._ends["File/report"] = (self._ends["File/report"][0], self.export.menuAction())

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

    def add_to_bar(self, menu: QMenu, before: str) -> None:
        """A menu that a feature fills itself, to the left of the one with the place `before`."""
        self._bar.insertMenu(self._ends[before][0].menuAction(), menu)

    def _divide(self, menu: QMenu, sections: tuple[str, ...]) -> None:
        menu.setToolTipsVisible(True)
        for section in sections:
            self._ends[f"{menu.title()[1:]}/{section}"] = (menu, menu.addSeparator())
