from dataclasses import replace

import numpy as np
import pytest

from kinemap.imaging.case.likeness import more_like
from kinemap.imaging.case.tile_statistics import habitat_shares
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom
from kinemap.io.formats.scale_file import read_scale, write_scale
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam, prepare_case
from kinemap.workflow.follow_up.visits import follow_up
from kinemap.workflow.scales import apply_scale, scale_of
from tests.cases import small_case, small_phantom
from tests.imaging.case.habitat_quality import kept_share, with_noise_again


def test_shares_count_a_masks_voxels_by_habitat():
    case, cancer = small_case(), small_phantom().cancer
    counts = np.bincount(case.habitats.of_tile[case.labels[cancer] - 1], minlength=6)
    assert habitat_shares(case, cancer) == pytest.approx(counts / cancer.sum())
    assert not habitat_shares(case, np.zeros_like(cancer)).any()


def test_a_saved_scale_has_the_same_habitats_in_every_exam(tmp_path):
    first = replace(small_case(), training=small_case().training.with_habitats(5))
    write_scale(tmp_path / "site.kscale", scale_of(first))
    other = make_phantom(first.exam.grid, times_s=(-60, 95, 200, 400), seed=4)
    case = finish(
        apply_scale(finish(prepare_case(other.exam)), read_scale(tmp_path / "site.kscale"))
    )
    assert case.habitats.names == first.habitats.names and len(case.habitats) == 5
    assert np.array_equal(case.habitats.of_tile, first.habitats.of_tile)
    assert case.habitats.curves.shape == (5, 4)
    shares = habitat_shares(case, other.cancer), habitat_shares(first, small_phantom().cancer)
    assert np.minimum(*shares).sum() > 0.8


def test_a_lesion_keeps_its_habitats_when_noise_is_added():
    case = small_case()
    assert kept_share(case, with_noise_again(case), small_phantom().cancer) > 0.8


def test_a_piece_of_the_cancer_is_more_like_it_than_the_benign_mass_is():
    phantom = small_phantom()
    left = np.arange(phantom.cancer.shape[2]) < np.median(np.nonzero(phantom.cancer)[2])
    masks = {
        "source": phantom.cancer & left,
        "mass": phantom.benign,
        "piece": phantom.cancer & ~left,
    }
    source, mass, piece = (Lesion.from_mask(*named) for named in masks.items())
    found = more_like(small_case(), source, [source, mass, piece, replace(piece, name="again")])
    assert [each.area.name for each in found.areas] == ["piece", "mass"]
    assert min(found.halves, found.areas[0].likeness) > 0.7 > 0.3 > found.areas[1].likeness


def test_a_shared_map_has_tiles_for_the_curves_of_a_cancer_that_has_gone():
    prior = small_phantom()
    current = finish(analyse_exam(make_phantom(prior.exam.grid, cancer_scale=0.01, seed=1).exam))
    errors = []
    for shared in False, True:
        result = finish(follow_up(current, prior.exam, shared_map=shared))
        case, voxels = result.prior, np.flatnonzero(prior.cancer)
        errors.append(
            np.abs(case.map.weights[case.labels.take(voxels) - 1] - case.curves(voxels)).mean()
        )
    assert errors[1] < 0.7 * errors[0]
    again = finish(follow_up(result.current, prior.exam, earlier=result, shared_map=True))
    assert again.current.training is result.current.training
