"""The dialog that shows an exam's phases and asks for the one fact that it lacks."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from kinemap.errors import InputError, Missing
from kinemap.gui.features.opening.answer_forms import fill_form
from kinemap.gui.features.opening.thumbnails import Thumbnails
from kinemap.gui.widgets import plain_label
from kinemap.imaging.exam import Exam, Question, Source

_MOST_SHOWN = 7
_THUMBNAIL_PX = 116


class QuestionDialog(QDialog):
    answered = Signal(object)
    """The exam's `Source`, with the answer in it."""

    def __init__(self, parent: QWidget, exam: Exam, question: Question) -> None:
        super().__init__(parent)
        self.setWindowTitle("About this exam")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = plain_label(question.text, wrap=True)
        self.problem = plain_label(wrap=True)
        self.problem.setStyleSheet("color: #ffb454")
        form = QFormLayout()
        answers = fill_form(form, exam, question)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Cancel if answers else standard.Close)
        buttons.rejected.connect(self.reject)
        for label, answer in answers.items():
            button = buttons.addButton(label, QDialogButtonBox.ButtonRole.AcceptRole)
            button.clicked.connect(partial(self._try, answer))
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(self.text)
        column.addLayout(self._strip(exam, question))
        column.addLayout(form)
        column.addWidget(self.problem)
        column.addWidget(buttons)
        self.setMinimumWidth(36 * self.fontMetrics().height())
        # With nothing to type, Enter must not vouch for a side or a baseline.
        field = self.findChild(QLineEdit)
        (field or buttons.buttons()[-1]).setFocus()

    def _strip(self, exam: Exam, question: Question) -> QGridLayout:
        alone = question.missing is Missing.SPACING
        size_px = _THUMBNAIL_PX * (2 if alone else 1)
        thumbnails = Thumbnails(exam, size_px, self.devicePixelRatioF())
        spread = np.linspace(0, len(thumbnails) - 1, _MOST_SHOWN).round().astype(int).tolist()
        strip = QGridLayout()
        strip.setVerticalSpacing(2)
        for place, phase in enumerate(spread[-1:] if alone else sorted(set(spread))):
            picture = QLabel()
            picture.setPixmap(thumbnails.icon(phase).pixmap(size_px))
            caption = plain_label(f"Phase {phase + 1}", muted=True)
            for row, widget in enumerate((picture, caption)):
                strip.addWidget(widget, row, place, Qt.AlignmentFlag.AlignCenter)
        return strip

    def _try(self, answer: Callable[[], Source], _checked: bool = False) -> None:
        try:
            source = answer()
        except InputError as error:
            self.problem.setText(str(error))
        else:
            self.accept()
            self.answered.emit(source)
