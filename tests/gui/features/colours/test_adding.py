import json

import numpy as np
import pytest

from kinemap.cli import main
from kinemap.imaging.mappings import MAPPINGS
from kinemap.imaging.mappings.base import Colouring, Key, Legend, Mapping, needs_times
from kinemap.io.nifti_output import write_exam
from tests.cases import small_phantom
from tests.gui.driver import has_colour, pixels


def prepare(given):
    def colours(curves, voxels):
        return np.tile(np.uint8([255, 0, 255, 255]), (len(curves), 1))

    legend = Legend("Last phase", (Key("any", ((255, 0, 255),)),), "Enhancement at the end")
    return Colouring("last", legend, colours, lambda curves, voxels: {"last": curves[:, -1]})


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(MAPPINGS, "last", Mapping("last", "Last phase", prepare, needs_times))


def test_a_new_mapping_needs_one_registration(registered, driver, tmp_path):
    driver.trigger("Last phase")
    assert has_colour(pixels(driver.lattice), "#ff00ff").any()
    write_exam(exam := tmp_path / "exam.nii", small_phantom().exam)
    assert main(["analyse", str(exam), "--mapping", "last", "--out", str(tmp_path / "out")]) == 0
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["value_maps"] == ["last"]
