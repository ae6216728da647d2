import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest

from kinemap.errors import InputError
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.filesystem.drafts import clear_leftovers, draft_in
from kinemap.io.nifti_output import write_exam, write_on_exam, write_volume
from kinemap.progress import Progress, finish
from kinemap.workflow.export.service import export_file, export_folder


@pytest.fixture(scope="module")
def exam():
    return make_phantom(phantom_grid((4, 16, 20))).exam


def results(text, names=("a.csv", "b.csv")):
    def write(folder):
        for name in names:
            yield Progress("Writing", 0.5)
            (folder / name).write_text(text)
        (folder / "summary.json").write_text(json.dumps({"kinemap": text}))

    return write


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def mask_of(exam):
    return lambda path: write_on_exam(path, np.ones(exam.grid.shape, bool), exam)


def test_a_set_replaces_the_earlier_one_and_keeps_other_files(tmp_path):
    out = tmp_path / "new" / "out"
    finish(export_folder(out, results("first", ("a.csv", "b.csv", "c.csv")), inputs=()))
    (out / "notes.txt").write_text("mine")
    finish(export_folder(out, results("second"), inputs=(), earlier=lambda _: ["c.csv", "../x"]))
    assert set(contents(out)) == {"a.csv", "b.csv", "summary.json", "notes.txt"}
    assert (out / "a.csv").read_text() == "second"
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_cancelling_at_any_step_changes_nothing(tmp_path):
    finish(export_folder(tmp_path, results("first"), inputs=()))
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "new" / "out"):
        for count in range(1, 5):
            steps = export_folder(folder, results("second"), inputs=())
            for _ in range(count):
                next(steps)
            steps.close()
            assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", range(6))
def test_a_file_that_cannot_be_moved_puts_the_earlier_set_back(tmp_path, monkeypatch, failing):
    """As on Windows, when a table is open in Excel."""
    finish(export_folder(tmp_path, results("first"), inputs=()))
    before, calls, rename = contents(tmp_path), iter(range(99)), Path.rename

    def refuse_one(path, target):
        if next(calls) == failing:
            raise PermissionError(13, "It is in use")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_one)
    with pytest.raises(InputError, match=r"Cannot write .* in use"):
        finish(export_folder(tmp_path, results("second"), inputs=()))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a.csv", "summary.json"])
def test_a_users_file_with_a_results_name_is_kept(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match="Kinemap did not write"):
        finish(export_folder(tmp_path, results("new"), inputs=()))
    assert contents(tmp_path) == {name: b'{"mine": 1}'}


def test_no_input_is_replaced_however_it_is_named(tmp_path, exam):
    (folder := tmp_path / "exam").mkdir()
    write_exam(folder / "converted.nii.gz", exam)
    write_volume(folder / "phase_1.nii", exam.signal[0], exam.grid)
    (folder / "IM0001").write_text("DICOM")
    (tmp_path / "table.csv").write_text("1,2")
    (tmp_path / "link").symlink_to(tmp_path)
    before = contents(folder)
    for name in ("exam/converted.nii.gz", "exam/phase_1.nii", "exam/IM0001", "link/table.csv"):
        with pytest.raises(InputError, match="would replace"):
            inputs = [folder, tmp_path / "table.csv"]
            finish(export_file(tmp_path / name, mask_of(exam), inputs=inputs))
    assert contents(folder) == before
    (tmp_path / "work.kinemap").write_text("a workspace")
    for path in (folder / "converted.json", tmp_path / "work.kinemap"):
        with pytest.raises(InputError, match="would replace"):
            finish(export_file(path, Path.touch, inputs=[folder / "converted.nii.gz"]))
    for _ in range(2):  # An earlier mask beside the exam is no input.
        finish(export_file(folder / "mask.nii.gz", mask_of(exam), inputs=[folder]))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_private_file_is_private_from_its_first_byte_and_no_file_opens_up(tmp_path):
    def write(path):
        path.write_text("Jane")
        return stat.S_IMODE(path.parent.stat().st_mode)

    assert finish(export_file(tmp_path / "named.pdf", write, inputs=(), private=True)) == 0o700
    finish(export_file(tmp_path / "named.pdf", write, inputs=()))
    finish(export_file(tmp_path / "plain.pdf", write, inputs=()))
    (tmp_path / "usual").touch()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert (modes["named.pdf"], modes["plain.pdf"]) == (0o600, modes["usual"])


def test_a_live_draft_is_no_leftover(tmp_path):
    with draft_in(tmp_path) as draft:
        (draft.folder / "half").touch()
        clear_leftovers(tmp_path)
        assert (draft.folder / "half").exists()
    assert not contents(tmp_path)
