import shutil

import numpy as np
import pytest

from kinemap.io.exams.companions import read_other_series, read_study_series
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
    study = finish(read_study_series(exam))
    assert [(each.label, each.role, each.frame_names) for each in study.listed] == [
        ("2: t2 tse, T2-weighted", "t2", ()),
        ("5: dwi, diffusion", "diffusion", ("image 1 of 2", "image 2 of 2")),
    ]
    assert study.of("adc") is None
    for series in (study.of("t2"), finish(read_other_series(exam, study.listed[0]))):
        assert np.array_equal(series.values, T2.signal)
        assert series.grid.matches(T2.grid)


def test_none_without_dicom_or_once_the_files_have_gone(tmp_path):
    assert finish(read_study_series(opened(save_nifti(tmp_path / "a.nii")))).listed == ()
    save(images(), tmp_path / "study")
    exam = opened(tmp_path / "study")
    shutil.rmtree(tmp_path / "study")
    assert finish(read_study_series(exam)).listed == ()
