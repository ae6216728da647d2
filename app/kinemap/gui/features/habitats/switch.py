"""One switch between the habitats' colours and those that were shown before."""

from dataclasses import replace

from kinemap.gui.features.colours.control import ColourControl
from kinemap.gui.shell.window import Window
from kinemap.imaging.mappings import named_mapping
from kinemap.imaging.mappings.habitats import HABITATS


class HabitatColours:
    def __init__(self, window: Window, control: ColourControl) -> None:
        self._control = control
        self._before: str | None = None
        tip = "Colour the images by habitat"
        self.action = window.add_action(
            "Map/magnify", "Colour by &habitat", self.show, "H", checkable=True, tip=tip
        )
        self.action.setIconText("Habitats")
        control.changed.connect(self._refresh)

    @property
    def shown(self) -> bool:
        return self._control.settings.name == HABITATS.name

    def show(self, on: bool) -> None:
        if on == self.shown or (shown := self._control.shown()) is None:
            return
        exam, settings = shown
        # Another exam may have been opened, which cannot carry the earlier colours.
        earlier = replace(settings, name=self._before)
        fits = named_mapping(exam, earlier).obstacle(exam, earlier) is None
        name = HABITATS.name if on else self._before if fits else None
        self._control.change("Change colours", name=name)

    def _refresh(self) -> None:
        self.action.setChecked(self.shown)
        if not self.shown:
            self._before = self._control.settings.name
