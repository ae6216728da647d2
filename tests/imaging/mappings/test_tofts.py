from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score

from kinemap.errors import InputError
from kinemap.imaging.exam import Acquisition
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.inputs import InputFunction, T1Map
from kinemap.imaging.perfusion.parker import parker_mm
from tests.imaging.mappings.made import GRID, colouring, exam_at
from tests.imaging.perfusion.reference import FINE_S, enhancement, tissue_mm

TIMES_S = tuple(np.arange(-9, 300, 3.0))
ARRIVAL_S = 7.5
SINCE_S = np.array(TIMES_S) - ARRIVAL_S
TRUTH = np.array([(0.1, 0.3, 0.01), (0.25, 0.4, 0.05), (0.6, 0.5, 0.02)])
TISSUE_MM = np.array([tissue_mm(SINCE_S, *each) for each in TRUTH])
CURVES = enhancement(TISSUE_MM).astype(np.float32)


def extended(**settings):
    return colouring("extended-tofts", TIMES_S, CURVES, **settings)


@pytest.mark.parametrize(
    "artery",
    [
        None,
        InputFunction(FINE_S + 40, parker_mm(FINE_S), in_mm=True),
        InputFunction(np.array(TIMES_S), enhancement(parker_mm(SINCE_S), 1600), in_mm=False),
    ],
    ids=["Parker", "file", "voxels"],
)
def test_each_input_function_gives_the_truth_from_signal(artery):
    prepared = extended(input_function=artery)
    values = prepared.values(CURVES, None)
    found = np.column_stack([values["ktrans"], values["ve"], values["vp"]])
    np.testing.assert_allclose(found, TRUTH, rtol=0.02, atol=0.003)
    np.testing.assert_allclose(prepared.fitted(CURVES, None), CURVES, atol=6)


def test_the_arrival_is_found_far_from_the_injection():
    late = np.float32([enhancement(tissue_mm(SINCE_S - 100, *each)) for each in TRUTH])
    ktrans = colouring("extended-tofts", TIMES_S, late).values(late, None)["ktrans"]
    np.testing.assert_allclose(ktrans, TRUTH[:, 0], rtol=0.03)


def test_a_baseline_that_takes_in_the_first_pass_is_mended_by_the_artery():
    exam = exam_at(TIMES_S)
    exam = replace(exam, timing=replace(exam.timing, baseline_frames=9))
    signal = 100 + np.vstack([CURVES, enhancement(parker_mm(SINCE_S), 1600)])
    *curves, artery = 100 * (signal / signal[:, :9].mean(axis=1, keepdims=True) - 1)
    curves, artery = np.float32(curves), InputFunction(np.array(TIMES_S), artery, in_mm=False)
    prepared = colouring("extended-tofts", TIMES_S, curves, exam, input_function=artery)
    np.testing.assert_allclose(prepared.values(curves, None)["ktrans"], TRUTH[:, 0], rtol=0.03)
    np.testing.assert_allclose(prepared.fitted(curves, None), curves, atol=6)


def test_a_fit_that_ends_on_a_bound_is_not_used():
    beyond = np.float32([enhancement(tissue_mm(SINCE_S, 0.1, 3.0))])
    values = extended().values(beyond, None)
    assert np.isnan(values["ktrans"][0]) and values["r_squared"][0] > 0.9


def test_the_goodness_of_fit_is_the_share_of_variance_explained():
    noisy = TISSUE_MM + np.random.default_rng(0).normal(0, 0.03, TISSUE_MM.shape) * (SINCE_S > 0)
    found = extended().values(np.float32(enhancement(noisy)), None)["r_squared"]
    np.testing.assert_allclose(
        found, r2_score(noisy.T, TISSUE_MM.T, multioutput="raw_values"), atol=0.01
    )


def test_a_stated_arrival_is_used():
    assert "arriving at 0:40" in extended(parameters={"arrival_s": 40}).legend.rule


def test_a_t1_map_is_placed_by_its_geometry():
    t1_ms = np.full(GRID.shape, 1400, np.float32)
    t1_ms[0, 0, :2] = 800, 0
    reorientation = GRID.reorientation("sagittal")
    prepared = extended(t1_map=T1Map(reorientation.view(t1_ms), reorientation.grid.affine))
    curves = np.float32([enhancement(TISSUE_MM[1], 800), CURVES[1], CURVES[1]])
    ktrans = prepared.values(curves, np.arange(3))["ktrans"]
    np.testing.assert_allclose(ktrans, [0.25, np.nan, 0.25], rtol=0.02)


def test_a_failed_fit_is_marked_and_has_no_values():
    jagged = np.resize(np.float32([0, 300]), (1, len(TIMES_S)))
    prepared = extended()
    assert tuple(prepared.colours(jagged, None)[0, :3]) == palette.NEUTRAL
    values = prepared.values(jagged, None)
    assert np.isnan(values["ktrans"][0]) and values["fit_failed"][0] == 1
    assert np.isnan(prepared.fitted(jagged, None)).all()


def test_a_missing_flip_angle_is_asked_for():
    exam = replace(exam_at(TIMES_S), acquisition=Acquisition(4.5))
    with pytest.raises(InputError, match="flip angle"):
        extended(exam=exam)
    assert "flip 20°" in extended(exam=exam, parameters={"flip_deg": 20}).legend.rule


@pytest.mark.parametrize(
    ("artery", "cause"),
    [
        (InputFunction(FINE_S / 60, parker_mm(FINE_S), True), "must be in seconds"),
        (InputFunction(FINE_S, 0 * FINE_S, True), "does not enhance"),
        (InputFunction(np.array(TIMES_S), 9e3 * (SINCE_S > 0), False), "higher than"),
    ],
)
def test_an_unusable_input_function_is_refused(artery, cause):
    with pytest.raises(InputError, match=cause):
        extended(input_function=artery)
