import csv
import json
from dataclasses import replace

import nibabel
import numpy as np
import pytest
from PySide6.QtGui import QImage

import kinemap
from kinemap.cli import main
from kinemap.imaging.exam import Identity
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.nifti_output import write_volume
from tests.cases import small_case, small_phantom


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("SECRET")
    write_dicom_exam(replace(small_phantom().exam, identity=Identity("SECRET", "SECRET")), folder)
    return folder


def analyse(capsys, out, *words):
    code = main(["analyse", *map(str, words), "--out", str(out), "--json"])
    output = capsys.readouterr()
    return (json.loads(output.out) if code == 0 else code), output.err


def volume(path):
    return np.asarray(nibabel.load(path).dataobj).T


@pytest.mark.parametrize("words", [("--size", "4x6"), ("--model", "gcs", "--cells", "24")])
def test_the_files_agree_with_each_other_and_with_plain_numpy(folder, tmp_path, capsys, words):
    summary, _ = analyse(capsys, tmp_path, folder, *words)
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    with (tmp_path / "prototypes.csv").open() as file:
        header, *rows = csv.reader(file)
    phases = [f"phase_{t}" for t in range(6)]
    assert header == ["prototype", "x", "y", "voxels", "colour", *phases, "habitat"]
    labels = volume(tmp_path / "labels.nii.gz")
    assert [int(row[3]) for row in rows] == np.bincount(labels.ravel(), minlength=25)[1:].tolist()

    cancer = small_phantom().cancer
    signal = small_phantom().exam.signal[:, cancer].T.astype(float)
    curves = 100 * (signal / signal[:, :1] - 1)
    weights = np.array([row[5:-1] for row in rows], float)
    denoised = small_case().curves(np.flatnonzero(cancer))
    nearest = np.linalg.norm(denoised[:, None] - weights, axis=2).argmin(axis=1)
    assert np.array_equal(labels[cancer], nearest + 1)
    assert volume(tmp_path / "pe.nii.gz")[cancer] == pytest.approx(curves[:, 1], abs=1e-3)
    assert volume(tmp_path / "region.nii.gz")[cancer].all()
    assert volume(tmp_path / "enhancing.nii.gz")[cancer].mean() > 0.9
    habitats, of_label = volume(tmp_path / "habitats.nii.gz"), [0, *(int(row[-1]) for row in rows)]
    assert np.array_equal(
        habitats, np.take(of_label, labels) * volume(tmp_path / "enhancing.nii.gz")
    )
    with (tmp_path / "habitats.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["habitat", "name", "volume_cc", "colour", *phases]
    volumes_cc = (
        np.bincount(habitats.ravel(), minlength=7)[1:] * small_case().exam.grid.voxel_mm3 / 1000
    )
    assert [float(row[2]) for row in rows] == pytest.approx(volumes_cc, rel=1e-4)
    assert "wash-out" in rows[np.bincount(habitats[cancer]).argmax() - 1][1]
    assert all(QImage(tmp_path / name).width() > 900 for name in ("lattice.png", "overlay.png"))
    assert not any(b"SECRET" in path.read_bytes() for path in tmp_path.iterdir())


def test_the_api_and_the_command_give_the_same_map(folder, tmp_path, capsys):
    analyse(capsys, tmp_path, folder, "--seed", "3", "--region", "tissue", "--sampling", "uniform")
    case = kinemap.analyse(kinemap.open_exam(folder), seed=3, region="tissue", sampling="uniform")
    assert np.array_equal(volume(tmp_path / "labels.nii.gz"), case.labels)


def test_a_region_and_a_magnified_area_come_from_files(folder, tmp_path, capsys):
    phantom, mask = small_phantom(), tmp_path / "mask.nii.gz"
    write_volume(mask, phantom.benign, phantom.exam.grid)
    tiles = []
    for words in ((), ("--magnify", mask), ("--region", mask)):
        analyse(capsys, tmp_path, folder, *words)
        tiles.append(len(np.unique(volume(tmp_path / "labels.nii.gz")[phantom.benign])))
    assert tiles[0] < min(tiles[1:])
    assert np.array_equal(volume(tmp_path / "region.nii.gz"), phantom.benign)


def test_without_times_there_is_a_lattice_but_no_kinetic_colour(tmp_path, capsys):
    exam, path = small_phantom().exam, tmp_path / "exam.nii"
    write_volume(path, exam.signal, exam.grid)
    summary, error = analyse(capsys, tmp_path / "out", path)
    assert (summary["times_s"], summary["mapping"]) == (None, "peak")
    assert "--times" in error
    code, error = analyse(capsys, tmp_path / "out", path, "--mapping", "3tp")
    assert code == 2
    assert "--times" in error


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--size", "0x4"), "at least 1 row"),
        (("--size", "200x200"), "10,000"),
        (("--model", "som", "--cells", "9"), "--cells"),
        (("--region", "absent.nii"), "absent.nii"),
        (("--seed", "-1"), "seed"),
    ],
)
def test_bad_options_get_one_message(folder, tmp_path, capsys, words, cause):
    code, error = analyse(capsys, tmp_path, folder, *words)
    assert code == 2
    assert cause in error
    assert error.count("\n") == 1


def test_the_window_is_not_opened_for_a_missing_path(capsys):
    assert main(["analize"]) == 2
    assert "analize does not exist" in capsys.readouterr().err


def test_an_unknown_option_value_gets_one_line(folder, tmp_path, capsys):
    with pytest.raises(SystemExit) as ended:
        analyse(capsys, tmp_path, folder, "--size", "large")
    assert ended.value.code == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "'large' is not a size" in line


def test_running_out_of_memory_gets_a_message(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("kinemap.api.maps.analysis_steps", lambda *_: bytearray(2**62))
    code, error = analyse(capsys, tmp_path, folder)
    assert code == 2
    assert "not enough memory" in error


def test_an_earlier_runs_value_maps_do_not_stay_behind(folder, tmp_path, capsys):
    (tmp_path / "mine.nii.gz").touch()
    analyse(capsys, tmp_path, folder, "--mapping", "ser")
    analyse(capsys, tmp_path, folder, "--mapping", "peak")
    names = {path.name.removesuffix(".nii.gz") for path in tmp_path.glob("*.nii.gz")}
    assert names == {"labels", "region", "anatomy", "enhancing", "habitats", "peak", "mine"}


def test_results_never_replace_an_input(folder, tmp_path, capsys):
    phantom, mask = small_phantom(), tmp_path / "labels.nii.gz"
    write_volume(mask, phantom.benign, phantom.exam.grid)
    before = mask.read_bytes()
    assert "would replace" in analyse(capsys, tmp_path, folder, "--magnify", mask)[1]
    with pytest.raises(kinemap.InputError, match="would replace"):
        kinemap.analyse(folder, region=mask, out=tmp_path)
    assert "Cannot make the folder" in analyse(capsys, mask, folder)[1]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_the_api_takes_numpy_numbers_and_names_a_wrong_size(tmp_path):
    exam = small_phantom().exam
    kinemap.analyse(exam, size=np.array([2, 3]), seed=np.int64(4), out=tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text())["size"] == [2, 3]
    with pytest.raises(kinemap.InputError, match="two whole numbers"):
        kinemap.analyse(exam, size=4)
