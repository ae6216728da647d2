"""The switch between one slice, and three planes with the MIP."""

from kinemap.gui.features.image_tools.mip_lasso import MipLasso
from kinemap.gui.features.image_tools.mip_view import MipView
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views
from kinemap.gui.views.slice_pane import SlicePane
from kinemap.gui.views.slice_view import SliceView
from kinemap.imaging.geometry.grid import PLANES
from kinemap.progress import single_step

_COUNT_ACROSS_JOB = JobKind("count across")


class Planes:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._session, self._views = session, views
        self.panes: list[SlicePane] = []
        self.mip: MipView | None = None
        tip = "Axial, sagittal and coronal slices, and the maximum-intensity projection"
        self.action = window.add_action(
            "View/layout",
            "&Three planes and MIP",
            self.show,
            "3",
            checkable=True,
            needs="nothing",
            tip=tip,
        )
        session.switches["three_planes"] = self.action
        self.action.setIconText("3 planes")
        views.viewer.add_button(self.action)
        session.state.case_changed.connect(self._choose_planes)
        session.state.case_changed.connect(self._count_tiles)

    def show(self, shown: bool) -> None:
        session, viewer = self._session, self._views.viewer
        self.action.setChecked(shown)
        if shown and self.mip is None:
            self.panes = [SlicePane(SliceView(session.state, session.layers)) for _ in range(2)]
            self.mip = MipView(session.state, session.jobs)
            MipLasso(self.mip, session.layers)
            self.mip.double_clicked.connect(lambda: viewer.maximise(self.mip))
            for each in self.panes:
                each.slider.waits_for_counts = True
            self._choose_planes()
            self._count_tiles()
            for pane in (*self.panes, self.mip):
                viewer.add_pane(pane)
        elif not shown and self.mip is not None:
            self.mip.stop()
            for pane in (*self.panes, self.mip):
                viewer.remove_pane(pane)
            self.panes, self.mip = [], None
        session.state.show_crosshair(shown)

    def _count_tiles(self) -> None:
        """Across the acquired slices, which takes too long to leave to the first click."""
        case = self._session.state.ready
        if (
            self.panes
            and case
            and case.training
            and not (label_counts := case.label_counts).knows(2)
        ):
            steps = single_step("Counting", lambda: [label_counts.along(axis) for axis in (1, 2)])
            self._session.jobs.start(_COUNT_ACROSS_JOB, steps, self._show_counts, quiet=True)

    def _show_counts(self, _: object) -> None:
        for pane in self.panes:
            pane.slider.update()

    def _choose_planes(self) -> None:
        if (subject := self._session.state.subject()) is not None:
            others = (plane for plane in PLANES if plane != subject.exam.grid.plane)
            for pane, plane in zip(self.panes, others, strict=False):
                pane.view.plane = plane
