"""More ways to look: three planes and the MIP, other series, cine, and the measuring marks."""

from dataclasses import dataclass

from kinemap.gui.views.cine import Cine
from kinemap.gui.views.companions import Companions
from kinemap.gui.views.marks import Marks
from kinemap.gui.views.planes import Planes
from kinemap.gui.window import Window


@dataclass(frozen=True)
class Views:
    planes: Planes
    companions: Companions
    cine: Cine
    marks: Marks


def install(window: Window) -> Views:
    return Views(Planes(window), Companions(window), Cine(window), Marks(window))
