import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.kinetics.curves import to_curves
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.progress import finish
from tests.imaging.preprocessed import preprocessing, surveyed_phantom


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.float32])
@given(st.integers(2, 9), st.integers(0, 70), st.integers(0, 999))
def test_curves_follow_the_formula(dtype, phases, count, seed):
    random = np.random.default_rng(seed)
    signal = random.integers(0 if dtype is np.uint16 else -50, 400, (phases, count)).astype(dtype)
    kept, baseline_frames = signal.copy(), int(random.integers(1, phases))
    baseline = signal[:baseline_frames].mean(axis=0, dtype=float)
    expected = 100 * (signal - baseline) / np.maximum(baseline, 30)
    np.testing.assert_allclose(to_curves(signal, baseline_frames, 30), expected.T, atol=1e-3)
    assert np.array_equal(signal, kept)


def check_labels(exam, found):
    curves = found.curves(exam, np.flatnonzero(found.tissue))
    weights = curves[np.random.default_rng(0).choice(len(curves), 12, replace=False)]
    labels = finish(label_voxels(exam, found, weights))
    assert labels.dtype == np.uint16
    assert np.array_equal(labels > 0, found.tissue)
    distances = np.array([np.linalg.norm(curves - weight, axis=1) for weight in weights])
    chosen = distances[labels[found.tissue] - 1, np.arange(len(curves))]
    np.testing.assert_allclose(chosen, distances.min(axis=0), rtol=1e-4)


def test_each_tissue_voxel_gets_its_nearest_prototype():
    phantom, found = surveyed_phantom()
    check_labels(phantom.exam, found)


def test_a_thousand_frames_of_one_slice():
    phantom = make_phantom(phantom_grid((1, 56, 80)), times_s=np.arange(-40, 460, 0.5))
    found = preprocessing(phantom.exam)
    assert found.breast[phantom.cancer].all()
    check_labels(phantom.exam, found)
