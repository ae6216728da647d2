import threading
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QPushButton

from kinemap.gui.features.opening.chooser import Chooser
from kinemap.gui.features.opening.details import Details
from kinemap.gui.features.opening.phase_table import PHASE, ROLE, SECONDS, seconds_in
from kinemap.imaging.exam import Identity
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.timing.phase_times import Timing
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.exams.opening import read_exam
from kinemap.io.reading.assembly import STAGE
from kinemap.progress import relay
from tests.gui.driver import LEFT, PLAIN, pixels


@cache
def tiny_exam(name="Anna", day="2024-03-05"):
    exam = make_phantom(phantom_grid((8, 56, 80)), times_s=(-45, 90, 180, 400)).exam
    return replace(exam, identity=Identity(name, name, day, "dyn & co"), synthetic=False)


def open_folder(driver, folder):
    driver.session.runner.correct_motion = False
    driver.features.files.open_paths([folder])
    driver.settle()


def shown(driver, kind):
    (dialog,) = [each for each in driver.window.findChildren(QDialog) if each.isVisible()]
    assert isinstance(dialog, kind)
    return dialog


def click(driver, parent, text):
    buttons = parent.findChildren(QPushButton)
    (button,) = [b for b in buttons if b.isVisible() and text in b.text().replace("&", "")]
    assert button.isEnabled()
    QTest.mouseClick(button, LEFT)
    driver.settle()


def cell(details, phase, column):
    return details.table.visualRect(details.phases.index(phase, column))


def test_the_chooser_shows_each_patient_and_opens_the_one_picked(empty, tmp_path):
    write_dicom_exam(tiny_exam("<b>Bea</b>", "2020-01-01"), tmp_path / "a")
    write_dicom_exam(tiny_exam(), tmp_path / "b")
    open_folder(empty, tmp_path)
    chooser = shown(empty, Chooser)
    first, second = (chooser.list.topLevelItem(row) for row in range(2))
    assert chooser.list.currentItem() is first
    assert [second.text(column) for column in (1, 2, 4)] == [
        "<b>Bea</b>",
        "2020-01-01",
        "4 phases\n80 × 56 × 8",
    ]
    assert not chooser.list.horizontalScrollBar().isVisible()
    row = chooser.list.visualItemRect(second)
    assert pixels(chooser.list.viewport())[row.top() : row.bottom(), :100].max() > 200
    QTest.mouseClick(chooser.list.viewport(), LEFT, PLAIN, row.center())
    click(empty, chooser, "Open")
    assert empty.state.case.exam.identity.patient_name == "<b>Bea</b>"

    before = empty.state.case
    empty.press("Ctrl+I")
    click(empty, shown(empty, Details), "Other series")
    click(empty, shown(empty, Chooser), "Cancel")
    assert empty.state.case is before


def test_a_first_slice_shows_before_the_rest_is_read(empty, tmp_path):
    write_dicom_exam(tiny_exam(), tmp_path)
    seen = threading.Event()

    def held(progress):
        if progress.stage == STAGE and progress.fraction > 0.3:
            assert seen.wait(120)
        return progress

    empty.session.runner.correct_motion = False
    empty.session.runner.open_exam(relay(read_exam([tmp_path]), held))
    try:
        empty.wait_until(lambda: empty.state.preview is not None, 60)
        assert empty.state.case is None
        assert np.array_equal(empty.state.preview.signal[0, 0], tiny_exam().signal[0, 4])
        assert (pixels(empty.view).min(-1) > 60).mean() > 0.05
    finally:
        seen.set()
    empty.settle()
    assert np.array_equal(empty.state.case.exam.signal, tiny_exam().signal)


def test_the_offer_to_go_on_without_a_phase(empty, tmp_path):
    write_dicom_exam(tiny_exam(), tmp_path)[19].unlink()
    open_folder(empty, tmp_path)
    assert empty.answer("Open without phase 3") == "Phase 3 of 4 lacks slice 4 of 8."
    assert np.array_equal(empty.state.case.exam.signal, tiny_exam().signal[[0, 1, 3]])


def test_missing_times_are_asked_for_and_typed(empty):
    empty.open(replace(tiny_exam(), timing=Timing(4, None)))
    click(empty, empty.window.notices, "Enter times")
    details = shown(empty, Details)
    for phase, typed in enumerate(("-45", "1:30", "180,5", "6:40")):
        assert details.table.currentIndex().row() == phase
        QTest.keyClick(details.table, Qt.Key.Key_F2)
        editor = details.table.indexWidget(details.table.currentIndex())
        QTest.keyClicks(editor, typed)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        empty.settle()
        assert bool(details.problem.text()) == (phase < 3)
    click(empty, details, "OK")
    assert empty.state.case.exam.times_s == (-45, 90, 180.5, 400)
    assert "times" not in empty.window.notices.texts


def test_evenly_spaced_times_start_from_the_baseline(empty):
    empty.open(replace(tiny_exam(), timing=Timing(4, None)))
    empty.trigger("Exam details")
    details = shown(empty, Details)
    QTest.keyClick(details.baseline, Qt.Key.Key_Up)
    click(empty, details, "Fill in")
    click(empty, details, "OK")
    assert empty.state.case.exam.timing.times_s == (-90, -30, 30, 90)


def test_a_phase_is_dropped_the_injection_moved_and_all_taken_back(empty):
    empty.session.runner.correct_motion = False
    empty.open(tiny_exam())
    empty.press("Ctrl+I")
    details = shown(empty, Details)

    def tick(phase):
        box = cell(details, phase, PHASE)
        QTest.mouseClick(details.table.viewport(), LEFT, PLAIN, QPoint(10, box.center().y()))

    tick(0)
    assert "before the contrast" in details.problem.text()
    assert not details.buttons.button(details.buttons.StandardButton.Ok).isEnabled()
    tick(0)
    tick(2)
    details.injection.selectAll()
    QTest.keyClicks(details.injection, "-10")
    assert details.phases.index(2, ROLE).data() == "left out"
    assert details.phases.index(1, SECONDS).data() == "100"
    click(empty, details, "OK")
    case = empty.state.case
    assert case.exam.times_s == (-35, 100, 410)
    assert case.training.map.weights.shape[1] == 3

    empty.press("Ctrl+I")
    click(empty, shown(empty, Details), "As in the files")
    click(empty, shown(empty, Details), "OK")
    assert np.array_equal(empty.state.case.exam.signal, tiny_exam().signal)
    assert empty.state.case.exam.timing == tiny_exam().timing


def test_doubts_about_the_exam_are_shown(empty):
    empty.open(replace(tiny_exam(), cautions=("No enhancement was seen.",)))
    assert empty.window.notices.texts["exam"] == "No enhancement was seen."


def test_recent_exams(empty, tmp_path):
    recent = empty.features.opening.recent
    assert not recent.menu.isEnabled()
    for name in ("Anna", "Bea"):
        write_dicom_exam(tiny_exam(name), tmp_path / name)
        open_folder(empty, tmp_path / name)
    texts = [action.text() for action in recent.menu.actions()[:2]]
    assert texts == [f"{name} · 2024-03-05 · dyn && co" for name in ("Bea", "Anna")]
    recent.panel.findChildren(QPushButton)[1].click()
    empty.settle()
    assert empty.state.case.exam.identity.patient_name == "Anna"
    empty.trigger("Clear this list")
    assert not recent.menu.isEnabled()


@pytest.mark.parametrize(
    ("text", "seconds"), [(" −1:30", -90), ("1e2", 100), ("nan", None), ("", None), ("1:2:3", None)]
)
def test_typed_times(text, seconds):
    assert seconds_in(text) == seconds
