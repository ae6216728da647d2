"""Playing through the phases."""

from PySide6.QtCore import QTimer

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.views.exam_views import Views
from kinemap.gui.views.mip_view import MipView

_LOOP_MS = 2500


class Cine:
    def __init__(self, window: Window, session: Session, views: Views) -> None:
        self._window = window
        self._state = session.state
        self._timer = QTimer(window)
        self._timer.timeout.connect(self._advance)
        tip = "Play through the phases; over the MIP, spin it"
        self.action = window.add_action(
            "View/image", "&Play", self._play, "Space", checkable=True, tip=tip
        )
        views.viewer.add_button(self.action)
        session.state.opened.connect(self._stop)
        window.closing.connect(self._stop)

    def _play(self, playing: bool) -> None:
        case, focus = self._state.ready, self._window.focusWidget()
        if playing and isinstance(focus, MipView) and focus.underMouse():
            focus.toggle_spin()
            self._stop()
        elif playing and case is not None:
            self._timer.start(min(max(_LOOP_MS // case.exam.timing.phases, 16), 500))
        else:
            self._stop()

    def _stop(self) -> None:
        self._timer.stop()
        self.action.setChecked(False)

    def _advance(self) -> None:
        if (case := self._state.ready) is not None:
            phase = self._state.style.phase_in(case.exam)
            self._state.restyle(phase=(phase + 1) % case.exam.timing.phases)
