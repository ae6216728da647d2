"""The habitats: their number and colours, a lesion's sub-regions, and More like this."""

from dataclasses import replace
from functools import partial

from kinemap.gui.features.colours.control import ColourControl
from kinemap.gui.features.habitats.area import AreaChooser
from kinemap.gui.features.habitats.more_like import MoreLike
from kinemap.gui.features.habitats.sub_regions import SubRegions
from kinemap.gui.features.habitats.switch import HabitatColours
from kinemap.gui.features.lesions import Lesions
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views
from kinemap.imaging.habitats.clustering import FEWEST_HABITATS, MOST_HABITATS


class HabitatControls:
    def __init__(
        self,
        window: Window,
        session: Session,
        views: Views,
        control: ColourControl,
        lesions: Lesions,
    ) -> None:
        self._window, self._session = window, session
        bar, area_bar = views.lattice_panel.map_controls, views.lattice_panel.area_controls
        areas = AreaChooser(session.state, lambda: lesions.editor.shown)
        self.colours = HabitatColours(window, control)
        self.sub_regions = SubRegions(window, session, area_bar, areas, self.colours)
        self.more_like = MoreLike(window, session, areas, lesions)
        area_bar.addAction(self.more_like.action)
        bar.addAction(self.colours.action)
        for text, short, key, step in (("&Fewer", "−", "[", -1), ("M&ore", "+", "]", 1)):
            tip = f"{text.replace('&', '')} habitats"
            change = partial(self._change_count, step)
            action = window.add_action(
                "Map/magnify", f"{text} habitats", change, key, needs="map", tip=tip
            )
            action.setIconText(short)
            bar.addAction(action)

    def _change_count(self, step: int) -> None:
        state, runner = self._session.state, self._session.runner
        if (case := state.ready) is None or case.training is None:
            return
        count = case.training.settings.habitats + step
        if not FEWEST_HABITATS <= count <= MOST_HABITATS:
            self._window.tell(f"There can be {FEWEST_HABITATS} to {MOST_HABITATS} habitats.")
            return
        runner.map_settings = replace(runner.map_settings, habitats=count)
        label = "More habitats" if step > 0 else "Fewer habitats"
        state.commit(label, training=case.training.with_habitats(count))


def install(
    window: Window, session: Session, views: Views, control: ColourControl, lesions: Lesions
) -> HabitatControls:
    return HabitatControls(window, session, views, control, lesions)
