from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from kinemap.errors import InputError
from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.case.sampling import draw_sample
from kinemap.imaging.filters.noise import estimate_noise
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.kinetics.gate import enhancing_voxels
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


def check_region(phantom, found):
    assert found.breast[phantom.cancer | phantom.benign | phantom.focus].all()
    assert found.breast[phantom.breast].mean() > 0.98
    assert found.breast[phantom.heart].sum() <= 0.01 * phantom.heart.sum()
    assert found.tissue[found.breast].all()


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
    assert found.tissue[phantom.breast | phantom.heart].mean() > 0.995
    assert found.tissue[~body].mean() < 0.002


@pytest.mark.parametrize(
    "grid",
    [
        GRID,
        phantom_grid((18, 56, 80)),
        phantom_grid((44, 90, 90), "sagittal"),
        phantom_grid((54, 84, 160), "coronal"),
        phantom_grid((1, 112, 160)),
        phantom_grid((1, 90, 90), "sagittal"),
        Grid.regular((48, 70, 160), (3, 2, 2.1), centre_mm=(0, -45, 0)),
        Grid.regular((48, 90, 84), (3, 2, 2), centre_mm=(80, -25, 0)),
    ],
    ids=["axial", "coarse", "sagittal", "coronal", "slice", "side slice", "no heart", "left only"],
)
@pytest.mark.parametrize(
    "options",
    [{}, {"fat_suppressed": False}, {"implants": True, "noise": 25}],
    ids=["suppressed", "bright fat", "noisy implants"],
)
def test_the_breast_is_found_in_any_protocol(grid, options):
    phantom = make_phantom(grid, **options)
    check_region(phantom, preprocessing(phantom.exam))


@pytest.mark.parametrize("degrees", [(12, 0, 0), (0, -12, 0), (0, 0, 12)])
def test_the_breast_is_found_on_oblique_slices(degrees):
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    phantom = make_phantom(Grid(GRID.shape, turn @ GRID.affine))
    check_region(phantom, preprocessing(phantom.exam))
    check_region(
        phantom, preprocessing(replace(phantom.exam, grid=GRID))
    )  # Now the patient lies askew.


@pytest.mark.parametrize("background", ["masked", "padded", "many coils", "no noise"])
def test_the_breast_is_found_on_any_background(background):
    phantom, _ = surveyed_phantom()
    signal, clean = phantom.exam.signal, make_phantom(GRID, noise=0).exam.signal
    more_coils = 11**2 * np.random.default_rng(0).chisquare(14, signal.shape)
    changed = {
        "masked": signal * (clean > 40),
        "padded": signal * (np.arange(112) > 3)[:, None] * (abs(np.arange(160) - 80) < 76),
        "many coils": np.sqrt(signal.astype(float) ** 2 + more_coils),
        "no noise": clean,
    }[background]
    found = preprocessing(with_signal(phantom.exam, changed))
    check_region(phantom, found)
    assert found.tissue[clean[-1] == 0].mean() < 0.02


def test_the_breast_is_found_after_a_mastectomy():
    phantom, _ = surveyed_phantom()
    x, y, _ = np.moveaxis(GRID.to_mm(np.moveaxis(np.indices(GRID.shape), 0, -1)), -1, 0)
    removed = (x > 0) & (y < -18 + x**2 / 500)
    found = preprocessing(with_signal(phantom.exam, np.where(removed, 12, phantom.exam.signal)))
    assert found.breast[phantom.breast & (x < 0)].mean() > 0.99
    assert not found.breast[phantom.heart].any()


@pytest.mark.parametrize(
    ("centre_mm", "radius_mm"),
    [((-70, -4, 0), 9), ((-75, 0, 10), 24), ((-128, 25, 45), 8), ((30, -10, -10), 8)],
    ids=["on the muscle", "through the wall", "axillary tail", "before the heart"],
)
def test_the_region_holds_a_lesion_at_its_edge(centre_mm, radius_mm):
    phantom, _ = surveyed_phantom()
    lesion = ball(GRID, centre_mm, radius_mm)
    found = preprocessing(with_lesion(phantom.exam, lesion))
    assert found.breast[lesion].all()
    assert found.breast[phantom.heart].mean() < 0.01


@pytest.mark.parametrize("curve", [(0, 300, 300, 300, 300, 300), (0, 0, 0, 100, 200, 300)])
def test_tissue_holds_a_lesion_that_is_black_before_contrast(curve):
    lesion = ball(GRID, (-75, 80, 20), 4)  # In the lung, where nothing else is tissue.
    assert (
        preprocessing(with_lesion(surveyed_phantom()[0].exam, lesion, curve)).tissue[lesion].all()
    )


def ellipsoids(*parts):
    """An exam of solids, each (centre, semi-axes) in mm."""
    grid = Grid.regular((40, 100, 140), (4, 3.5, 3.5))
    points_mm = grid.to_mm(np.moveaxis(np.indices(grid.shape), 0, -1))
    body = np.any([(((points_mm - at) / axes) ** 2).sum(-1) < 1 for at, axes in parts], axis=0)
    noise = np.random.default_rng(0).normal(0, 8, (3, *grid.shape))
    return plain_exam(np.abs(np.multiply.outer([200, 320, 300], body) + noise), grid)


@pytest.mark.parametrize(
    "parts",
    [
        [((0, 0, 0), (165, 110, 900))],
        [((0, 0, 0), (175, 160, 260))],
        [((x, 0, 0), (130, 100, 900)) for x in (-50, 50)],
        [((x, 0, 0), (130, 100, 900)) for x in (-15, 85)],
        [((0, 0, 0), (160, 110, 900)), *[((x, 40, 0), (40, 45, 900)) for x in (-195, 195)]],
        [((0, 0, 0), (75, 98, 80)), ((0, -98, -30), (14, 22, 25))],
        [((70, 0, 0), (60, 65, 900))],
        [((60, 0, 0), (75, 75, 75))],
    ],
    ids=[
        "abdomen",
        "large belly",
        "flat chest",
        "off centre",
        "arms down",
        "head",
        "thigh",
        "ball off centre",
    ],
)
def test_other_bodies_have_no_breast(parts):
    exam = ellipsoids(*parts)
    found = preprocessing(exam)
    assert found.breast is None
    assert found.tissue[exam.signal[0] > 100].all()
    from_corner = Grid.regular(exam.grid.shape, exam.grid.spacing_mm, centre_mm=(170, 170, 80))
    assert preprocessing(replace(exam, grid=from_corner)).breast is None


def test_no_breast_is_claimed_when_the_orientation_is_unknown_or_wrong():
    exam = surveyed_phantom()[0].exam
    assert preprocessing(replace(exam, grid=replace(GRID, oriented=False))).breast is None
    assert preprocessing(with_signal(exam, exam.signal[:, :, ::-1])).breast is None


def test_the_unit_of_the_signal_does_not_matter():
    phantom, found = surveyed_phantom()
    scaled = preprocessing(with_signal(phantom.exam, phantom.exam.signal / 2**20))
    assert scaled.floor == pytest.approx(found.floor / 2**20)
    assert np.array_equal(scaled.breast, found.breast)
    assert np.array_equal(scaled.enhancement.percent, found.enhancement.percent)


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
