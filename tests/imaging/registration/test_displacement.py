"""The spline and the resampling, against SciPy and plain arithmetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.registration.displacement import Displacement, voxel_axes
from kinemap.imaging.registration.pyramid import Level
from kinemap.imaging.registration.resampling import resample
from kinemap.imaging.registration.warping import warped
from tests.imaging.registration.known_motion import deformed, jacobian

GRID = Grid.regular((20, 44, 52), (2.5, 1.2, 1.1))
SEEDS = st.integers(0, 2**16)


def random_field(seed, grid=GRID, mm=2.0):
    field = Displacement.zero(grid, 18)
    return field.with_controls(np.random.default_rng(seed).normal(0, mm, field.controls_mm.shape))


def points_of(axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)


def texture(seed=0):
    noise = np.random.default_rng(seed).normal(size=GRID.shape)
    return (1000 + 1500 * ndimage.gaussian_filter(noise, 1.5)).astype(np.float32)


def resampled(volume, field, grid=GRID):
    out = np.empty_like(volume)
    list(resample(volume, grid, field, out))
    return out


@given(SEEDS)
def test_the_field_is_scipys_cubic_spline(seed):
    field, axes = random_field(seed), voxel_axes(GRID, every_mm=5)
    points = points_of(axes)
    places = (points / field.step_mm + 1).T
    expected = [ndimage.map_coordinates(c, places, prefilter=False) for c in field.controls_mm]
    assert np.allclose(field.at(points).T, expected, atol=1e-4)
    assert np.allclose(field.on(axes).reshape(3, -1), expected, atol=1e-4)
    back = field.undone_at(points)
    assert np.allclose(back + field.at(back), points, atol=0.01)


def test_the_jacobian_is_that_of_finite_differences():
    field, axes = random_field(1), [np.arange(10, 14, 0.25)] * 3
    slopes = np.array([np.gradient(part, 0.25) for part in field.on(axes)])
    expected = np.linalg.det(np.moveaxis(slopes, (0, 1), (-2, -1)) + np.eye(3))
    assert np.allclose(
        jacobian(field, axes)[1:-1, 1:-1, 1:-1], expected[1:-1, 1:-1, 1:-1], atol=1e-3
    )


def test_an_affine_motion_is_held_exactly():
    matrix = np.eye(4)
    matrix[:3] += np.random.default_rng(0).normal(0, 0.1, (3, 4))
    points = points_of(voxel_axes(GRID, every_mm=10))
    moved = points + Displacement.affine(GRID, matrix).at(points)
    assert np.allclose(moved, points @ matrix[:3, :3].T + matrix[:3, 3], atol=1e-3)


def test_the_quick_warp_is_scipys_linear_one():
    field, level = random_field(2), Level(texture(), np.array(GRID.spacing_mm), np.zeros(3))
    places = np.indices(GRID.shape) + (field.on(level.axes).T / GRID.spacing_mm).T
    expected = ndimage.map_coordinates(level.image, places, order=1, mode="nearest")
    found = warped(level, field, level)
    inside = np.isfinite(found)
    assert 0.9 < inside.mean() < 1
    assert np.allclose(found[inside], expected[inside], atol=0.05)


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.float32])
def test_resampling_is_as_sharp_as_cubic_splines(dtype):
    volume, field, inner = texture().astype(dtype), random_field(3), (slice(4, -4),) * 3
    error = resampled(volume, field) - deformed(volume, GRID, field.at).astype(float)
    assert error[inner].std() < 0.02 * volume.std()
    assert np.array_equal(resampled(volume, random_field(0, mm=0)), volume)


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_ringing_at_a_sharp_edge_does_not_wrap_around(dtype):
    volume = np.zeros(GRID.shape, dtype)
    volume[..., 26:] = top = np.iinfo(dtype).max
    out = resampled(volume, random_field(4, mm=1))
    assert out.min() == 0
    assert out[..., :24].max() < 0.15 * top
    assert out[..., 28:].min() > 0.85 * top
