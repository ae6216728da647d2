import gzip
import json
from dataclasses import replace

import nibabel
import numpy as np
import pytest

from kinemap.cli import main
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from tests.io.exam_files import TIMES_S, TRUTH, assert_exam, cut, images, opened, save, save_each
from tests.samples import sample


@pytest.fixture
def run(capsys):
    def run(*words, code=0):
        assert main(list(map(str, words))) == code
        out, err = capsys.readouterr()
        assert not (out if code else err)
        return err if code else out

    return run


def test_info(tmp_path, run):
    save(images(), tmp_path)
    info = json.loads(run("info", tmp_path, "--json"))
    assert info["shape"] == [4, 5, 8, 10]
    assert info["spacing_mm"] == pytest.approx([2.5, 0.8, 1.1])
    assert info["times_s"] == list(TIMES_S)
    assert info["time_source"].startswith("acquisition time")
    assert info["notes"] == []
    assert "Phantom" not in run("info", tmp_path)


def test_times_may_be_unknown_or_given(tmp_path, run):
    paths = save_each(tmp_path, "{}.nii")
    assert json.loads(run("info", *paths, "--json"))["times_s"] is None
    given = run("info", *paths, "--times", "-30,60,120,240.5", "--json")
    assert json.loads(given)["times_s"] == [-30, 60, 120, 240.5]


def test_a_list_and_the_ways_to_pick_from_it(tmp_path, run):
    save(images() + images(TRUTH.phases(0, 1, 2), PatientID="P2", StudyDate="20230101"), tmp_path)
    listing = run("info", tmp_path, code=2).splitlines()
    assert "--series" in listing[0]
    assert listing[2].startswith("  --choice 2:  “Phantom One P2 2023-01-01”")
    assert json.loads(run("info", tmp_path, "--choice", 2, "--json"))["shape"][0] == 3
    assert run("info", tmp_path, "--choice", 3, code=2).splitlines() == listing


def test_a_cut_off_file_and_the_way_on(tmp_path, run):
    cut(save(images(), tmp_path)[-1], -9)
    (message,) = run("info", tmp_path, code=2).splitlines()
    assert message.endswith("--skip-phases 4.")
    for times in ("0,60,90", "0,60,90,120"):
        info = run("info", tmp_path, "--skip-phases", 4, "--times", times, "--json")
        assert json.loads(info)["times_s"] == [0, 60, 90]


@pytest.mark.parametrize("starts_s", [(0, 200, 290, 380), None])
def test_what_convert_writes_is_the_same_exam_without_the_patient(tmp_path, run, starts_s):
    save(images(TRUTH.flipped(0), starts_s, RescaleSlope=0.5, RescaleIntercept=1), tmp_path / "in")
    out = tmp_path / "out.nii.gz"
    for _ in range(2):
        run("convert", tmp_path / "in", out)
    truth = replace(TRUTH, signal=TRUTH.signal / 2 + 1)
    before, after = opened(tmp_path / "in"), opened(out)
    assert_exam(after, truth, starts_s and TIMES_S)
    assert (after.timing, after.acquisition) == (before.timing, before.acquisition)
    assert np.array_equal(nibabel.load(out).get_fdata().T, truth.signal)
    sidecar = (tmp_path / "out.json").read_bytes()
    assert json.loads(sidecar)["motion_corrected"] is False
    written = gzip.decompress(out.read_bytes())[:352] + sidecar
    assert not any(word in written for word in (b"Phantom", b"P1", b"2024", b"1.2.3", b"t1 dyn"))


def test_an_exam_without_orientation_converts_to_itself(tmp_path, run):
    run("convert", sample("madym"), tmp_path / "out.nii")
    before, after = opened(sample("madym")), opened(tmp_path / "out.nii")
    assert np.array_equal(after.signal, before.signal)
    assert after.grid.matches(before.grid)
    assert (after.timing, after.grid.oriented) == (before.timing, False)


def test_convert_with_motion_correction(tmp_path, run):
    exam = make_phantom(phantom_grid((12, 40, 56)), times_s=(-45, 90, 300)).exam
    exam.signal[2] = np.roll(exam.signal[2], 1, axis=2)
    write_dicom_exam(exam, tmp_path)
    run("convert", tmp_path, tmp_path / "out.nii", "--correct-motion")
    assert json.loads((tmp_path / "out.json").read_text())["motion_corrected"] is True
    assert opened(tmp_path / "out.nii").motion_corrected


def test_convert_writes_over_no_input(tmp_path, run):
    paths = save_each(tmp_path, "dyn_{}.nii")
    assert "no earlier conversion" in run("convert", *paths, code=2)
    assert "the exam itself" in run("convert", *paths, paths[0], code=2)
    assert "must end in" in run("convert", tmp_path, tmp_path / "out.png", code=2)
    assert "Cannot write" in run("convert", tmp_path, tmp_path / "absent" / "out.nii", code=2)
    assert_exam(opened(tmp_path), times_s=None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"times_s": [0, 1]}, "but 2 times"), ({"version": 2}, "newer"), ({"times_s": 5}, "damaged")],
)
def test_a_sidecar_that_does_not_fit(tmp_path, run, change, cause):
    save(images(), tmp_path / "in")
    run("convert", tmp_path / "in", tmp_path / "out.nii")
    sidecar = tmp_path / "out.json"
    sidecar.write_text(json.dumps(json.loads(sidecar.read_text()) | change))
    assert cause in run("info", tmp_path / "out.nii", code=2)


def test_an_earlier_conversion_is_safe_while_it_is_the_input(tmp_path, run):
    save(images(), tmp_path / "in")
    (folder := tmp_path / "converted").mkdir()
    for _ in range(2):
        run("convert", tmp_path / "in", first := folder / "exam.nii.gz")
    shorter = ("--skip-phases", "4")
    assert "the exam itself" in run("convert", folder, first, *shorter, code=2)
    assert "share its exam.json" in run("convert", first, folder / "exam.nii", *shorter, code=2)
    assert_exam(opened(first))
