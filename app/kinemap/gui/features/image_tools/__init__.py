"""More ways to look: three planes and the MIP, other series, cine, and the measuring marks."""

from dataclasses import dataclass

from kinemap.gui.features.image_tools.cine import Cine
from kinemap.gui.features.image_tools.companions import Companions
from kinemap.gui.features.image_tools.marks import MeasuringTools
from kinemap.gui.features.image_tools.planes import Planes
from kinemap.gui.shell.window import Window


@dataclass(frozen=True)
class Views:
    planes: Planes
    companions: Companions
    cine: Cine
    marks: MeasuringTools


def install(window: Window) -> Views:
    return Views(Planes(window), Companions(window), Cine(window), MeasuringTools(window))
