import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.timing.arrival import find_arrival
from tests.imaging.perfusion.qiba import reference_object


def series(gains, noise=8.0, seed=0):
    signal = np.random.default_rng(seed).normal(200, noise, (len(gains), 2, 64, 64))
    signal[:, :, 10:22, 30:42] *= np.reshape(gains, (-1, 1, 1, 1))
    return signal.astype(np.float32)


@given(
    frames=st.integers(10, 300),
    share=st.floats(0.01, 0.6),
    rise=st.floats(0.5, 4),
    wash_out=st.floats(0, 0.5),
)
def test_the_arrival_of_a_bolus(frames, share, rise, wash_out):
    arrival = max(1, int(share * frames))
    after = np.maximum(np.arange(frames) - arrival + 1, 0)
    gains = 1 + rise * (1 - np.exp(-after / 2)) * (1 - wash_out * after / frames)
    assert find_arrival(series(gains)).phase == arrival


@pytest.mark.parametrize(
    ("gains", "phase"),
    [
        ((1, 3), 1),
        ((1, 1.3, 1.8, 2.2, 2.5), 1),
        ((1, 1, 3, 2.5), 2),
        ((1.6, 1, 1, 1, 1, 3, 3, 3, 3, 3, 3, 3), 5),
        ((1,) * 4 + tuple(np.linspace(1, 3, 60)), 4),
    ],
    ids=["abbreviated", "slow", "two baselines", "bright first frame", "slow and fast"],
)
def test_particular_curves(gains, phase):
    assert find_arrival(series(gains)).phase == pytest.approx(phase, abs=len(gains) // 30)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_burnt_in_clock_is_no_contrast(noise):
    made = reference_object(step_s=4, noise=noise)
    assert 60 <= made.times_s[find_arrival(made.signal).phase] <= 64


def test_a_small_artery_ends_the_baseline_before_the_tissue_enhances():
    signal = series([1] * 12 + [2, 2.6] + [3] * 30)
    signal[9:, 0, 50:52, 8:10] *= np.reshape([2.5, 6, 6, 4] + [3] * 31, (-1, 1, 1))
    assert find_arrival(signal).phase == 9


@pytest.mark.parametrize("frames", [3, 100])
def test_noise_is_no_arrival(frames):
    assert find_arrival(series(np.ones(frames))) is None


@pytest.mark.parametrize("fat_suppressed", [True, False])
def test_the_breast_phantom_in_a_fast_series(fat_suppressed):
    times_s = tuple(np.arange(-27.5, 200, 5))
    grid = phantom_grid((18, 56, 80))
    signal = make_phantom(grid, times_s=times_s, fat_suppressed=fat_suppressed).exam.signal
    assert 0 < times_s[find_arrival(signal).phase] < 25
