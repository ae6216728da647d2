from itertools import combinations

import numpy as np
import pytest
from sklearn.decomposition import PCA, KernelPCA

from kinemap.imaging.mappings import components, palette
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.disagreement import disagreement
from kinemap.imaging.mappings.fitting import gamma_for
from tests.imaging.mappings.made import STANDARD_S, colouring, curves_of, random_curves

THREE_S = (-60, 90, 450)
RED, GREEN, BLUE = range(3)


@pytest.mark.parametrize("name", ["3tp", "kinetics"])
def test_hue_follows_the_signal_change_and_a_threshold_is_a_plateau(name):
    curves = curves_of(*((100, 200, late) for late in (179, 180, 185, 220, 221)))
    prepared = colouring(name, THREE_S)
    hues = prepared.colours(curves, None)[:, :3].argmax(axis=1)
    assert hues.tolist() == [RED, GREEN, GREEN, GREEN, BLUE]
    assert "1:30 min to 7:30 min" in prepared.legend.rule
    narrow = colouring(name, THREE_S, parameters={"plateau_percent": 5})
    assert narrow.colours(curves, None)[2, :3].argmax() == RED
    assert "±5%" in narrow.legend.rule


@pytest.mark.parametrize("name", ["3tp", "kinetics"])
def test_a_faster_rise_is_brighter(name):
    curves = curves_of((100, 140, 140), (100, 180, 180), (100, 240, 240))
    assert np.all(np.diff(colouring(name, THREE_S, gated=False).colours(curves, None)[:, 1]) > 0)


def test_initial_classes_meet_at_50_and_100_percent():
    curves = curves_of(*((300, early, early) for early in (449, 450, 600, 601)))
    found = colouring("kinetics", THREE_S).values(curves, None)["initial_class"]
    assert found.tolist() == [1, 2, 2, 3]


def test_moving_the_late_point_changes_the_class():
    curve = curves_of((100, 300, 295, 280, 250))
    assert colouring("3tp").colours(curve, None)[0, :3].argmax() == RED
    assert colouring("3tp", late_s=330).colours(curve, None)[0, :3].argmax() == GREEN


@pytest.mark.parametrize("name", ["3tp", "kinetics"])
@pytest.mark.parametrize("times_s", [(-60, 90), (-60, 90, 180)])
def test_a_short_series_shows_no_delayed_class(name, times_s):
    prepared = colouring(name, times_s)
    colours = prepared.colours(random_curves(times_s), None).astype(int)
    red, green, blue, _ = colours[colours[:, 3] > 0].T
    assert np.all((np.abs(red - green) < 0.2 * red) & (blue < 0.3 * red))
    assert "No delayed phase" in prepared.legend.note
    assert not {"wash-out", "persistent"} & {key.label for key in prepared.legend.keys}


def test_ser_bands():
    lates = (250, 200, 180, 170, 150, 100, 90)
    curves = curves_of(*((100, 200, late) for late in lates))
    prepared = colouring("ser", THREE_S)
    swatches = [key.colours[0] for key in prepared.legend.keys]
    bands = [swatches.index(tuple(colour[:3])) for colour in prepared.colours(curves, None)]
    assert bands == [0, 1, 2, 3, 4, 4, 4]
    ratios = [2 / 3, 1, 1.25, 1 / 0.7, 2, np.nan, -10]
    np.testing.assert_allclose(prepared.values(curves, None)["ser"], ratios, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "expected"), [("peak", 200), ("ttp", 210), ("slope", 100), ("auc", 1122.5)]
)
def test_scalars_do_not_count_the_wait_before_the_injection(name, expected):
    curve = curves_of((100, 250, 300, 270, 220))
    assert colouring(name).values(curve, None)[name][0] == pytest.approx(expected)


def test_components_agree_with_scikit_learn():
    curves = random_curves(STANDARD_S, components.LANDMARKS)[:, 1:]
    others = random_curves(STANDARD_S, seed=1)[:, 1:]
    kernel = KernelPCA(3, kernel="rbf", gamma=gamma_for(curves) / 2)
    for fit, peer in (components.linear_scores, PCA(3)), (components.kernel_scores, kernel):
        expected = peer.fit(curves.astype(float)).transform(others.astype(float)).T
        np.testing.assert_allclose(np.abs(fit(curves)(others)), np.abs(expected), atol=2e-3)


@pytest.mark.parametrize("name", ["pca", "kpca"])
def test_components_keep_their_signs_from_sample_to_sample(name):
    curves = random_curves(STANDARD_S)
    found = [
        colouring(name, sample=random_curves(STANDARD_S, 2000, seed)).values(curves, None)
        for seed in range(4)
    ]
    for one, other in combinations(found, 2):
        assert all(np.corrcoef(one[key], other[key])[0, 1] > 0.7 for key in one)


def test_three_phases_have_two_components():
    prepared = colouring("pca", THREE_S)
    assert len(prepared.legend.keys) == 2
    assert "only 2 components" in prepared.legend.note


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
PROTANOPIA = [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]
DEUTERANOPIA = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]


@pytest.mark.parametrize("vision", [PROTANOPIA, DEUTERANOPIA])
def test_only_the_safe_palette_keeps_the_classes_apart_without_red_or_green(vision):
    def least_gap(settings):
        shades = np.array([palette.shades(ramp, 9) for ramp in palette.delayed_ramps(settings)])
        seen = 255 * np.clip((shades / 255) ** 2.2 @ np.transpose(vision), 0, 1) ** (1 / 2.2)
        return min(np.linalg.norm(a[:, None] - b, axis=2).min() for a, b in combinations(seen, 2))

    assert least_gap(ColourSettings()) < 45 < 70 < least_gap(ColourSettings(colour_blind=True))


def test_disagreement_marks_tiles_that_read_differently():
    # The second is a plateau by its signal and a wash-out by its enhancement.
    curves = curves_of((100, 300, 200), (100, 155, 141), (100, 200, 300), (100, 120, 100))
    first = colouring("3tp", THREE_S)
    assert disagreement(first, colouring("ser", THREE_S), curves).tiles.tolist() == [0, 1, 0, 0]
    assert not disagreement(first, colouring("kinetics", THREE_S), curves).tiles.any()


def test_disagreement_with_an_unranked_mapping_marks_look_alikes():
    lates = (268, 272, 180, 182, 420, 424)
    curves = curves_of(*((100, 300, late) for late in lates))
    ranked, unranked = colouring("3tp", THREE_S), colouring("pca", THREE_S, curves)
    for pair in (ranked, unranked), (unranked, ranked):
        assert disagreement(*pair, curves).tiles.tolist() == [1, 1, 0, 0, 0, 0]
    assert not disagreement(unranked, unranked, curves).tiles.any()
