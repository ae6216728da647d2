"""For each fact that an exam can lack: the fields that ask for it, and what the answer changes."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit

from kinemap.errors import InputError, Missing
from kinemap.gui.features.opening.phase_table import seconds_in
from kinemap.imaging.corrections import corrected_timing, spaced_evenly, timing_as_read
from kinemap.imaging.exam import Corrections, Exam, Question, Source
from kinemap.io.reading.stated_geometry import stated_grid

Buttons = dict[str, Callable[[], Source]]
"""By its label, what each button makes of the fields. It raises `InputError` if they do not fit."""

_SIDES = {"A": "front", "P": "back", "R": "right", "L": "left", "S": "head", "I": "feet"}
_OPPOSITE = dict(zip("APRLSI", "PALRIS", strict=True))


def fill_form(form: QFormLayout, exam: Exam, question: Question) -> Buttons:
    """Add the question's fields to a form. One that nothing can settle has none."""
    builder = _BUILDERS.get(question.missing) if question.missing else None
    return builder(form, exam, question) if builder else {}


def with_step(exam: Exam, text: str) -> Corrections:
    """The exam's corrections with its phases evenly spaced by the seconds in `text`."""
    step_s = seconds_in(text)
    if step_s is None or not 0.05 <= step_s <= 3600:
        raise InputError("Enter the seconds from the start of one phase to that of the next.")
    as_read, corrections = timing_as_read(exam), exam.source.corrections
    times_s = spaced_evenly(as_read, corrections.baseline_frames or as_read.baseline_frames, step_s)
    return replace(corrections, times_s=times_s, injection_s=None)


def _corrected(exam: Exam, **changes: Any) -> Source:
    corrections = replace(exam.source.corrections, **changes)
    corrected_timing(timing_as_read(exam), corrections)
    return replace(exam.source, corrections=corrections)


def _answered(exam: Exam, **changes: Any) -> Source:
    return replace(exam.source, answers=replace(exam.source.answers, **changes))


def _field(form: QFormLayout, label: str, text: str = "") -> QLineEdit:
    form.addRow(label, field := QLineEdit(text))
    return field


def _numbers(field: QLineEdit, count: int, what: str) -> tuple[float, ...]:
    """A comma is a decimal sign unless a space follows it, or nothing else parts the numbers."""
    words = [word.strip(",") for word in re.split(r"[\s;×x]+", field.text().strip())]
    words = words[0].split(",") if len(words) == 1 else words
    numbers = tuple(number for word in words if (number := seconds_in(word)) and number > 0)
    if not len(numbers) == len(words) == count:
        raise InputError(f"Enter {count} numbers above 0, with spaces between them: {what}.")
    return numbers


def _times(form: QFormLayout, exam: Exam, _: Question) -> Buttons:
    field = _field(form, "&Seconds between phases")
    return {
        "Use these times": lambda: replace(exam.source, corrections=with_step(exam, field.text())),
        "Open without times": partial(_corrected, exam, times_s=()),
    }


def _injection(form: QFormLayout, exam: Exam, _: Question) -> Buttons:
    first = exam.timing.baseline_frames
    field = _field(form, f"&Seconds from the injection to the middle of phase {first + 1}")

    def placed() -> Source:
        if (after_s := seconds_in(field.text())) is None or after_s <= 0:
            raise InputError("Enter seconds, such as 180, or minutes, such as 3:00.")
        shift_s = exam.timing.seconds("Placing the injection")[first] - after_s
        return _corrected(exam, injection_s=float(shift_s))

    return {"Use this time": placed, "Open without times": partial(_corrected, exam, times_s=())}


def _baseline(_form: QFormLayout, exam: Exam, _: Question) -> Buttons:
    count = timing_as_read(exam).baseline_frames
    which = "Phase 1 is" if count == 1 else f"Phases 1 to {count} are"
    return {f"{which} from before contrast": partial(_corrected, exam, baseline_frames=count)}


def _gains(form: QFormLayout, exam: Exam, question: Question) -> Buttons:
    count = timing_as_read(exam).phases
    gains = question.suggestion or (1,) * count
    field = _field(form, "&Divide the phases by", "  ".join(f"{gain:.3g}" for gain in gains))
    return {
        "Rescale": lambda: _answered(exam, gains=_numbers(field, count, "one for each phase")),
        "Leave them as stored": partial(_answered, exam, gains=(1.0,)),
    }


def _order(form: QFormLayout, exam: Exam, question: Question) -> Buttons:
    count = timing_as_read(exam).phases
    suggested = " ".join(f"{phase + 1:.0f}" for phase in question.suggestion)
    field = _field(form, "&The phases were taken in the order", suggested)

    def ordered() -> Source:
        order = tuple(round(number) - 1 for number in _numbers(field, count, "each phase once"))
        if sorted(order) != list(range(count)):
            raise InputError(f"Name each of the {count} phases once.")
        return _answered(exam, order=order)

    return {"Use this order": ordered}


def _side(_form: QFormLayout, exam: Exam, _: Question) -> Buttons:
    return {f"The {s} breast": partial(_answered, exam, side=s) for s in ("right", "left")}


def _geometry(form: QFormLayout, exam: Exam, _: Question) -> Buttons:
    """The fields speak of the picture; the answer is along the axes of the files."""
    grid = exam.grid
    size = " ".join(f"{mm:.4g}" for mm in grid.spacing_mm[::-1])
    field = _field(form, "&Voxel width, height and depth, mm", size if grid.sized else "")
    sides = []
    for axis, label in enumerate(("&Later slices lie toward", "The &bottom is", "The &right is")):
        box = QComboBox()
        box.addItem("Unknown", "")
        for letter, name in _SIDES.items():
            box.addItem(f"The patient's {name}", letter)
        box.setCurrentIndex(box.findData(grid.side_letters(axis)[1]))
        form.addRow(label, box)
        sides.append(box)
    turn = grid.reorientation_like(grid.stored or grid)

    def stated() -> Source:
        spacing_mm = None
        letters = [box.currentData() for box in sides]
        if field.text().strip() or not any(letters):
            shown = _numbers(field, 3, "width, height and depth")[::-1]
            spacing_mm = tuple(shown[axis] for axis in turn.order)
        if any(letters) and len({min(each, _OPPOSITE[each]) for each in letters if each}) < 3:
            raise InputError("Choose three directions at right angles, or leave all unknown.")
        orientation = "".join(
            _OPPOSITE.get(letters[axis], "") if flip else letters[axis]
            for axis, flip in zip(turn.order, turn.flips, strict=True)
        )
        source = _answered(exam, spacing_mm=spacing_mm, orientation=orientation)
        stated_grid(grid, source.answers)
        return source

    return {"Use these": stated}


_BUILDERS: dict[Missing, Callable[[QFormLayout, Exam, Question], Buttons]] = {
    Missing.TIMES: _times,
    Missing.INJECTION: _injection,
    Missing.BASELINE: _baseline,
    Missing.GAINS: _gains,
    Missing.ORDER: _order,
    Missing.SIDE: _side,
    Missing.SPACING: _geometry,
}
