from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from kinemap.imaging.anatomy.labels import TissueLabel
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from tests.imaging.preprocessed import (
    GRID,
    ball,
    plain_exam,
    preprocessing,
    surveyed_phantom,
    with_lesion,
    with_signal,
)


def soft(phantom):
    return np.isin(phantom.labels, (TissueLabel.FAT, TissueLabel.GLAND))


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


def check_region(phantom, found):
    anatomy, truth = found.anatomy, phantom.labels
    assert anatomy.region[phantom.cancer | phantom.benign | phantom.focus].all()
    assert anatomy.region[phantom.breast & (truth == TissueLabel.GLAND)].mean() > 0.94
    assert (truth[anatomy.region] == TissueLabel.CHEST).mean() < 0.05
    assert not anatomy.region[phantom.heart].any()
    assert not anatomy.organs[truth != TissueLabel.CHEST].any()
    assert found.tissue[anatomy.region].all()
    assert dice(anatomy.labels == TissueLabel.GLAND, truth == TissueLabel.GLAND) > 0.55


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
    assert found.breast[soft(phantom) & phantom.breast & (x < 0)].mean() > 0.97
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


def test_a_tumour_that_invades_the_skin_stays_whole():
    phantom, _ = surveyed_phantom()
    lesion = ball(GRID, (138, -40, 0), 14) & (phantom.labels != TissueLabel.AIR)
    anatomy = preprocessing(with_lesion(phantom.exam, lesion)).anatomy
    assert anatomy.region[lesion].mean() > 0.99
    assert anatomy.to_skin(np.argwhere(lesion)).length_mm == 0
    assert anatomy.region[phantom.labels == TissueLabel.SKIN].mean() < 0.1


@pytest.mark.parametrize("fat_suppressed", [True, False])
def test_small_breasts(fat_suppressed):
    """The phantom without 60 mm of its breasts' length."""
    phantom = make_phantom(GRID, fat_suppressed=fat_suppressed)
    rows = np.r_[:18, 46:112]
    grid = Grid.regular((48, len(rows), 160), GRID.spacing_mm)
    signal, truth = phantom.exam.signal[:, :, rows], phantom.labels[:, rows]
    anatomy = preprocessing(plain_exam(signal, grid)).anatomy
    assert set(anatomy.landmarks.nipples_mm) == {"right", "left"}
    assert abs(anatomy.landmarks.midline_mm) < 5
    clear = ~ndimage.binary_dilation(truth <= TissueLabel.SKIN, iterations=2)
    assert anatomy.region[(truth == TissueLabel.GLAND) & clear].mean() > 0.93
    assert ndimage.binary_erosion(truth == TissueLabel.CHEST)[anatomy.region].mean() < 0.02


def test_an_implant_in_bright_fat_is_not_gland():
    phantom = make_phantom(GRID, fat_suppressed=False, implants=True)
    implant = ball(GRID, (88, -30, 0), 14)
    assert np.mean(preprocessing(phantom.exam).anatomy.labels[implant] == TissueLabel.GLAND) < 0.02


def test_fat_whose_suppression_failed_is_not_gland():
    phantom, _ = surveyed_phantom()
    points_mm = GRID.to_mm(np.moveaxis(np.indices(GRID.shape), 0, -1))
    failure = np.exp(-((points_mm - (45, -25, -40)) ** 2).sum(axis=-1) / 30**2)
    fat = phantom.labels == TissueLabel.FAT
    exam = with_signal(phantom.exam, phantom.exam.signal + 220 * failure * fat)
    labels = preprocessing(exam).anatomy.labels
    assert np.mean(labels[fat & (failure > 0.5)] == TissueLabel.GLAND) < 0.1


def test_heart_and_liver_are_organs_and_nodes_beside_them_are_not():
    phantom, _ = surveyed_phantom()
    sternum, mammary, axillary = (
        ball(GRID, *where) for where in (((0, 0, -14), 5), ((-24, 8, -14), 4), ((118, 60, 40), 14))
    )
    lesions = sternum | mammary | axillary
    organs = preprocessing(with_lesion(phantom.exam, lesions)).anatomy.organs
    assert organs[phantom.heart].mean() > 0.97
    assert organs[ball(GRID, (-52, 84, -58), 10)].all()
    assert not organs[lesions].any()


def test_air_into_which_the_skin_moved_is_no_tissue():
    phantom, _ = surveyed_phantom()
    signal = phantom.exam.signal.copy()
    signal[1] = np.roll(signal[1], -1, axis=1)
    tissue = preprocessing(with_signal(phantom.exam, signal)).tissue
    entered = np.roll(phantom.breast, -1, axis=1) & (phantom.exam.signal[0] < 40)
    assert tissue[entered].mean() < 0.5


def test_a_notch_in_one_breast_is_not_the_midline():
    grid = phantom_grid((44, 90, 90), "sagittal")
    exam = make_phantom(grid).exam
    x, y, _ = np.moveaxis(grid.to_mm(np.moveaxis(np.indices(grid.shape), 0, -1)), -1, 0)
    notched = np.where(y < -45 - 0.8 * np.abs(x + 88), 12, exam.signal)
    landmarks = preprocessing(with_signal(exam, notched)).landmarks
    assert landmarks.midline_mm == 0
    assert landmarks.side((-60, -40, 0)) == "right"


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
