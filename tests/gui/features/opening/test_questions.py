"""What an exam lacks is asked for on the spot."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

from kinemap.gui.features.opening.details import Details
from kinemap.gui.features.opening.phase_table import FILE, PHASE, SERIES
from kinemap.gui.features.opening.question import QuestionDialog
from tests.gui.driver import pixels
from tests.gui.features.opening.test_opening import cell, click, open_folder, shown
from tests.io.body_phantom import BODY, STARTS_S, scaled
from tests.io.exam_files import images, save, save_each, save_nifti


def type_into(parent, text):
    field = parent.findChild(QLineEdit)
    field.selectAll()
    QTest.keyClicks(field, text)
    return field


def test_one_field_gives_the_times_and_details_show_each_phase(empty, tmp_path):
    save(images(BODY, None, (3, 4, 5, 6, 7)), tmp_path)
    open_folder(empty, tmp_path)
    QTest.keyClick(type_into(empty.window.notices, "soon"), Qt.Key.Key_Return)
    empty.settle()
    assert empty.window.notices.texts["times"].startswith("Enter the seconds")
    assert empty.state.case.colouring.name == "peak"
    QTest.keyClick(type_into(empty.window.notices, "80"), Qt.Key.Key_Return)
    empty.settle()
    assert empty.state.case.exam.times_s == (-40, 40, 120, 200, 280)
    assert "times" not in empty.window.notices.texts
    assert empty.state.case.colouring.name == "3tp"

    empty.press("Ctrl+I")
    details = shown(empty, Details)
    assert details.phases.index(2, SERIES).data() == "5: t1 dyn"
    assert (tmp_path.parent / details.phases.index(2, FILE).data()).is_file()
    picture, boxes = pixels(details.table.viewport()), [cell(details, n, PHASE) for n in (0, 1)]
    before, after = (picture[b.top() : b.bottom(), 25:70].mean() for b in boxes)
    assert after > before > picture[:, -5:].mean()


def test_a_lost_first_pass_asks_for_the_injection(empty, tmp_path):
    names = ("pre", "2nd pass", "3rd pass", "4th pass")
    starts_s = [STARTS_S[t] for t in (0, 2, 3, 4)]
    named = {"SeriesDescription": lambda t, z: names[t]}
    save(images(BODY.phases(0, 2, 3, 4), starts_s, (2, 7, 12, 17), **named), tmp_path)
    open_folder(empty, tmp_path)
    dialog = shown(empty, QuestionDialog)
    assert empty.state.case is None
    assert "--" not in dialog.text.text()
    click(empty, dialog, "Use this time")
    assert dialog.problem.text()
    QTest.keyClick(type_into(dialog, "2:15"), Qt.Key.Key_Return)
    empty.settle()
    assert empty.state.case.exam.times_s[1:] == pytest.approx((135, 225, 315))


def test_a_rescaling_is_marked_and_can_be_undone(empty, tmp_path):
    stored = scaled(BODY, (1, 1, 1, 1, 0.8))
    open_folder(empty, save_nifti(tmp_path / "a.nii", stored))
    assert "Phases rescaled" in empty.state.case.exam.flags
    click(empty, empty.window.notices, "Undo the rescaling")
    assert empty.state.case.exam.flags == ()
    assert np.array_equal(empty.state.case.exam.signal, stored.signal)


def test_a_wrong_order_is_put_right(empty, tmp_path):
    save_each(tmp_path, "dyn_{}.nii", volumes=BODY.phases(1, 2, 3, 4, 0))
    open_folder(empty, tmp_path)
    click(empty, shown(empty, QuestionDialog), "Use this order")
    assert np.array_equal(empty.state.case.exam.signal, BODY.signal)


def test_size_and_sides_are_given_as_the_picture_shows_them(empty, tmp_path):
    bare = replace(BODY.flipped(1), affine=np.diag([-1.0, -1, 1, 1])[:, [2, 1, 0, 3]])
    open_folder(empty, save_nifti(tmp_path / "a.nii", bare))
    assert not empty.state.case.exam.grid.sized
    click(empty, empty.window.notices, "Enter it")
    dialog = shown(empty, QuestionDialog)
    type_into(dialog, "3,5 3 5")
    for box, letter in zip(dialog.findChildren(QComboBox), "SPR", strict=True):
        box.setCurrentIndex(box.findData(letter))
    click(empty, dialog, "Use these")
    exam = empty.state.case.exam
    assert (exam.grid.spacing_mm, exam.grid.oriented) == ((5, 3, 3.5), True)
    assert np.array_equal(exam.signal, BODY.signal)
