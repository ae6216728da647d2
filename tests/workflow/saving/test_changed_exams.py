"""Workspaces whose exam has changed on disk, or is now read differently."""

import shutil
from dataclasses import replace
from pathlib import Path

import pydicom
import pytest

from kinemap import open_exam
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.progress import finish
from kinemap.workflow.analysis import prepare_case
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.saved_exam import ExamNotFound
from kinemap.workflow.saving.workspace import Workspace, open_workspace, write_workspace

UNPLACED = Path(__file__).parent / "formats" / "identity-affine"
"""Saved by the first release, on a phantom whose identity affine it took for 1 mm voxels."""


def hold_back_last_phase(folder, aside):
    """Gives the function that lets it arrive."""
    files = {path: pydicom.dcmread(path).SeriesNumber for path in folder.rglob("*.dcm")}
    late = [path for path, series in files.items() if series == max(files.values())]
    assert len(late) < len(files)
    aside.mkdir()
    held = [path.rename(aside / str(number)) for number, path in enumerate(late)]
    return lambda: [path.rename(place) for path, place in zip(held, late, strict=True)]


def test_a_late_series_changes_nothing_and_a_lost_one_is_named(tmp_path):
    phantom, path = make_phantom(phantom_grid((12, 40, 56))), tmp_path / "work.kinemap"
    write_dicom_exam(phantom.exam, folder := tmp_path / "exam")
    arrive = hold_back_last_phase(folder, tmp_path / "late")
    case = finish(prepare_case(open_exam(folder)))
    case = replace(case, lesions=(Lesion.from_mask("Index", phantom.cancer),))
    write_workspace(path, Workspace(saved_case(case, tmp_path)))
    arrive()
    assert (len(case.exam.signal), len(open_exam(folder).signal)) == (5, 6)
    for _ in range(2):
        again = finish(open_workspace(path))
        assert (again.exam.signal == case.exam.signal).all()
        assert (again.exam.times_s, len(again.lesions)) == (case.exam.times_s, 1)
        write_workspace(path, Workspace(saved_case(again, tmp_path)))
    for number in range(2):
        hold_back_last_phase(folder, tmp_path / f"lost-{number}")
    with pytest.raises(ExamNotFound, match="4"):
        finish(open_workspace(path))


def test_version_1_says_which_figures_changed(tmp_path):
    folder = shutil.copytree(UNPLACED, tmp_path / "study")
    case = finish(open_workspace(folder / "version-1.kinemap"))
    cause, figures, *_ = case.exam.cautions
    assert "assumed a voxel size" in cause
    assert f"volume from {case.lesions[0].voxels / 1000:.2f} cc to unknown" in figures
    assert (case.lesions[0].name, case.training is not None) == ("Index", True)
