"""More ways to look: three planes and the MIP, other series, cine, and the measuring marks."""

from dataclasses import dataclass

from kinemap.gui.features.image_tools.cine import Cine
from kinemap.gui.features.image_tools.companions import Companions
from kinemap.gui.features.image_tools.marks import MeasuringTools
from kinemap.gui.features.image_tools.planes import Planes
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views


@dataclass(frozen=True)
class ImageTools:
    planes: Planes
    companions: Companions
    cine: Cine
    marks: MeasuringTools


def install(window: Window, session: Session, views: Views) -> ImageTools:
    return ImageTools(
        Planes(window, session, views),
        Companions(window, session, views),
        Cine(window, session, views),
        MeasuringTools(window, session, views),
    )
