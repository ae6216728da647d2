from dataclasses import replace

import pytest

import kinemap
from kinemap.cli import main
from kinemap.imaging.exam import Identity
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.workspace import Workspace, write_workspace
from tests.cases import small_phantom
from tests.workflow.test_report import pages


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("SECRET")
    who = Identity("SECRET^SECRET", "SECRET", "2031-05-17", "SECRET")
    write_dicom_exam(replace(small_phantom().exam, identity=who), folder)
    return folder


def report(*words):
    return main(["report", *map(str, words)])


def test_an_anonymous_report_of_the_candidates(folder, tmp_path):
    assert report(folder, "--out", tmp_path / "report.pdf", "--anonymous") == 0
    text = " ".join(pages(tmp_path / "report.pdf"))
    assert "Not reviewed" in text and "SECRET" not in text and "2031" not in text


def test_a_workspaces_lesions_are_reported(capsys, folder, tmp_path):
    case = kinemap.analyse(kinemap.open_exam(folder), size=(4, 5))
    case = replace(case, lesions=(Lesion.from_mask("Index mass", small_phantom().cancer),))
    write_workspace(tmp_path / "work.kinemap", Workspace(saved_case(case, tmp_path)))
    words = folder, "--workspace", tmp_path / "work.kinemap", "--out", tmp_path / "report.pdf"
    assert report(*words) == 0
    _, second, last = pages(tmp_path / "report.pdf")
    assert "SOM of 20 tiles" in last and "Index mass" in second and "SECRET" in second
    assert report(*words, "--correct-motion") == 2
    assert "workspace sets" in capsys.readouterr().err


def test_a_name_that_is_no_pdf_is_refused(capsys, folder, tmp_path):
    assert report(folder, "--out", tmp_path / "image.dcm") == 2
    assert ".pdf" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_prior_is_compared_only_if_it_is_the_same_patients(capsys, folder, tmp_path):
    before = make_phantom(small_phantom().exam.grid, cancer_scale=1.6, seed=1)
    write_dicom_exam(
        replace(before.exam, identity=Identity("B", "7", "2031-01-07")), tmp_path / "b"
    )
    case = kinemap.analyse(tmp_path / "b")
    case = replace(case, lesions=(Lesion.from_mask("SECRET", before.cancer),))
    write_workspace(tmp_path / "b.kinemap", Workspace(saved_case(case, tmp_path)))
    words = folder, "--prior", tmp_path / "b.kinemap", "--out", tmp_path / "report.pdf"
    assert report(*words) == 2 and "--same-patient" in capsys.readouterr().err
    assert report(*words, "--same-patient", "--anonymous") == 0
    first, *others = pages(tmp_path / "report.pdf")
    text = " ".join([first, *others])
    assert "different patients" in first and "partial response" in first
    assert "Prior lesion 1: change" in text and "day 130" in text
    assert "SECRET" not in text and "2031" not in text
