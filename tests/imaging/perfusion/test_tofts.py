import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from kinemap.imaging.perfusion.concentration import GradientEcho
from kinemap.imaging.perfusion.tofts import Bolus
from tests.imaging.perfusion.reference import FINE_S, PLASMA_MM, enhancement, tissue_mm

TIMES_S = np.concatenate([np.arange(-12, 100, 4.0), np.arange(100, 420, 20.0)])


@pytest.fixture(scope="module")
def model():
    return Bolus(FINE_S, PLASMA_MM).model(TIMES_S)


@given(st.floats(0.02, 1), st.floats(0.15, 0.9), st.floats(0, 0.1))
def test_clean_curves_give_their_parameters(model, ktrans, ve, vp):
    curve = tissue_mm(TIMES_S, ktrans, ve, vp)
    fit = model.fit(curve[None], extended=True)
    assert (fit.ktrans[0], fit.ve[0]) == pytest.approx((ktrans, ve), rel=0.005)
    assert fit.vp[0] == pytest.approx(vp, abs=1e-3)
    np.testing.assert_allclose(model.curves_mm(fit)[0], curve, atol=0.005 * curve.max())


@pytest.mark.parametrize("extended", [False, True])
@pytest.mark.parametrize("truth", [(0.3, 0.3, 0.0), (0.1, 0.5, 0.03), (0.08, 3.0, 0.0)])
def test_noisy_curves_fit_as_well_as_with_scipy(model, truth, extended):
    curve = tissue_mm(TIMES_S, *truth) + np.random.default_rng(1).normal(0, 0.03, len(TIMES_S))
    count = 2 + extended
    peer = least_squares(
        lambda p: tissue_mm(TIMES_S, *p) - curve, (0.2, 0.4, 0.02)[:count], bounds=(1e-9, 1)
    )
    fit = model.fit(curve[None], extended)
    assert fit.residual[0] <= 2 * peer.cost * 1.01
    assert [fit.ktrans[0], fit.ve[0], fit.vp[0]][:count] == pytest.approx(peer.x, abs=0.005)


@pytest.mark.parametrize("extended", [False, True])
def test_what_is_no_uptake_fails(model, extended):
    uptake = tissue_mm(TIMES_S, 0.2, 0.4)
    noise = np.random.default_rng(0).normal(0, 0.1, len(TIMES_S))
    curves = np.array([uptake, noise, 0 * uptake, -uptake, np.where(TIMES_S == 0, np.nan, uptake)])
    fit = model.fit(curves, extended)
    assert fit.failed.tolist() == [False, True, True, True, True]
    assert np.isnan(model.curves_mm(fit)[1:]).all()


def test_concentration_inverts_the_signal_and_refuses_the_impossible():
    echo, concentration = GradientEcho(4.5, 20, 4.5), np.linspace(-0.1, 8, 30)
    np.testing.assert_allclose(
        echo.concentration_mm(enhancement(concentration), 1400), concentration, atol=1e-9
    )
    np.testing.assert_allclose(
        echo.enhancement_percent(concentration, 1400), enhancement(concentration)
    )
    assert np.isnan(echo.concentration_mm(np.array([2500.0, 1e6]), 1400)).all()
