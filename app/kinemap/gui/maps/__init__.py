"""Choosing, training, magnifying and reading the map."""

from dataclasses import dataclass

from kinemap.gui.maps.chooser import MapChooser
from kinemap.gui.maps.magnifier import Magnifier
from kinemap.gui.maps.reading import Reading
from kinemap.gui.maps.regions import Regions
from kinemap.gui.window import Window


@dataclass(frozen=True)
class Maps:
    chooser: MapChooser
    magnifier: Magnifier
    regions: Regions
    reading: Reading


def install(window: Window) -> Maps:
    return Maps(MapChooser(window), Magnifier(window), Regions(window), Reading(window))
