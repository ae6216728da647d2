"""What leaves Kinemap: documents, DICOM, the call to a PACS, and a cohort's results."""

import ssl
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
from pynetdicom import AE
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from kinemap.api import cohorts
from kinemap.api.maps import analyse
from kinemap.cli.self_test.material import cases, command, exam_file, require
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.csv_output import write_csv
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.masks.reading import read_mask
from kinemap.io.nifti_output import write_exam, write_volume
from kinemap.io.pacs.search import echo
from kinemap.io.pacs.server import Server
from kinemap.progress import finish
from kinemap.workflow.dicom_export import dicom_objects, write_objects
from kinemap.workflow.report import report_pdf

_LOOPBACK = "127.0.0.1"


def report(folder: Path) -> None:
    command("report", exam_file(folder), "--out", folder / "report.pdf")
    of_candidates = (folder / "report.pdf").read_bytes()
    for pdf in (of_candidates, *(finish(report_pdf(case)) for case in cases())):
        require(pdf.startswith(b"%PDF") and b"/FontFile" in pdf, "the report is a PDF with text")


def dicom_export(folder: Path) -> None:
    made = make_phantom(phantom_grid((18, 56, 80)))
    write_dicom_exam(made.exam, folder / "exam")
    case = replace(analyse(folder / "exam"), lesions=(Lesion.from_mask("Cancer", made.cancer),))
    written = finish(write_objects(finish(dicom_objects(case)), folder))
    files = {pydicom.dcmread(path).Modality: path for path in written.iterdir()}
    require({"SEG", "SR", "DOC"} < files.keys(), "outlines, measurements, report and pictures go")
    outline = read_mask(files["SEG"], case.exam.grid)
    require(np.array_equal(outline, made.cancer), "the outline is read back as it was")


def pacs_echo(_: Path) -> None:
    archive = AE("PACS")
    archive.add_supported_context(Verification)
    listening = archive.start_server((_LOOPBACK, 0), block=False)
    try:
        require(listening, "the stand-in for a PACS listens")
        server = Server(_LOOPBACK, listening.server_address[1] if listening else 0)
        finish(echo(server))
    finally:
        archive.shutdown()
    require(server.tls_context().verify_mode == ssl.CERT_REQUIRED, "TLS is at hand")


def cohort(folder: Path) -> None:
    exams = folder / "exams"
    (exams / "first").mkdir(parents=True)
    exam_file(exams / "first")
    write_dicom_exam(make_phantom(phantom_grid((18, 56, 80))).exam, exams / "second")
    words = "cohort", exams, "--out", folder / "out", "--workers", 2, "--train-scale", "--json"
    require(command(*words)["ok"] == 2, "both exams are analysed")
    require(command(*words)["resumed"] == 2, "a second run has nothing left to do")


def study(folder: Path) -> None:
    """In this process, so that the kernels which it needs are recorded."""
    made = make_phantom(phantom_grid((18, 56, 80)))
    write_exam(folder / "exam.nii", made.exam)
    labels = (made.benign + 2 * made.cancer).astype(np.uint8)
    write_volume(folder / "mask.nii", labels, made.exam.grid)
    rows = [[number, "exam.nii", "mask.nii", 1 + number % 2, number % 2] for number in range(4)]
    write_csv(folder / "study.csv", ["id", "exam", "mask", "segment", "cancer"], rows)
    done = cohorts.cohort(folder / "study.csv", out=folder / "out", compare="cancer", mapping="ser")
    require(not done.failed and len(done.comparison) > 20, "the groups' features are compared")
