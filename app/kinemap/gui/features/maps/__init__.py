"""Choosing, training, magnifying and reading the map."""

from dataclasses import dataclass

from kinemap.gui.features.maps.chooser import MapChooser
from kinemap.gui.features.maps.magnifier import Magnifier
from kinemap.gui.features.maps.reading import MapAids
from kinemap.gui.features.maps.regions import Regions
from kinemap.gui.shell.window import Window


@dataclass(frozen=True)
class Maps:
    chooser: MapChooser
    magnifier: Magnifier
    regions: Regions
    reading: MapAids


def install(window: Window) -> Maps:
    return Maps(MapChooser(window), Magnifier(window), Regions(window), MapAids(window))
