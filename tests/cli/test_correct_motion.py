"""Motion is corrected unless the user declines, and every output says which it was."""

import json
import subprocess

import nibabel
import numpy as np
import pytest

import kinemap
from kinemap.cli import main
from kinemap.io.nifti_output import write_exam
from tests.cases import small_phantom
from tests.imaging.registration.known_motion import moved_phantom
from tests.samples import program

pytestmark = pytest.mark.parametrize("corrected", [False, True])


@pytest.fixture
def run(tmp_path, capsys, corrected):
    write_exam(path := tmp_path / "exam.nii", moved_phantom().exam)

    def run(command, *words):
        if corrected == (command == "convert"):  # Only `convert` leaves the exam alone unasked.
            words += ("--correct-motion" if corrected else "--no-correct-motion",)
        assert main([command, str(path), *map(str, words)]) == 0
        return capsys.readouterr().out

    return run


def says_corrected(path):
    text = nibabel.load(path).header["descrip"].item()
    return {b"Motion corrected": True, b"Not motion corrected": False}[text]


def test_analyse(run, tmp_path, corrected):
    summary = json.loads(run("analyse", "--out", tmp_path / "out", "--size", "3x3", "--json"))
    assert summary["motion_corrected"] is corrected
    assert {says_corrected(path) for path in (tmp_path / "out").glob("*.nii.gz")} == {corrected}


def test_convert_gives_a_file_that_remembers(run, tmp_path, corrected):
    run("convert", tmp_path / "out.nii")
    exam = kinemap.open_exam(tmp_path / "out.nii")
    assert exam.motion_corrected is says_corrected(tmp_path / "out.nii") is corrected
    assert np.array_equal(exam.signal, moved_phantom().exam.signal) is not corrected


def test_measure(run, corrected):
    at = ",".join(map(str, small_phantom().cancer_mm))
    found = json.loads(run("measure", f"--at={at}", "--json"))
    assert found["motion_corrected"] is corrected
    assert found["volume_cc"] == pytest.approx(5.3, rel=0.2)


def test_the_report(run, tmp_path, corrected):
    run("report", "--out", tmp_path / "report.pdf")
    words = [program("pdftotext"), tmp_path / "report.pdf", "-"]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert ("Motion was corrected" in text) is corrected
    assert ("Motion was not corrected" in text) is not corrected
