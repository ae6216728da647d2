"""Lines above the images that say what the user should know, without stopping them."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from kinemap.gui.widgets import plain_label, unfocused


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(1)
        self._shown: dict[str, QFrame] = {}
        self.texts: dict[str, str] = {}

    def post(
        self,
        key: str,
        text: str,
        buttons: Mapping[str, Callable[[], object]] | None = None,
        lasting: bool = False,
        field: QWidget | None = None,
    ) -> None:
        """Replaces the notice with the same key. Any of its buttons dismisses it.

        A `lasting` notice is not about the exam on screen, and so `dismiss_all` leaves it.
        """
        self.dismiss(key)
        frame = QFrame()
        frame.setObjectName("notice")
        frame.setProperty("lasting", lasting)
        row = QHBoxLayout(frame)
        row.setContentsMargins(10, 3, 4, 3)
        row.addWidget(plain_label(text, wrap=True), 1)
        if field is not None:
            row.addWidget(field)
        for name, action in [*(buttons or {}).items(), ("×", None)]:
            button = unfocused(QPushButton(name), "" if action else "Dismiss")
            button.clicked.connect(lambda: self.dismiss(key))
            if action is not None:
                button.clicked.connect(lambda _=False, action=action: action())
            row.addWidget(button)
        self._shown[key], self.texts[key] = frame, text
        self._column.addWidget(frame)

    def dismiss(self, key: str) -> None:
        if (frame := self._shown.pop(key, None)) is not None:
            del self.texts[key]
            frame.hide()
            frame.deleteLater()

    def dismiss_all(self) -> None:
        for key, frame in list(self._shown.items()):
            if not frame.property("lasting"):
                self.dismiss(key)
