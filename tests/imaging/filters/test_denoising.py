"""The denoiser, against a plain NumPy reference and on structures that it must keep."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from kinemap.imaging.filters import denoising
from kinemap.imaging.filters.denoising import DenoisingRule, denoise
from kinemap.progress import finish


def reference(signal, spacing_mm, noise):
    rule, phases = DenoisingRule(), len(signal)
    values = np.pad(signal.astype(float) / noise, [(0, 0)] + 3 * [(6, 6)], "edge")
    for stride, share in rule.passes:
        total, weights = values.copy(), np.ones(values.shape[1:])
        for axis, step_mm in enumerate(spacing_mm, 1):
            steps = min(stride, int(rule.reach_mm // step_mm), signal.shape[axis] - 1)
            for shift in (-steps, steps) if steps else ():
                other = np.roll(values, shift, axis)
                chi_square = np.square(values - other).sum(0) / (2 * share**2)
                excess = (chi_square - phases) / (rule.tolerance * np.sqrt(2 * phases))
                weight = np.clip(1 - excess, 0, 1) ** 2
                total += weight * other
                weights += weight
        values = total / weights
    return noise * values[:, 6:-6, 6:-6, 6:-6]


@given(
    st.tuples(st.integers(2, 9), st.integers(1, 9), st.integers(1, 12), st.integers(1, 21)),
    st.sampled_from([(1.0, 1.0, 1.0), (2.0, 0.7, 0.7), (5.0, 2.0, 1.0)]),
    st.sampled_from([np.int16, np.uint16, np.float32]),
    st.integers(0, 99),
)
def test_it_agrees_with_the_reference_across_tiles(shape, spacing_mm, dtype, seed):
    random = np.random.default_rng(seed)
    signal = random.normal(0 if dtype is np.int16 else 200, 20, shape).astype(dtype)
    tissue = random.random(shape[1:]) < 0.8
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(denoising, "_TILE_VALUES", 1)
        found = finish(denoise(signal, spacing_mm, 9.0, tissue))
    expected = np.where(tissue, reference(signal, spacing_mm, 9.0), signal)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, expected, atol=0.01 if dtype is np.float32 else 0.51)


@pytest.mark.parametrize("phases", [2, 3, 6])
@pytest.mark.parametrize("spacing_mm", [(1.0, 0.8, 0.8), (2.0, 0.7, 0.7)])
def test_rims_foci_and_vessels_keep_their_contrast_while_noise_falls(phases, spacing_mm):
    """At a signal-to-noise ratio of 15, on gland that rises by 20% where they rise by 120%."""
    shape, noise = (24, 48, 120), 10.0
    z, y, x = ((np.indices(shape).T - np.array(shape) // 2) * spacing_mm).T
    parts = {
        "a rim of 2 mm": np.abs(np.sqrt(z**2 + y**2 + (x + 25) ** 2) - 9) < 1,
        "a focus of 5 mm": np.sqrt(z**2 + y**2 + x**2) < 2.5,
        "a vessel of 2 mm": np.hypot(z, x - 12 - 0.3 * y) < 1,
    }
    shares = ndimage.gaussian_filter(sum(parts.values()).astype(float), (0, 0.6, 0.6))
    clean = np.stack([np.full(shape, 150.0), *[150 * (1.2 + shares)] * (phases - 1)])
    signal = np.float32(clean + np.random.default_rng(0).normal(0, noise, clean.shape))
    found = finish(denoise(signal, spacing_mm, noise, np.ones(shape, bool)))
    for name, part in parts.items():
        assert (found[-1][part].mean() - 180) / (clean[-1][part].mean() - 180) > 0.8, name
    assert (found - clean)[:, x > 25].std() < 0.3 * noise
