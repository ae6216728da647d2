"""Correction of real exams. The benchmark holds the comparison with elastix."""

from types import SimpleNamespace

import numpy as np
import pytest

from kinemap.imaging.exam import Exam
from kinemap.imaging.registration.displacement import voxel_axes
from kinemap.imaging.registration.motion_correction import correct_motion
from kinemap.imaging.registration.motion_estimate import estimate_motion
from kinemap.imaging.timing.phase_times import Timing
from kinemap.progress import finish
from tests.imaging.preprocessed import preprocessing
from tests.imaging.registration import known_motion as known
from tests.samples import BREAST_EXAMS


@pytest.fixture(scope="module")
def real(request):
    exam, tumour = known.real_exam(request.param)
    points_mm = known.points_around(tumour, exam.grid)
    correction = finish(correct_motion(exam))
    return SimpleNamespace(exam=exam, tumour=tumour, points_mm=points_mm, correction=correction)


@pytest.mark.parametrize(
    ("real", "phase"),
    list(zip(BREAST_EXAMS, (1, 2, 2), strict=True)),
    indirect=["real"],
    scope="module",
)
def test_a_known_deformation_is_removed_around_the_tumour(real, phase):
    exam, waves = real.exam, known.Waves(real.exam.grid, seed=2)
    signal = exam.signal[: phase + 1].copy()
    signal[phase] = known.deformed(signal[phase], exam.grid, waves, order=1)
    warped = Exam(signal, exam.grid, Timing(phase + 1, exam.times_s[: phase + 1]))
    found_mm = [
        known.found_at(correction, phase, real.points_mm)
        for correction in (finish(correct_motion(warped)), real.correction)
    ]
    assert known.removed_percent(real.points_mm, waves, *found_mm) >= 90


@pytest.mark.parametrize("real", BREAST_EXAMS, indirect=True)
def test_the_tumour_keeps_its_volume_and_nothing_folds(real):
    assert real.correction.fields
    for field in real.correction.fields.values():
        assert abs(known.mean_jacobian(field, real.tumour, real.exam.grid) - 1) < 0.06
        assert known.jacobian(field, voxel_axes(real.exam.grid, every_mm=3)).min() > 0.3


@pytest.mark.parametrize("real", BREAST_EXAMS[:1], indirect=True)
def test_dukes_real_motion_is_noticed_and_its_subtractions_are_cleaned(real):
    exam, breast = real.exam, preprocessing(real.exam).breast
    assert finish(estimate_motion(exam, breast)).matters
    moved_mm = known.found_at(real.correction, 1, real.points_mm).mean(axis=0)
    assert np.linalg.norm(moved_mm) == pytest.approx(2, abs=0.6)

    def darkening(signal, phase):
        """Contrast only brightens, so what darkens is motion or noise."""
        change = signal[phase][breast].astype(np.float32) - signal[0][breast]
        return np.sqrt(np.mean(np.minimum(change, 0) ** 2))

    for phase in range(1, 5):
        assert darkening(real.correction.exam.signal, phase) < 0.7 * darkening(exam.signal, phase)


def test_breathing_is_taken_out_of_a_liver_tumours_curve():
    exam, tumour = known.breathing_exam()
    corrected = finish(correct_motion(exam)).exam
    assert known.roughness(corrected, tumour) <= 0.85 * known.roughness(exam, tumour)
