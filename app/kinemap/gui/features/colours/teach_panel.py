"""Teach it: label tiles or painted voxels, and the exam is coloured by likeness to them."""

from functools import partial
from importlib import import_module

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QHideEvent, QIcon, QPainter, QPixmap, QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from kinemap.arrays import Bytes, Mask
from kinemap.drawing.slices.viewport import Viewport
from kinemap.gui.features.colours.control import ColourControl
from kinemap.gui.features.colours.label_brush import LabelBrush
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.state.window_state import Subject
from kinemap.gui.widgets import file_to_open, plain_label
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.mappings import classifier
from kinemap.imaging.mappings.inputs import Classifier, Lesson
from kinemap.imaging.mappings.teaching import faulty_classes, with_label
from kinemap.io.formats.classifier_file import SUFFIX, read_classifier, write_classifier
from kinemap.progress import single_step
from kinemap.workflow.colour_inputs import with_lessons

_LOAD_CLASSIFIER_JOB = JobKind("load classifier")
_READ_CLASSIFIER_JOB = JobKind("read classifier")
_KINDS = f"Kinemap classifier (*{SUFFIX})"


class TeachPanel(QWidget):
    def __init__(self, window: Window, session: Session, control: ColourControl) -> None:
        super().__init__()
        self._window, self._session = window, session
        self._control = control
        self._names = list(classifier.CLASSES)
        self._drawn: tuple[tuple[Lesson, ...], Bytes] = ((), np.zeros(0, np.uint8))
        self.brush = LabelBrush(self._painted)
        self.classes = QListWidget()
        self.new_class = QLineEdit(placeholderText="Add a class of your own, then press Enter")
        self.new_class.setMaxLength(classifier.LONGEST_NAME)
        self.label, self.paint = QPushButton("Label selection"), QPushButton("Paint")
        self.paint.setCheckable(True)
        self.forget = QPushButton("Clear this class's labels")
        self.open, self.save = QPushButton("Open classifier…"), QPushButton("Save classifier…")
        self._lay_out()

        self.new_class.returnPressed.connect(self._add_class)
        self.label.clicked.connect(self._label_selection)
        self.paint.clicked.connect(lambda on: session.layers.use(self.brush if on else None))
        self.forget.clicked.connect(self._forget)
        self.open.clicked.connect(self._open)
        self.save.clicked.connect(self._save)
        control.changed.connect(self._refresh)
        session.state.selection_changed.connect(self._enable)
        session.layers.tool_changed.connect(self._enable)
        self.classes.currentRowChanged.connect(self._enable)
        session.layers.slices.append(self._draw_labels)
        self._refresh()
        # Loading scikit-learn takes longer than training, so do it while the user labels.
        loading = single_step("Loading", partial(import_module, "sklearn.linear_model"))
        session.jobs.start(_LOAD_CLASSIFIER_JOB, loading, lambda _: None, quiet=True)

    def hideEvent(self, event: QHideEvent) -> None:
        layers = self._session.layers
        layers.use(None if layers.tool is self.brush else layers.tool)

    def showEvent(self, event: QShowEvent) -> None:
        self._session.layers.changed.emit()

    def _lay_out(self) -> None:
        guide = (
            "Choose a class, then label selected tiles or paint voxels. "
            "Once two classes have labels, the exam is coloured by likeness to them."
        )
        column, buttons = QVBoxLayout(self), QGridLayout()
        self.classes.setMaximumHeight(170)
        for widget in plain_label(guide, wrap=True, muted=True), self.classes, self.new_class:
            column.addWidget(widget)
        # A focus ring on Paint would look as if the brush were still in hand.
        self.paint.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        buttons.addWidget(self.label, 0, 0)
        buttons.addWidget(self.paint, 0, 1)
        buttons.addWidget(self.forget, 1, 0, 1, 2)
        buttons.addWidget(self.open, 2, 0)
        buttons.addWidget(self.save, 2, 1)
        column.addLayout(buttons)
        column.addStretch()

    @property
    def _chosen(self) -> str:
        return self._names[max(self.classes.currentRow(), 0)]

    def _add_class(self) -> None:
        typed = self.new_class.text().strip()
        name = next((each for each in self._names if each.casefold() == typed.casefold()), typed)
        names = list(dict.fromkeys([*self._names, name]))
        if problem := faulty_classes(names):
            self._window.show_error(f"Cannot add the class: {problem}.")
            return
        self._names = names
        self.new_class.clear()
        self._refresh()
        self.classes.setCurrentRow(names.index(name))

    def _label_selection(self) -> None:
        name = self._chosen

        def label(mask: Mask) -> None:
            self._label(name, mask)
            # Or the highlight would cover the new colours.
            self._session.state.select(Selection())

        self._control.use_selection(lambda _, mask: mask, label)

    def _painted(self, mask: Mask, erasing: bool) -> None:
        if case := self._session.state.ready:
            self._label(None if erasing else self._chosen, mask & case.preprocessing.tissue)

    def _label(self, name: str | None, mask: Mask) -> None:
        settings = self._control.settings
        lessons = with_label(settings.lessons, name, mask)
        self._control.apply("Label", with_lessons(settings, lessons))

    def _forget(self) -> None:
        settings = self._control.settings
        kept = tuple(lesson for lesson in settings.lessons if lesson.name != self._chosen)
        self._control.apply("Clear a class", with_lessons(settings, kept))

    def _open(self) -> None:
        def use(opened: Classifier) -> None:
            name = classifier.MAPPING.name
            self._control.change("Open a classifier", classifier=opened, lessons=(), name=name)

        if path := file_to_open(self, "Open a classifier", _KINDS):
            steps = single_step("Reading", partial(read_classifier, path))
            self._session.jobs.start(_READ_CLASSIFIER_JOB, steps, use)

    def _save(self) -> None:
        if (taught := self._control.settings.classifier) is not None:
            title, name = "Save the classifier", f"classifier{SUFFIX}"
            self._session.exports.save_as(
                self, title, name, _KINDS, lambda path: write_classifier(path, taught)
            )

    def _refresh(self) -> None:
        settings, chosen = self._control.settings, self._chosen
        counts = {lesson.name: len(lesson.voxels) for lesson in settings.lessons}
        own = [name for name in self._names if name not in (*classifier.CLASSES, *counts)]
        taught = [name for name in counts if name not in classifier.CLASSES]
        self._names = [*classifier.CLASSES, *[*taught, *own][: classifier.MOST_OWN_CLASSES]]
        self.classes.clear()
        colours = classifier.class_colours(self._names, settings)
        for name, colour in zip(self._names, colours, strict=True):
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(*colour))
            icon = QIcon(swatch)
            icon.addPixmap(swatch, QIcon.Mode.Selected)
            count = f":  {counts[name]:,} voxels" if name in counts else ""
            self.classes.addItem(QListWidgetItem(icon, name + count))
        self.classes.setCurrentRow(self._names.index(chosen) if chosen in self._names else 0)

    def _enable(self) -> None:
        settings = self._control.settings
        self.label.setEnabled(bool(self._session.state.selection))
        self.paint.setChecked(self._session.layers.tool is self.brush)
        self.forget.setEnabled(any(lesson.name == self._chosen for lesson in settings.lessons))
        self.save.setEnabled(settings.classifier is not None)

    def _draw_labels(self, painter: QPainter, viewport: Viewport, subject: Subject) -> None:
        settings = self._control.settings
        lessons = settings.lessons
        if not (lessons and self.isVisible() and subject.case is self._session.state.case):
            return
        if self._drawn[0] is not lessons:
            numbers = np.zeros(subject.exam.grid.shape, np.uint8)
            for number, lesson in enumerate(lessons, 1):
                numbers.put(lesson.voxels, number)
            self._drawn = lessons, numbers
        numbers = viewport.section.take(self._drawn[1])
        colours = classifier.class_colours([lesson.name for lesson in lessons], settings)
        for number, colour in enumerate(colours, 1):
            viewport.draw_outline(painter, numbers == number, QColor(*colour).lighter(150).name())
