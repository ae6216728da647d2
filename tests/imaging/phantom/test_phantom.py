import numpy as np
import pytest

from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid

SMALL = phantom_grid((24, 56, 80))


def centre_mm(phantom, mask):
    return phantom.exam.grid.to_mm(np.argwhere(mask)).mean(axis=0)


def test_the_demo_shows_both_masses_on_its_central_slice_and_says_it_is_synthetic():
    demo = make_phantom()
    exam = demo.exam
    middle = exam.grid.shape[0] // 2
    assert min(demo.cancer[middle].sum(), demo.benign[middle].sum()) > 100
    assert demo.cancer_mm[0] < 0 < demo.benign_mm[0]
    assert exam.synthetic
    assert "Synthetic" in exam.identity.patient_name
    assert demo.focus.sum() * exam.grid.voxel_mm3 == pytest.approx(np.pi / 6 * 5**3, rel=0.2)
    for lesion in (demo.cancer, demo.benign, demo.focus):
        assert demo.breast[lesion].all()
    assert not (demo.breast & demo.heart).any()

    def delayed(mask):
        early, late = exam.signal[[1, -1]][:, mask].astype(float)
        return late / early - 1

    assert 0.6 < (delayed(demo.cancer) < -0.1).mean() < 0.95
    assert (delayed(demo.benign) > 0.1).all()


@pytest.mark.parametrize("plane", ["axial", "sagittal", "coronal"])
def test_the_patient_is_the_same_in_any_plane_and_moves_as_one(plane):
    grid = Grid.regular((40, 40, 40), (1.5, 1.5, 1.5), plane, (-90, -50, 0))
    still, moved = make_phantom(grid), make_phantom(grid, shift_mm=(6, -3, 4.5), cancer_scale=0.5)
    np.testing.assert_allclose(centre_mm(still, still.cancer), still.cancer_mm, atol=1.5)
    np.testing.assert_allclose(centre_mm(moved, moved.cancer), moved.cancer_mm, atol=1.5)
    np.testing.assert_allclose(np.subtract(moved.nipples_mm, still.nipples_mm), [(6, -3, 4.5)] * 2)
    assert moved.cancer.sum() / still.cancer.sum() == pytest.approx(1 / 8, rel=0.2)


def test_the_seed_changes_only_the_noise_which_is_rician():
    one, again, other = (make_phantom(SMALL, seed=seed, noise=20) for seed in (1, 1, 2))
    clean = make_phantom(SMALL, noise=0).exam.signal
    assert np.array_equal(one.exam.signal, again.exam.signal)
    assert np.array_equal(one.cancer, other.cancer)
    difference = (one.exam.signal - other.exam.signal)[clean > 150]
    assert difference.std() == pytest.approx(20 * np.sqrt(2), rel=0.03)
    assert one.exam.signal[clean == 0].mean() == pytest.approx(20 * np.sqrt(np.pi / 2), rel=0.03)


def test_options_change_the_contrast():
    grid = Grid.regular((9, 30, 30), (1, 1, 1), centre_mm=make_phantom(SMALL).focus_mm)
    usual = make_phantom(grid, noise=0)
    dim = make_phantom(grid, noise=0, focus_gain=1 / 3).exam.signal[0]
    fatty = make_phantom(grid, noise=0, fat_suppressed=False).exam.signal[0]
    assert dim[usual.focus] / usual.exam.signal[0, usual.focus] == pytest.approx(1 / 3, abs=0.01)
    assert fatty[usual.focus].mean() < fatty.mean()
    assert usual.exam.signal[0][usual.focus].mean() > usual.exam.signal[0].mean()
    assert make_phantom(grid, times_s=range(-20, 60, 10)).exam.timing.baseline_frames == 3
