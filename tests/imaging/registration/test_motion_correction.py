"""Correction of phantoms, whose truth is known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinemap.imaging.exam import Exam
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.kinetics.curves import curves_at
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.registration import tracking
from kinemap.imaging.registration.displacement import Displacement, voxel_axes
from kinemap.imaging.registration.motion_correction import correct_motion, correction_of
from kinemap.imaging.registration.motion_estimate import estimate_motion
from kinemap.imaging.registration.outlines import carried
from kinemap.imaging.timing.phase_times import Timing
from kinemap.progress import finish, single_step
from tests.cases import small_phantom
from tests.imaging.preprocessed import plain_exam, preprocessing
from tests.imaging.registration import known_motion as known


def corrected(exam):
    return finish(correct_motion(exam))


def assert_lesions_alike(phantom, exam, volume_share, curve_points):
    exams = phantom.exam, exam
    surveys = [preprocessing(each) for each in exams]
    for mask, point_mm in (
        (phantom.cancer, phantom.cancer_mm),
        (phantom.benign, phantom.benign_mm),
    ):
        pairs = list(zip(exams, surveys, strict=True))
        before, after = (grow_lesion(e, s, point_mm).voxels for e, s in pairs)
        assert after == pytest.approx(before, rel=volume_share)
        before, after = (curves_at(e, s.floor, np.flatnonzero(mask)).mean(0) for e, s in pairs)
        assert np.abs(after - before).max() < curve_points


@pytest.mark.parametrize("fat_suppressed", [True, False])
def test_the_still_demo_is_not_harmed(fat_suppressed):
    phantom = make_phantom(fat_suppressed=fat_suppressed)
    exam = corrected(phantom.exam).exam
    assert exam.signal is phantom.exam.signal
    assert not exam.motion_corrected
    assert not finish(estimate_motion(phantom.exam, phantom.breast)).matters


@pytest.mark.parametrize("shape", [(8, 56, 80), (16, 48, 64), (1, 56, 80)])
def test_a_still_patient_on_a_coarse_grid_is_left_alone(shape):
    assert not corrected(make_phantom(phantom_grid(shape), times_s=(-45, 90, 180, 400)).exam).fields


def test_enhancement_is_not_taken_for_motion_even_if_every_phase_is_moved(monkeypatch):
    monkeypatch.setattr(tracking, "_size", lambda *_: np.inf)
    phantom = make_phantom()
    correction = corrected(phantom.exam)
    assert len(correction.fields) == 5
    for field, mask in product(correction.fields.values(), (phantom.cancer, phantom.benign)):
        assert abs(known.mean_jacobian(field, mask, phantom.exam.grid) - 1) < 0.06
    assert_lesions_alike(phantom, correction.exam, 0.05, 2.5)


def test_a_shift_is_noticed_and_undone_and_the_original_kept():
    still, moved = small_phantom(), known.moved_phantom()
    motion = finish(estimate_motion(moved.exam, still.breast))
    assert motion.matters
    assert motion.distance_mm == pytest.approx(np.linalg.norm(known.SHIFT_MM), abs=0.7)
    as_scanned = moved.exam.signal.copy()
    correction = corrected(moved.exam)
    points_mm = known.points_around(still.cancer, still.exam.grid)
    for field in (correction.fields[phase] for phase in range(1, 6)):
        error_mm = field.at(points_mm).mean(axis=0) - known.SHIFT_MM[::-1]
        assert np.abs(error_mm / still.exam.grid.spacing_mm).max() < 0.2
    assert correction.exam.signal.dtype == as_scanned.dtype
    assert np.array_equal(correction.exam.signal[0], as_scanned[0])
    original = correction_of(correction.exam).original
    assert np.array_equal(original.signal, as_scanned)
    assert (original.motion_corrected, original.notes) == (False, moved.exam.notes)
    assert corrected(correction.exam).exam is correction.exam


def test_an_outline_moves_with_its_lesion_and_back():
    still, moved = small_phantom(), known.moved_phantom()
    correction, shape = corrected(moved.exam), still.cancer.shape

    def dice(lesion, mask):
        return 2 * (lesion.full_mask(shape) & mask).sum() / (lesion.voxels + mask.sum())

    drawn = replace(Lesion.from_mask("A", moved.cancer), seed_mm=moved.cancer_mm)
    after = finish(carried(drawn, correction))
    assert dice(drawn, still.cancer) < 0.8 < 0.9 < dice(after, still.cancer)
    assert np.allclose(after.seed_mm, still.cancer_mm, atol=0.5)
    assert dice(finish(carried(after, correction, back=True)), moved.cancer) > 0.98


def test_a_phase_that_would_be_made_worse_is_left(monkeypatch):
    exam, wrong = known.moved_phantom().exam, np.eye(4)
    wrong[:3, 3] = np.negative(known.SHIFT_MM[::-1])
    field = Displacement.affine(exam.grid, wrong)
    monkeypatch.setattr(tracking, "register", lambda *_: single_step("", lambda: field))
    correction = corrected(exam)
    assert not correction.fields
    assert np.array_equal(correction.exam.signal, exam.signal)
    assert correction.exam.notes == exam.notes


def test_only_the_phase_that_moved_is_touched():
    exam = known.with_motion(small_phantom().exam, {3: known.Waves(small_phantom().exam.grid, 0)})
    correction = corrected(exam)
    assert list(correction.fields) == [3]
    assert "1 of 6 phases" in correction.exam.notes[-1]
    assert np.array_equal(np.delete(correction.exam.signal, 3, 0), np.delete(exam.signal, 3, 0))


@settings(max_examples=5)
@given(st.integers(0, 2**16))
def test_a_violent_deformation_gives_no_fold(seed):
    exam = known.first_two(small_phantom().exam)
    exam = known.with_motion(exam, {1: known.Waves(exam.grid, seed, most_mm=25)})
    assert known.jacobian(corrected(exam).fields[1], voxel_axes(exam.grid, 4)).min() > 0.2


def test_the_result_does_not_depend_on_the_cores(monkeypatch):
    exam, signals = known.first_two(known.moved_phantom().exam), []
    for threads in "13":
        monkeypatch.setenv("KINEMAP_THREADS", threads)
        signals.append(corrected(exam).exam.signal)
    assert np.array_equal(*signals)


def test_fast_frames_of_one_breathing_slice_are_steadied():
    grid, times_s = phantom_grid((1, 224, 320)), np.arange(-28.0, 130, 5)
    still = make_phantom(grid, times_s=times_s)
    depths_mm = np.resize([0, 0, 3, 0, -3], len(times_s))
    scans = {mm: make_phantom(grid, times_s=times_s, shift_mm=(0, mm, 0)) for mm in (0, 3, -3)}
    signal = np.stack([scans[mm].exam.signal[phase] for phase, mm in enumerate(depths_mm)])
    correction = corrected(replace(still.exam, signal=signal))
    points_mm = known.points_around(still.cancer, grid)
    found_mm = [known.found_at(correction, t, points_mm).mean(0)[1] for t in range(len(times_s))]
    assert np.abs(found_mm - depths_mm).max() < 0.6


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 40), (1, 9, 9), (2, 30, 30), (5, 5, 5)])
@pytest.mark.parametrize("spread", [0, 100])
def test_tiny_blank_and_noisy_exams_stay_finite(shape, spread):
    exam = plain_exam(np.random.default_rng(0).normal(0, spread, (3, *shape)))
    signal = corrected(exam).exam.signal
    assert np.isfinite(signal).all()
    assert spread or np.array_equal(signal, exam.signal)
    motion = finish(estimate_motion(exam, np.ones(shape, bool)))
    assert np.isfinite(motion.distance_mm)
    assert shape[1] >= 24 or not motion.matters


@given(st.integers(2, 300), st.floats(0.5, 200) | st.none(), st.integers(1, 20))
def test_runs_hold_each_phase_once_and_never_span_the_injection(phases, step_s, baseline):
    baseline = min(baseline, phases - 1)
    runs = tracking.runs_of(Timing(phases, step_s and tuple(np.arange(phases) * step_s), baseline))
    assert [phase for run in runs for phase in run] == list(range(phases))
    assert baseline in [run[0] for run in runs]


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_laid_on_noise(seed):
    signal = np.random.default_rng(seed).normal(100, 8, (4, 1, 80, 80)).astype(np.float32)
    signal[1:, :, 30:44, 20:34] *= 3
    exam = Exam(signal, Grid.unoriented((1, 80, 80), (2, 1, 1)), Timing(4, (-45, 45, 135, 225)))
    assert not corrected(exam).fields
