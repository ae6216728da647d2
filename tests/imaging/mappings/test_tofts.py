from dataclasses import replace

import numpy as np
import pytest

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
        (InputFunction(np.array(TIMES_S), np.full(len(TIMES_S), 9e3), False), "higher than"),
    ],
)
def test_an_unusable_input_function_is_refused(artery, cause):
    with pytest.raises(InputError, match=cause):
        extended(input_function=artery)
