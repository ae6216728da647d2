"""The exam of a version 1 workspace, where it is now read differently."""

from dataclasses import replace

import numpy as np
import pytest

from kinemap.imaging.consistency.questions import open_questions
from kinemap.imaging.exam import Answers, Corrections, Source
from kinemap.io.exams.rereading import AnotherExam, reread_version_1
from kinemap.progress import finish
from tests.io.body_phantom import BODY, GRID, TIMES_S, body, scaled
from tests.io.exam_files import images, opened, save, save_nifti


def as_saved_and_reread(path, corrections=None):
    first = opened(path, answers=Answers(as_stored=True)).source
    source = Source(first.paths, choice=first.choice)
    return finish(reread_version_1(source, first.digest, GRID.shape, corrections or Corrections()))


def test_an_exam_that_is_read_as_before(tmp_path):
    assert as_saved_and_reread(save_nifti(tmp_path / "a.nii", BODY))[1] is None


def test_a_map_that_was_a_phase_takes_its_corrections_with_it(tmp_path):
    save(images(BODY, None, range(5)), tmp_path)
    wash_in = replace(BODY, signal=np.maximum(BODY.signal[1:2], BODY.signal[:1]) - BODY.signal[:1])
    save(images(wash_in, None, 9, ImageType=["ORIGINAL", "PRIMARY", "M", "WI"]), tmp_path)
    exam, former = as_saved_and_reread(tmp_path, Corrections((*TIMES_S, 400), dropped=(2, 5)))
    assert np.array_equal(exam.signal, BODY.signal[[0, 1, 3, 4]])
    assert exam.source.corrections == Corrections(TIMES_S, dropped=(2,))
    assert former.as_read.timing.phases == 6


def test_phases_that_are_now_rescaled(tmp_path):
    stored = scaled(BODY, (1, 1, 1, 1, 0.8))
    exam, former = as_saved_and_reread(save_nifti(tmp_path / "a.nii", stored))
    assert exam.gains[-1] == pytest.approx(0.8, abs=0.02)
    assert np.array_equal(former.signal, stored.signal)


def test_an_exam_that_would_now_be_refused_opens_with_its_doubt(tmp_path):
    exam, _ = as_saved_and_reread(save_nifti(tmp_path / "a.nii", BODY.phases(1, 2, 3, 4)))
    assert not open_questions(exam)
    assert "pre-contrast scan seems to be missing" in exam.cautions[0]


def test_another_exam_of_the_same_size_is_refused(tmp_path):
    source = opened(save_nifti(tmp_path / "a.nii", BODY)).source
    save_nifti(tmp_path / "a.nii", body(seed=1))
    with pytest.raises(AnotherExam):
        finish(reread_version_1(source, source.digest, GRID.shape, Corrections()))
