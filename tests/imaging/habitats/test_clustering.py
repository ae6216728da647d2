import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from kinemap.imaging.habitats.clustering import find_habitats
from kinemap.imaging.habitats.k_means import cluster
from kinemap.imaging.habitats.naming import curve_names
from kinemap.imaging.timing.phase_times import Timing
from tests.imaging.mappings.made import STANDARD_S, curves_of, random_curves

TIMING = Timing(5, STANDARD_S)
THREE = Timing(3, (-60, 90, 400))


@pytest.mark.parametrize("seed", range(3))
def test_the_clusters_are_as_tight_as_scikit_learns_best(seed):
    random = np.random.default_rng(seed)
    points, weights = random.normal(size=(100, 3)) * (3, 1, 0.5), random.uniform(0.1, 2, 100)
    found, error = cluster(points, weights, 5), 0
    for each in range(5):
        own, heavy = points[found == each], weights[found == each]
        error += heavy @ np.square(own - np.average(own, 0, heavy)).sum(axis=1)
    best = KMeans(5, n_init=20, random_state=0).fit(points, sample_weight=weights)
    assert error <= 1.02 * best.inertia_


def test_names_follow_the_birads_classes():
    signals = (100, 260, 190), (100, 250, 215), (100, 330, 330), (100, 180, 230), (100, 130, 135)
    assert curve_names(curves_of(*signals), THREE) == (
        "fast, strong wash-out",
        "fast, wash-out",
        "very fast, plateau",
        "medium, persistent",
        "slow, plateau",
    )


def test_names_differ_and_claim_no_more_than_the_times_allow():
    twins = curves_of((100, 220, 220), (100, 280, 280))
    assert curve_names(twins, THREE) == ("fast, plateau (120%)", "fast, plateau (180%)")
    falling = curves_of((100, 260, 150))
    assert curve_names(falling, Timing(3, (-60, 90, 150))) == ("fast rise",)
    assert curve_names(falling, Timing(3, None)) == ("strong enhancement",)


def test_kinds_of_curve_become_habitats_with_wash_out_first():
    kinds = curves_of((100, 170, 240), (100, 105, 110), (100, 290, 220), (100, 220, 220))
    noise = np.random.default_rng(0).normal(0, 3, (40, 3)) * (0, 1, 1)
    habitats = find_habitats(np.float32(np.tile(kinds, (10, 1)) + noise), THREE, 4)
    assert habitats.of_tile.tolist() == [2, 3, 0, 1] * 10
    assert habitats.names[::3] == ("fast, strong wash-out", "little enhancement")
    assert habitats.numbers[:3].tolist() == [0, 3, 4]


def test_sub_regions_divide_only_the_tiles_that_a_lesion_uses():
    curves = random_curves(STANDARD_S, 60)
    voxels = np.where(curves[:, 1] > 120, 20, 0)
    habitats = find_habitats(curves, TIMING, 6, voxels)
    assert ((habitats.of_tile == 4) == (voxels == 0)).all()
    assert habitats.names[-1] == "all other curves"


@given(st.integers(1, 40), st.integers(2, 12), st.sampled_from([0, 0.1, 1]), st.integers(0, 99))
def test_every_tile_has_a_habitat_and_every_habitat_a_tile(tiles, count, height, seed):
    habitats = find_habitats(height * random_curves(STANDARD_S, tiles, seed), TIMING, count)
    assert len(habitats) <= count and len(habitats.of_tile) == tiles
    assert np.unique(habitats.of_tile).tolist() == list(range(len(habitats)))
    assert np.isfinite(habitats.curves).all()


def test_two_plateaus_of_one_height_are_told_apart_by_their_tilt():
    names = curve_names(curves_of((100, 220, 205), (100, 220, 235)), THREE)
    assert names == ("fast, falling plateau", "fast, rising plateau")
