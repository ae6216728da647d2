"""Choosing, training and reading the map."""

from dataclasses import dataclass

from kinemap.gui.features.maps.chooser import MapChooser
from kinemap.gui.features.maps.reading import MapAids
from kinemap.gui.features.maps.regions import Regions
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views


@dataclass(frozen=True)
class Maps:
    chooser: MapChooser
    regions: Regions
    reading: MapAids


def install(window: Window, session: Session, views: Views) -> Maps:
    return Maps(
        MapChooser(window, session, views.lattice_panel.map_controls),
        Regions(window, session),
        MapAids(window, session, views),
    )
