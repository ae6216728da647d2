import numpy as np
import pytest
from scipy import ndimage

from kinemap.imaging.gate import enhancing_voxels
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from tests.cases import small_phantom
from tests.imaging.preprocessed import gate, plain_exam, preprocessing


def by_the_rule(exam, found, early, percent):
    count = exam.timing.baseline_frames
    before, after = found.denoised[:count].mean(axis=0), found.denoised[early].mean(axis=0)
    passing = found.tissue & (100 * (after - before) >= percent * np.maximum(before, found.floor))
    sigmas = 0.8 / np.array(exam.grid.spacing_mm)
    before, after = (
        ndimage.gaussian_filter(volume, sigmas, mode="nearest", truncate=2.5)
        for volume in (exam.signal[:count].mean(axis=0), exam.signal[early].mean(axis=0))
    )
    passing &= 100 * (after - before) >= percent * np.maximum(before, found.floor)
    passing &= after - before > 3 * found.noise * np.sqrt(
        1 / count + 1 / (early.stop - early.start)
    )
    clusters, _ = ndimage.label(passing, np.ones((3, 3, 3)))
    return passing & (np.bincount(clusters.ravel())[clusters] * exam.grid.voxel_mm3 >= 15)


@pytest.mark.parametrize("times_s", [(0, 90, 200, 400), range(-30, 210, 15)])
def test_the_gate_follows_its_rule_at_any_threshold_and_time(times_s):
    grid = Grid.regular((16, 150, 120), (1.2, 0.8, 0.8), centre_mm=(-60, -40, 0))
    exam = make_phantom(grid, times_s=times_s).exam
    found = preprocessing(exam)
    for early_s, percent in [(None, 50), (None, 0), (200, 72.5), (200, 150), (None, 20)]:
        early = exam.timing.early(early_s)
        expected = by_the_rule(exam, found, early, percent)
        assert expected.sum() > 500
        differing = enhancing_voxels(exam, found, early, percent, organs=True) ^ expected
        assert differing.sum() <= expected.sum() / 1000  # Exact ties round either way.


@pytest.mark.parametrize("fat_suppressed", [True, False])
@pytest.mark.parametrize("focus_gain", [1, 1 / 3])
def test_the_gate_keeps_the_demo_focus(fat_suppressed, focus_gain):
    demo = make_phantom(fat_suppressed=fat_suppressed, focus_gain=focus_gain)
    passing = gate(demo.exam)
    # In bright fat, the focus's outer voxels are part fat and rise by less than half.
    assert passing[demo.focus].mean() >= (0.95 if fat_suppressed else 0.5)
    assert passing[demo.cancer].mean() >= 0.95
    assert passing[demo.breast & ~demo.cancer & ~demo.benign].mean() < 0.03


def test_noise_alone_gets_no_colour():
    unenhanced = make_phantom(phantom_grid((8, 224, 320)), times_s=(-2, -1, 0), noise=40).exam
    assert not gate(plain_exam(unenhanced.signal, unenhanced.grid), 10).any()


def test_only_the_organs_lose_their_colour():
    exam = small_phantom().exam
    found = preprocessing(exam)
    without, every = (enhancing_voxels(exam, found, exam.timing.early(), 50, on) for on in (0, 1))
    assert (every & found.anatomy.organs).sum() > 1000
    assert not (without & found.anatomy.organs).any()
    assert (every & ~found.anatomy.organs & ~without).sum() < 0.02 * without.sum()
