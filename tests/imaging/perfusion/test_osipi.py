import numpy as np
import pytest

from kinemap.imaging.perfusion.concentration import GradientEcho
from kinemap.imaging.perfusion.parker import parker_mm
from kinemap.imaging.perfusion.tofts import Bolus
from tests.imaging.perfusion.osipi import cases


@pytest.mark.parametrize(("name", "count"), [("tofts", 25), ("extended_tofts", 15)])
def test_fits_are_within_the_tolerances(name, count):
    rows = cases(f"DCEmodels/data/dce_DRO_data_{name}.csv")
    assert len(rows) == count
    for row in rows:
        model = Bolus(row["ta"], row["ca"]).model(row["t"])
        fit = model.fit(row["C"][None], extended="vp" in row)
        assert not fit.failed[0], row["label"]
        assert abs(fit.ktrans[0] - row["Ktrans"]) <= 0.005 + 0.1 * row["Ktrans"], row["label"]
        assert abs(fit.ve[0] - row["ve"]) <= 0.05, row["label"]
        assert abs(fit.vp[0] - row.get("vp", 0)) <= 0.025, row["label"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_concentration(dtype):
    rows = cases("SI_to_Conc/data/SI2Conc_data.csv")
    assert len(rows) == 5
    for row in rows:
        # The reference leaves the first frame out of the baseline.
        baseline = row["s"][1 : int(row["numbaselinepts"])].mean()
        echo = GradientEcho(1000 * float(row["TR"]), float(row["FA"]), float(row["r1"]))
        enhancement = (100 * (row["s"] / baseline - 1)).astype(dtype)
        found = echo.concentration_mm(enhancement, 1000 * float(row["T1base"]))
        np.testing.assert_allclose(found, row["conc"], rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["ParkerAIF_ref", "ParkerAIF_ref_with_delay"])
def test_parker(name):
    rows = cases(f"PopulationAIF_DCE/data/{name}.csv")
    minutes, delay_s, blood_mm = np.array([[r["time"], r["delay"], r["Cb"]] for r in rows]).T
    found = parker_mm(np.round(60 * minutes - delay_s, 9))
    np.testing.assert_allclose(found, blood_mm, rtol=0.01, atol=1e-4)
