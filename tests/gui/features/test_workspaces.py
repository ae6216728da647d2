import shutil
import stat

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QPushButton

from kinemap.gui.features.workspaces import document
from kinemap.gui.shell.window import Window
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from tests.cases import small_phantom
from tests.gui.driver import CTRL, LEFT, Driver, drag, pixels, wheel


@pytest.fixture
def working(empty, tmp_path, monkeypatch):
    """A window with a ruler drawn on an exam from files, which saves to `work.kinemap`."""
    (tmp_path / "exam").mkdir()
    write_dicom_exam(small_phantom().exam, tmp_path / "exam")
    monkeypatch.setattr(document, "file_to_save", lambda *_: tmp_path / "work.kinemap")
    empty.features.files.open_paths([tmp_path / "exam"])
    empty.settle()
    assert not empty.window.isWindowModified()
    empty.press("U")
    drag(empty.view, [QPoint(200, 200), QPoint(260, 230)])
    empty.press("Esc")
    assert empty.window.isWindowModified()
    return empty


def test_a_reopened_workspace_looks_the_same(working, tmp_path):
    window = working.window
    for key in ("F5", "W", "S", "Right"):
        working.press(key)
    wheel(working.view, 2, modifiers=CTRL)
    working.trigger("Voxels per tile")
    working.press("Ctrl+S")
    assert not window.isWindowModified()
    working.state.point_at(None)
    before = pixels(working.view), pixels(working.lattice)
    working.trigger("Voxels per tile")
    working.open(small_phantom().exam)
    working.features.files.open_paths([tmp_path / "work.kinemap"])
    working.settle()
    assert np.array_equal(pixels(working.view), before[0])
    assert np.array_equal(pixels(working.lattice), before[1])
    assert not window.isWindowModified()


def test_closing_and_opening_ask_first(working, tmp_path):
    case = working.state.case
    assert not working.window.close()
    assert "not saved" in working.answer("Cancel")
    working.open(small_phantom().exam)
    working.answer("Cancel")
    assert working.state.case is case
    assert not working.window.close()
    working.answer("Save")
    assert not working.window.isVisible()
    assert (tmp_path / "work.kinemap").exists()


def test_a_failed_save_keeps_the_window_open(working, tmp_path, monkeypatch):
    monkeypatch.setattr(document, "file_to_save", lambda *_: tmp_path / "absent" / "work.kinemap")
    working.window.close()
    working.answer("Save")
    assert "Cannot write" in working.answer("OK")
    assert working.window.isVisible()


def test_a_moved_exam_is_asked_for(working, tmp_path, monkeypatch):
    working.press("Ctrl+S")
    moved = (tmp_path / "exam").rename(tmp_path / "moved")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(moved))
    working.features.files.open_paths([tmp_path / "work.kinemap"])
    working.settle()
    working.answer("Find its folder…")
    assert working.state.case.exam.source.paths == (moved,)
    assert len(working.state.case.marks) == 1


def test_unsaved_work_is_private_and_offered_after_a_crash(working):
    path = working.features.workspaces.autosave.path
    working.wait_until(path.exists)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    shutil.copy(path, path.with_stem("crashed"))

    window = Window()
    second = Driver(window)
    window.show()
    try:
        # The first window still runs, so its own file is not offered.
        assert list(window.notices.texts) == ["crashed.kinemap"]
        (button,) = [b for b in window.notices.findChildren(QPushButton) if b.text() == "Recover"]
        QTest.mouseClick(button, LEFT)
        second.settle()
        assert second.state.case.marks == working.state.case.marks
        assert window.isWindowModified()
        assert "crashed.kinemap" not in window.notices.texts
        assert second.features.workspaces.autosave.path.exists()
    finally:
        second.close()
    working.press("Ctrl+S")
    assert not list(path.parent.glob("*.kinemap"))


def test_a_name_with_a_dot_replaces_no_other_workspace(working, tmp_path, monkeypatch):
    other = tmp_path / "visit 1.3.kinemap"
    other.write_text("yesterday")
    monkeypatch.setattr(document, "file_to_save", lambda *_: tmp_path / "visit 1.3")
    working.press("Ctrl+S")
    assert "exists" in working.answer("OK")
    assert other.read_text() == "yesterday"
    assert working.window.isWindowModified()


def test_the_recent_list_leads_back_to_saved_work(working):
    working.press("Ctrl+S")
    working.open(small_phantom().exam)
    entry, _separator, _clear = working.features.opening.recent.menu.actions()
    assert entry.text().startswith("work.kinemap")
    entry.trigger()
    working.settle()
    assert len(working.state.case.marks) == 1
