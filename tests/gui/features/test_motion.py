import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from kinemap.gui.features.motion import _MOTION_JOB
from kinemap.io.nifti_output import write_exam
from tests.gui.driver import LEFT, pixels, small_phantom
from tests.imaging.registration.known_motion import moved_phantom


@pytest.fixture
def moved(empty, tmp_path):
    write_exam(tmp_path / "exam.nii", moved_phantom().exam)
    empty.features.files.open_paths([tmp_path / "exam.nii"])
    empty.settle()
    return empty


def click_notice(driver, text):
    buttons = driver.window.notices.findChildren(QPushButton)
    (button,) = [each for each in buttons if each.text() == text and each.isVisible()]
    QTest.mouseClick(button, LEFT)
    driver.settle()


def middle(driver):
    """The slice without the text in its corners."""
    return pixels(driver.view)[70:-70, 30:-30]


def test_a_still_patient_gets_no_notice(driver):
    assert "motion" not in driver.window.notices.texts
    assert not driver.action("Show before correction").isVisible()


def test_motion_is_looked_for_only_once_the_lattice_is_there(empty):
    jobs, trained = empty.session.jobs, []
    jobs.changed.connect(lambda: jobs.running(_MOTION_JOB) and trained.append(empty.lattice.live))
    empty.open(moved_phantom().exam)
    assert trained
    assert all(trained)
    assert "The patient moved, by up to about" in empty.window.notices.texts["motion"]


def test_one_button_corrects_and_f_flips(moved):
    original = moved.state.case.exam
    moved.place(small_phantom().cancer_mm)
    moved.press("S")
    moved.press("C")
    before = middle(moved)
    click_notice(moved, "Correct motion")
    assert list(moved.window.notices.texts) == ["corrected"]
    after = middle(moved)
    assert after.mean() < 0.85 * before.mean()
    moved.press("F")
    assert moved.state.subject().title == "BEFORE correction"
    assert np.array_equal(moved.state.subject().exam.signal, original.signal)
    assert moved.state.case.exam.motion_corrected
    assert middle(moved).mean() == pytest.approx(before.mean(), rel=0.05)
    moved.press("F")
    assert np.array_equal(middle(moved), after)
    moved.press("Ctrl+Z")
    assert moved.state.case.exam is original
    assert not moved.action("Correct motion").isChecked()


def test_the_displacement_is_drawn_on_phases_that_moved(moved):
    moved.press("Ctrl+M")

    def orange():
        red, green, blue = np.moveaxis(middle(moved).astype(int), -1, 0)
        return ((red > green + 30) & (green > blue + 30)).sum()

    moved.press("C")
    assert orange() == 0
    click_notice(moved, "Show the displacement")
    assert orange() > 1000
    moved.press("Left")
    assert orange() == 0


def test_outlines_follow_the_correction_and_its_removal(moved):
    moved.press("L")
    moved.click_at(moved_phantom().cancer_mm)
    moved.press("Esc")

    def centre_mm():
        case = moved.state.case
        return case.exam.grid.to_mm(case.lesions[0].indices()).mean(axis=0)

    drawn_mm = centre_mm()
    moved.press("Ctrl+M")
    assert np.allclose(centre_mm(), small_phantom().cancer_mm, atol=1.5)
    moved.press("Ctrl+M")
    assert np.allclose(centre_mm(), drawn_mm, atol=0.5)
    assert np.array_equal(moved.state.case.exam.signal, moved_phantom().exam.signal)


def test_cancelling_leaves_the_exam_as_it_was(moved):
    case, action = moved.state.case, moved.action("Correct motion")
    action.trigger()
    moved.session.jobs.cancel_all(quiet_too=False)
    moved.settle()
    assert moved.state.case is case
    assert not action.isChecked()


def test_a_workspace_repeats_the_correction(moved, tmp_path):
    window = moved.window
    moved.press("Ctrl+M")
    moved.trigger("Show the displacement")
    case = moved.state.case
    moved.features.workspaces.document.save_to(tmp_path / "work.kinemap")
    moved.trigger("Show the displacement")
    moved.open(small_phantom().exam)
    moved.features.files.open_paths([tmp_path / "work.kinemap"])
    moved.settle()
    assert np.array_equal(moved.state.case.exam.signal, case.exam.signal)
    assert np.array_equal(moved.state.case.labels, case.labels)
    assert moved.action("Show the displacement").isChecked()
    assert not window.notices.texts
    moved.press("F")
    assert np.array_equal(moved.state.subject().exam.signal, moved_phantom().exam.signal)
