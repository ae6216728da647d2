"""Ktrans as a user gets it: from files, through the command."""

import json

import nibabel as nib
import nrrd
import numpy as np
import pytest

from kinemap.cli import main
from tests.imaging.perfusion import qiba
from tests.samples import sample


def analysed(folder, *words):
    assert main(["analyse", *map(str, words), "--out", str(folder / "out")]) == 0
    return lambda name: nib.load(folder / "out" / f"{name}.nii.gz").get_fdata().T


@pytest.mark.parametrize(
    ("phantom", "artery"),
    [
        ({}, True),
        ({"noise": 0.02, "step_s": 3, "delay_s": 6}, True),
        ({"noise": 0.01, "arrival_s": 130}, False),
    ],
    ids=["mask", "noisy and delayed", "Parker and late"],
)
def test_ktrans_of_a_phantom_with_a_clock_is_within_ten_percent(phantom, artery, tmp_path):
    made, affine = qiba.reference_object(**phantom), np.diag([-1.5, -1.5, 5, 1])
    image = nib.Nifti1Image(made.signal.T, affine)
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4] = made.times_s[1]
    nib.save(image, tmp_path / "exam.nii")
    nib.save(nib.Nifti1Image(made.artery.T.astype(np.uint8), affine), tmp_path / "artery.nii")
    facts = {"tr_ms": qiba.TR_MS, "flip_deg": qiba.FLIP_DEG, "haematocrit": qiba.HAEMATOCRIT}
    options = [
        "--mapping=tofts",
        f"--t1={qiba.T1_MS}",
        *(f"--set={k}={v}" for k, v in facts.items()),
    ]
    options += [f"--input-function={tmp_path / 'artery.nii'}"] * artery
    volume = analysed(tmp_path, tmp_path / "exam.nii", *options)

    def by_patch(values):
        return np.median(values[0, 10:60].reshape(5, 10, 5, 10)[:, 2:8, :, 2:8], axis=(1, 3))

    errors = by_patch(volume("ktrans")) / by_patch(made.ktrans) - 1
    assert np.abs(errors).max() < 0.1
    assert by_patch(volume("r_squared")).min() > 0.8


def test_the_prostate_exam_is_fitted_with_its_own_artery(tmp_path):
    folder = next(sample("pkmodeling").rglob("QINProstate001"))
    exam, artery, gland = (
        folder / "Input" / f"QINProstate001-phantom{end}.nrrd" for end in ("", "-AIF", "-ROI")
    )
    volume = analysed(tmp_path, exam, "--mapping=tofts", f"--input-function={artery}")
    ktrans = volume("ktrans")[nrrd.read(str(gland), index_order="C")[0] > 0]
    assert np.isfinite(ktrans).mean() > 0.7
    assert "r_squared" in json.loads((tmp_path / "out/summary.json").read_text())["value_maps"]
