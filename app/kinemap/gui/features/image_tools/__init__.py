"""More ways to look: layouts, other series, cine, the measuring marks and key images."""

from dataclasses import dataclass

from kinemap.gui.features.image_tools.cine import Cine
from kinemap.gui.features.image_tools.companions import Companions
from kinemap.gui.features.image_tools.key_images import KeyImages
from kinemap.gui.features.image_tools.layouts import Layouts
from kinemap.gui.features.image_tools.marks import MeasuringTools
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views


@dataclass(frozen=True)
class ImageTools:
    layouts: Layouts
    companions: Companions
    cine: Cine
    marks: MeasuringTools
    key_images: KeyImages


def install(window: Window, session: Session, views: Views) -> ImageTools:
    return ImageTools(
        Layouts(window, session, views),
        Companions(window, session, views),
        Cine(window, session, views),
        MeasuringTools(window, session, views),
        KeyImages(window, session, views),
    )
