import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinemap.imaging.geometry.grid import PLANES, Grid
from kinemap.imaging.geometry.shapes import Mark, ball, voxels_in
from kinemap.imaging.geometry.slice_plane import SlicePlane


def any_grid(seed):
    random = np.random.default_rng(seed)
    affine = np.eye(4)
    steps = random.uniform(0.5, 3, 3) * random.choice([-1, 1], 3)
    affine[:3, :3] = Rotation.random(rng=random).as_matrix() * steps
    affine[:3, 3] = random.uniform(-100, 100, 3)
    return Grid((4, 5, 6), affine)


@given(st.integers(0, 10_000), st.sampled_from([None, *PLANES]))
def test_turning_a_grid_moves_no_voxel(seed, plane):
    grid = any_grid(seed)
    reorientation = grid.reorientation(plane)
    numbers = np.arange(120).reshape(grid.shape)
    turned = reorientation.view(numbers)
    for index in np.ndindex(turned.shape):
        before = np.unravel_index(turned[index], grid.shape)
        assert reorientation.grid.point(index) == pytest.approx(grid.point(before))


@given(st.integers(0, 10_000), st.sampled_from([None, *PLANES]))
def test_a_cut_names_its_own_voxels(seed, plane):
    grid = any_grid(seed)
    numbers = np.arange(120).reshape(grid.shape)
    section = SlicePlane.through(grid, grid.point((1, 2, 3)), plane)
    shown = section.take(numbers)
    pixels, voxels = section.voxels(shown % 3 == 0)
    assert numbers[1, 2, 3] in shown
    assert np.array_equal(shown.ravel()[pixels], voxels)


@pytest.mark.parametrize("acquired", PLANES)
@pytest.mark.parametrize(
    ("plane", "across", "down"),
    [("axial", "RL", "AP"), ("sagittal", "AP", "SI"), ("coronal", "RL", "SI")],
)
def test_planes_are_shown_as_radiologists_expect(acquired, plane, across, down):
    shown = Grid.regular((4, 5, 6), (2, 1, 1), acquired).reorientation(plane).grid
    assert ("".join(shown.side_letters(2)), "".join(shown.side_letters(1))) == (across, down)


def test_shapes_have_their_true_size_on_an_anisotropic_grid():
    grid = Grid.regular((30, 120, 90), (2, 0.5, 0.7))
    assert ball(grid, (1, 2, 3), 15).sum() * grid.voxel_mm3 == pytest.approx(14137, rel=0.02)
    ellipse = Mark("ellipse", "axial", (-20, -10, 1), (20, 10, 1))
    assert len(voxels_in(grid, ellipse)) * 0.35 == pytest.approx(np.pi * 200, rel=0.02)
