"""Choosing and tuning the colours, teaching a classifier, comparing mappings, and saved scales."""

from functools import partial

from kinemap.gui.colours import scales
from kinemap.gui.colours.chooser import MappingButton, MappingMenu
from kinemap.gui.colours.compare import Comparison
from kinemap.gui.colours.control import ColourControl
from kinemap.gui.colours.gate import GateControls
from kinemap.gui.colours.settings_panel import SettingsPanel
from kinemap.gui.colours.teach_panel import TeachPanel
from kinemap.gui.widgets import plain_label
from kinemap.gui.window import Window


class Colours:
    def __init__(self, window: Window) -> None:
        self._window = window
        self.control = control = ColourControl(window)
        self.menu = MappingMenu(window, control.shown, control.choose)
        self.button, self.gate = MappingButton(self.menu), GateControls(control)
        self.comparison: Comparison | None = None
        control.changed.connect(self.menu.refresh)
        for widget in plain_label("Colours", muted=True), self.button, self.gate:
            window.toolbar.addWidget(widget)
            window.enable_with(widget, "exam")

        place = "Map/colours"
        window.menus.add(place, self.menu.menuAction())
        window.enable_with(self.menu.menuAction(), "exam")
        self.settings_dock = window.add_dock(
            place, "Colour settings", partial(SettingsPanel, window, control)
        )
        self.teach_dock = window.add_dock(
            place, "Teach it", partial(TeachPanel, window, control), "Ctrl+T"
        )
        self.compare = window.add_action(
            place, "Compare mappings…", self._compare, "Ctrl+K", needs="map"
        )
        self.menu.more.addSeparator()
        self.menu.more.addAction(self.teach_dock.toggleViewAction())
        self.menu.addSeparator()
        self.menu.addActions([self.settings_dock.toggleViewAction(), self.compare])

        place = "Map/scales"
        self.apply_scale = window.add_action(place, "Apply a scale…", partial(scales.apply, window))
        self.save_scale = window.add_action(
            place, "Save as a scale…", partial(scales.save, window), needs="map"
        )

    def _compare(self) -> None:
        self.comparison = self.comparison or Comparison(self._window, self.control)
        self.comparison.show()
        self.comparison.raise_()


def install(window: Window) -> Colours:
    return Colours(window)
