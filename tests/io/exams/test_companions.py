import shutil

import numpy as np
import pytest

from kinemap.io.exams.companions import list_companions, read_companion
from kinemap.progress import finish
from tests.io.exam_files import images, opened, phantom, save, save_nifti

T2 = phantom("sagittal", 5, shape=(4, 12, 12)).phases(1)


@pytest.mark.parametrize("zipped", [False, True])
def test_the_other_series_of_the_same_frame_of_reference(tmp_path, zipped):
    slow = {"EchoTime": 90, "RepetitionTime": 4000}
    own = images() + images(T2.flipped(0), [-300], 2, SeriesDescription="t2 tse", **slow)
    own += images(phantom().phases(0, 1), [900, 910], 5, SeriesDescription="dwi", **slow)
    own += images(T2, [-200], 6, FrameOfReferenceUID="1.9", **slow)
    own += images(T2, [-200], 7, PatientID="P2", **slow)
    own += images(T2, [-900], 1, SeriesDescription="localizer")
    save(own, tmp_path / "study")
    path = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "study") if zipped else tmp_path
    exam = opened(path)
    companions = finish(list_companions(exam))
    assert [companion.label for companion in companions] == [
        "2: t2 tse, T2-weighted",
        "5: dwi, diffusion, 1 of 2",
        "5: dwi, diffusion, 2 of 2",
    ]
    values, grid = finish(read_companion(exam, companions[0]))
    assert np.array_equal(values, T2.signal[0])
    assert grid.matches(T2.grid)


def test_none_without_dicom_or_once_the_files_have_gone(tmp_path):
    assert finish(list_companions(opened(save_nifti(tmp_path / "a.nii")))) == ()
    save(images(), tmp_path / "study")
    exam = opened(tmp_path / "study")
    shutil.rmtree(tmp_path / "study")
    assert finish(list_companions(exam)) == ()
