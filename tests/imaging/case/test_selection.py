import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemap.imaging.case.selection import Selection, count_selected, per_slice, selected_voxels
from kinemap.imaging.case.tile_statistics import tile_spread
from kinemap.imaging.mip import Turn, columns_of, subtraction_columns
from kinemap.progress import finish
from tests.cases import small_case, small_phantom


@given(st.frozensets(st.integers(0, 99), min_size=1, max_size=8), st.integers(0, 2))
def test_counts_agree_with_plain_numpy(tiles, axis):
    case, selection = small_case(), Selection(tiles)
    chosen = np.isin(case.labels, [tile + 1 for tile in tiles])
    coloured = np.isin(case.labels, [tile + 1 for tile in tiles if case.tile_colours[tile, 3]])
    chosen &= case.region.mask | case.enhancing | ~coloured
    bright = chosen & case.region.mask & (case.enhancing | ~coloured)
    others = tuple({0, 1, 2} - {axis})
    expected = np.column_stack([(chosen & ~bright).sum(others), bright.sum(others)])
    assert np.array_equal(per_slice(case, selection, axis), expected)
    assert np.array_equal(per_slice(case, Selection(mask=bright), axis)[:, 1], expected[:, 1])
    counts = count_selected(case, selection)
    assert counts.outside == (chosen & ~case.region.mask).sum()
    assert counts.bright + counts.gated_out + counts.outside == chosen.sum()
    assert np.array_equal(selected_voxels(case, selection), bright if bright.any() else chosen)


def test_the_spread_is_the_rms_difference_from_the_prototype():
    case = small_case()
    tile = int(case.label_counts.in_region.argmax())
    curves = case.curves(np.flatnonzero((case.labels == tile + 1) & case.region.mask))
    expected = np.sqrt(np.mean((curves - case.map.weights[tile]) ** 2, axis=0, dtype=np.float64))
    assert finish(tile_spread(case))[tile] == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_the_projection_from_the_front_is_the_maximum_along_the_rows():
    grid = small_case().exam.grid
    volume = np.random.default_rng(0).integers(0, 255, grid.shape, np.uint8)
    turn = Turn(columns_of(volume, grid), 0)
    places = turn.across(np.column_stack([np.zeros(grid.shape[2]), np.arange(grid.shape[2])]))
    picture = turn.picture()[:, places.astype(int)]
    assert (picture >= volume.max(axis=1)[::-1]).all()
    assert (picture == volume.max(axis=1)[::-1]).mean() > 0.5


@pytest.mark.parametrize("angle_deg", [0, 35, 90, 200])
def test_a_click_on_the_projected_cancer_goes_to_it(angle_deg):
    phantom = small_phantom()
    turn = Turn(finish(subtraction_columns(small_case())), angle_deg)
    voxel = phantom.exam.grid.voxel_at(turn.point_at(*turn.place_of(phantom.cancer_mm)))
    assert phantom.cancer[voxel]


def test_from_the_front_the_patients_right_is_on_the_left():
    turn = Turn(finish(subtraction_columns(small_case())), 0)
    assert turn.place_of((-50, 0, 0))[1] < turn.place_of((50, 0, 0))[1]
    assert turn.place_of((0, 0, 20))[0] < turn.place_of((0, 0, -20))[0]


def test_the_lattice_has_strong_enhancement_at_the_top():
    early = small_case().map.weights[:, 1].reshape(10, 10)
    assert early[:3].mean() > early[-3:].mean()
