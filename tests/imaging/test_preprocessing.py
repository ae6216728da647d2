import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from kinemap.errors import InputError
from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.case.sampling import draw_sample
from kinemap.imaging.filters.noise import estimate_noise
from kinemap.imaging.gate import enhancing_voxels
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.progress import finish
from tests.imaging.preprocessed import (
    GRID,
    ball,
    plain_exam,
    preprocessing,
    surveyed_phantom,
    with_lesion,
    with_signal,
)


@pytest.mark.parametrize("noise", [4, 11, 30])
@pytest.mark.parametrize("times_s", [(0, 90), (0, 90, 200, 400)])
def test_noise_is_measured_within_a_tenth(noise, times_s):
    exam = make_phantom(phantom_grid((6, 224, 320)), noise=noise, times_s=times_s).exam
    assert estimate_noise(exam.signal) == pytest.approx(noise, rel=0.1, abs=0.7)


def test_a_repeated_last_frame_does_not_hide_the_noise():
    signal = make_phantom(phantom_grid((6, 224, 320)), noise=10).exam.signal
    assert estimate_noise(np.concatenate([signal, signal[-1:]])) == pytest.approx(10, rel=0.1)


def test_an_uneven_tumour_that_fills_the_view_is_not_noise():
    random = np.random.default_rng(0)
    signal = np.full((3, 20, 60, 60), 60.0)
    signal[1:, :, 10:50, 10:50] += random.uniform(60, 120, (2, 20, 40, 40))
    signal += random.normal(0, 4, signal.shape)
    assert estimate_noise(signal.astype(np.float32)) == pytest.approx(4, rel=0.3)


def test_tissue_is_the_body_without_the_air():
    phantom, found = surveyed_phantom()
    body = make_phantom(GRID, noise=0).exam.signal[-1] > 0
    assert found.tissue[phantom.breast | phantom.heart].mean() > 0.99
    assert found.tissue[~body].mean() < 0.002


@pytest.mark.parametrize("curve", [(0, 300, 300, 300, 300, 300), (0, 0, 0, 100, 200, 300)])
def test_tissue_holds_a_lesion_that_is_black_before_contrast(curve):
    lesion = ball(GRID, (-75, 80, 20), 4)  # In the lung, where nothing else is tissue.
    assert (
        preprocessing(with_lesion(surveyed_phantom()[0].exam, lesion, curve)).tissue[lesion].all()
    )


def test_the_unit_of_the_signal_does_not_matter():
    phantom, found = surveyed_phantom()
    scaled = preprocessing(with_signal(phantom.exam, phantom.exam.signal / 2**20))
    assert scaled.floor == pytest.approx(found.floor / 2**20)
    assert np.array_equal(scaled.breast, found.breast)
    assert np.allclose(2**20 * scaled.denoised, found.denoised, atol=0.51)


def test_blank_images_are_refused():
    with pytest.raises(InputError, match="blank"):
        preprocessing(plain_exam(np.zeros((3, 4, 8, 8))))


@given(
    st.tuples(st.integers(2, 5), st.integers(1, 5), st.integers(1, 20), st.integers(1, 20)),
    st.sampled_from(["noise", "constant", "zero baseline", "negative", "one voxel", "smooth"]),
)
def test_any_signal_gives_finite_curves_and_labels(shape, kind):
    noise = np.random.default_rng(0).random(shape) + 0.01
    after = (np.arange(shape[0]) > 0)[:, None, None, None]
    signal = {
        "noise": noise,
        "constant": np.full(shape, 7),
        "zero baseline": 100 * noise * after,
        "negative": 100 * noise - 500,
        "one voxel": (noise[0] == noise[0].max()) * (1.0 + after),
        "smooth": ndimage.uniform_filter(noise, 3) * 1e7,
    }[kind]
    exam = plain_exam(signal)
    found = preprocessing(exam)
    sample = draw_sample(exam, found, found.tissue)
    assert np.isfinite(sample).all()
    assert np.array_equal(finish(label_voxels(exam, found, sample[:4])) > 0, found.tissue)
    assert found.tissue[enhancing_voxels(exam, found, exam.timing.early(), 50)].all()
