import numpy as np
import pytest

from kinemap.errors import InputError
from kinemap.imaging.case.sampling import SAMPLE_SIZE, draw_sample
from tests.imaging.preprocessed import preprocessing, surveyed_phantom, with_signal


def share_from(sample, mask):
    """The share of a sample's curves that are those of voxels in a mask."""
    phantom, found = surveyed_phantom()
    known = {curve.tobytes() for curve in found.curves(phantom.exam, np.flatnonzero(mask))}
    return np.mean([curve.tobytes() in known for curve in sample])


def test_a_uniform_sample_gives_each_voxel_the_same_chance():
    phantom, found = surveyed_phantom()
    region = phantom.cancer | phantom.benign
    sample = draw_sample(phantom.exam, found, region, balanced=False)
    _, counts = np.unique(sample, axis=0, return_counts=True)
    _, twins = np.unique(
        found.curves(phantom.exam, np.flatnonzero(region)), axis=0, return_counts=True
    )
    counts = counts[twins == 1]
    assert counts.var() == pytest.approx(counts.mean(), rel=0.25)
    assert share_from(sample, region) == 1


def test_a_balanced_sample_favours_both_lesions_and_stays_in_the_region():
    phantom, found = surveyed_phantom()
    sample = draw_sample(phantom.exam, found, found.breast)
    assert sample.shape == (SAMPLE_SIZE, 6)
    assert share_from(sample, found.breast) == 1
    for lesion in (phantom.cancer, phantom.benign):
        assert share_from(sample, lesion) > 30 * lesion.sum() / found.breast.sum()
    assert (sample.max(axis=1) < 30).mean() > 0.1


def test_the_sample_depends_on_the_seed_and_not_on_the_cores(monkeypatch):
    phantom, found = surveyed_phantom()
    first, other = (draw_sample(phantom.exam, found, found.breast, seed=seed) for seed in (3, 4))
    monkeypatch.setenv("KINEMAP_THREADS", "1")
    assert np.array_equal(first, draw_sample(phantom.exam, found, found.breast, seed=3))
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("strength", [0, 0.3, 1])
def test_magnifying_draws_its_share_from_the_mask_even_outside_the_region(strength):
    phantom, found = surveyed_phantom()
    region = found.breast & ~phantom.benign
    sample = draw_sample(phantom.exam, found, region, magnify=phantom.benign, strength=strength)
    assert share_from(sample, phantom.benign) == pytest.approx(
        strength, abs=0.01
    )  # Some curves are twins.


def test_magnifying_air_is_refused():
    phantom, found = surveyed_phantom()
    with pytest.raises(InputError, match="no tissue"):
        draw_sample(phantom.exam, found, found.breast, magnify=~found.tissue)


def test_an_exam_without_enhancement_is_sampled_evenly():
    exam = surveyed_phantom()[0].exam
    exam = with_signal(exam, exam.signal[[0] * 6])
    found = preprocessing(exam)
    assert np.array_equal(draw_sample(exam, found, found.tissue), np.zeros((SAMPLE_SIZE, 6)))
