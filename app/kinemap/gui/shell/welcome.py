"""The first screen."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from kinemap.gui.widgets import plain_label
from kinemap.resource_files import resource

RESEARCH_ONLY = "For research use only. Not a medical device."
_INVITATION = (
    "Drop a contrast-enhanced MRI exam here: a DICOM folder, a zip, NIfTI or NRRD.\n"
    "A saved workspace or a table opens the same way."
)


class Welcome(QWidget):
    """`below` is a column under the buttons, for recent exams."""

    def __init__(self) -> None:
        super().__init__()
        logo = QLabel(pixmap=QIcon(str(resource("icon.svg"))).pixmap(88, 88))
        title = plain_label("Kinemap")
        title.setObjectName("title")
        self._buttons = QHBoxLayout()
        self.below = QVBoxLayout()
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addStretch(3)
        invitation = plain_label(_INVITATION, muted=True)
        invitation.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        for label in (logo, title, invitation):
            column.addWidget(label, alignment=Qt.AlignmentFlag.AlignHCenter)
        for layout in (self._buttons, self.below):
            row = QHBoxLayout()
            row.addStretch()
            row.addLayout(layout)
            row.addStretch()
            column.addLayout(row)
        column.addStretch(4)
        footer = plain_label(RESEARCH_ONLY, muted=True)
        column.addWidget(footer, alignment=Qt.AlignmentFlag.AlignHCenter)

    def add_button(self, action: QAction) -> None:
        button = QPushButton(action.text().replace("&", ""))  # Alt+F belongs to the File menu.
        button.setObjectName("large")
        button.clicked.connect(action.trigger)
        self._buttons.addWidget(button)
