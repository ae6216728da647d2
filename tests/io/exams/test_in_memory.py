"""Exams in Python: from arrays and images, in the order of the input."""

import pickle
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK

import kinemap
from kinemap.imaging.exam import Identity
from tests.io.body_phantom import BODY, TUMOUR, TUMOUR_GAINS
from tests.io.exam_files import EVEN_TIMES_S, phantom, save_each, save_nifti


def test_a_file_and_its_images_give_the_array_of_simpleitk(tmp_path):
    stored = phantom("sagittal", 10).flipped(0, 2).swapped()
    path = save_nifti(tmp_path / "a.nii", stored)
    image = SimpleITK.ReadImage(path)
    for given in (path, image, nibabel.load(path)):
        exam = kinemap.open_exam(given)
        assert np.array_equal(exam.signal, SimpleITK.GetArrayFromImage(image))
        assert exam.grid.matches(stored.grid)
        assert exam.times_s == EVEN_TIMES_S
    phases = [nibabel.load(each) for each in save_each(tmp_path, "{}.nii", volumes=stored)]
    assert np.array_equal(kinemap.open_exam(phases).signal, stored.signal)


def test_an_array_has_a_size_only_if_it_is_given_and_no_sides():
    assert not kinemap.open_exam(BODY.signal).grid.sized
    stored = BODY.flipped(2).signal
    exam = kinemap.open_exam(stored, spacing_mm=(5, 3, 3.5), times_s=(-45, 90, 180, 270, 360))
    assert np.array_equal(exam.signal, stored)
    assert not np.shares_memory(exam.signal, stored)
    found = kinemap.measure(exam, mask=TUMOUR[..., ::-1], correct_motion=False)
    assert found["side"] is None
    assert found["volume_cc"] == pytest.approx(TUMOUR.sum() * 0.0525)
    assert found["mean_early_percent"] == pytest.approx(100 * (TUMOUR_GAINS[1] - 1), abs=3)


def test_what_is_no_exam():
    for given, cause in ((BODY.signal[0], "two phases"), (np.zeros((4, 4)), r"\[t, z, y, x\]")):
        with pytest.raises(kinemap.InputError, match=cause):
            kinemap.open_exam(given)


def test_an_exam_pickles_and_its_repr_names_no_one():
    exam = replace(kinemap.open_exam(BODY.signal), identity=Identity("Smith^Jane", "P1"))
    again = pickle.loads(pickle.dumps(exam))
    assert np.array_equal(again.signal, exam.signal)
    assert repr(again) == "<Exam: 5 phases of 10 × 64 × 80, no voxel size, no times>"
