from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from kinemap.gui.widgets import file_to_open, file_to_save, files_to_open, folder_to_use


def test_each_dialog_starts_beside_the_last_choice(empty, tmp_path, monkeypatch):
    exams, masks = tmp_path / "exams", tmp_path / "masks, old"
    exams.mkdir()
    masks.mkdir()
    window, starts = empty.window, []

    def answer(function, chosen):
        monkeypatch.setattr(
            QFileDialog, function, lambda *given: starts.append(Path(given[2])) or chosen
        )

    answer("getExistingDirectory", str(exams / "one"))
    assert folder_to_use(window, "") == exams / "one"
    answer("getOpenFileName", ("", ""))
    assert file_to_open(window, "", "") is None
    answer("getOpenFileNames", ([str(masks / "a"), str(masks / "b")], ""))
    assert files_to_open(window, "") == [masks / "a", masks / "b"]
    monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
    assert file_to_save(window, "", "report.pdf", "PDF (*.pdf)") == masks / "report.pdf"
    masks.rmdir()
    folder_to_use(window, "")
    empty.trigger("Clear this list")
    folder_to_use(window, "")
    assert starts == [Path.home(), exams, exams, Path.home(), Path.home()]


def test_an_earlier_patients_file_is_not_suggested(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
    own = tmp_path / "report.pdf"
    own.touch()
    assert file_to_save(empty.window, "", str(own), "PDF (*.pdf)") == own
    for name in ("report", "report.pdf"):
        file_to_save(empty.window, "", name, "PDF (*.pdf)").touch(exist_ok=False)
    assert (tmp_path / "report-3.pdf").exists()


def test_a_workspace_opens_from_the_menu(empty, tmp_path, monkeypatch):
    path = tmp_path / "work.kinemap"
    empty.trigger("Open the demo")
    empty.press("K")
    marks = empty.state.case.marks
    assert empty.features.workspaces.document.save_to(path)
    assert str(tmp_path) in empty.window.statusBar().currentMessage()
    empty.trigger("Open the demo")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    empty.trigger("Open workspace")
    assert empty.state.case.marks == marks != ()
