import csv
import json

import nibabel as nib
import numpy as np
import pytest

import kinemap
from kinemap.cli import main
from kinemap.imaging.phantom.synthetic_exam import make_phantom
from kinemap.io.nifti_output import write_exam
from tests.cases import small_case, small_phantom


def run(exam, folder, *options):
    write_exam(folder / "exam.nii", exam)
    return main(["find", str(folder / "exam.nii"), "--out", str(folder / "out"), *options])


def test_the_table_has_the_rank_the_kind_and_the_columns_of_measure(tmp_path, capsys):
    phantom = small_phantom()
    assert run(phantom.exam, tmp_path, "--json") == 0
    printed = json.loads(capsys.readouterr().out)
    text = (tmp_path / "out/candidates.csv").read_text("utf-8-sig")
    table = list(csv.DictReader(text.splitlines()))
    clicked = kinemap.measure(small_case(), at=phantom.cancer_mm)
    assert [*table[0], "notes"] == ["rank", "kind", *clicked]
    assert (table[0]["kind"], table[0]["side"]) == ("mass", "right")
    assert printed["findings"][0]["voxels"] == pytest.approx(clicked["voxels"], rel=0.05)
    numbers = np.asarray(nib.load(tmp_path / "out/candidates.nii.gz").dataobj)
    assert np.bincount(numbers.ravel())[1:].tolist() == [int(row["voxels"]) for row in table]


def test_an_exam_with_nothing_says_that_this_excludes_nothing(tmp_path, capsys):
    exam = make_phantom(small_phantom().exam.grid).exam
    exam.signal[1:] = exam.signal[0]
    assert run(exam, tmp_path) == 0
    assert "does not exclude cancer" in capsys.readouterr().out
    assert (tmp_path / "out/candidates.csv").read_text().startswith("rank,kind,voxels")


def test_the_function_takes_a_case():
    found = kinemap.find(small_case())
    right = [row for row in found["findings"] if row["side"] == "right" and row["kind"] != "node"]
    assert found["breasts"]["right"]["findings"] == len(right) > 0
    assert found["breasts"]["right"]["extent_mm"] >= right[0]["diameter_mm"] - 0.01


def test_measure_gives_a_mappings_statistics():
    phantom = small_phantom()
    found = kinemap.measure(small_case(), mask=phantom.cancer, mapping="ser")
    timing = phantom.exam.timing
    before, early, late = (
        phantom.exam.signal[at][:, phantom.cancer].mean(axis=0)
        for at in (slice(1), timing.early(), timing.late())
    )
    assert found["ser_median"] == pytest.approx(np.median((early - before) / (late - before)), 0.1)
    assert found["ser_p10"] < found["ser_median"] < found["ser_p90"]
