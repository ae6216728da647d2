"""Generated cohorts, and ways to run them."""

import csv
import shutil
import sys
from dataclasses import replace

from kinemap.imaging.exam import Identity
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.nifti_output import write_exam

SMALL = (18, 56, 80)
PRIVATE = "Zzyzx"
"""It is in every patient's name, ID and path."""


def make_exam(folder, number, shape=SMALL, kind=None, **options):
    """As DICOM, NIfTI or a zip of DICOM, in turn. The cancer grows with `number`."""
    phantom = make_phantom(
        phantom_grid(shape), seed=number, cancer_scale=1 + number / 100, **options
    )
    exam = replace(phantom.exam, identity=Identity(f"{PRIVATE}^Phantom", f"{PRIVATE}{number}"))
    place = folder / f"{PRIVATE} {number}"
    folder.mkdir(parents=True, exist_ok=True)
    kind = kind or ("dicom", "nifti", "zip")[number % 3]
    if kind == "nifti":
        write_exam(place := place.with_suffix(".nii.gz"), exam)
        return place
    write_dicom_exam(exam, place)
    if kind == "zip":
        shutil.make_archive(place, "zip", place)
        shutil.rmtree(place)
        return place.with_suffix(".zip")
    return place


def command(folder, out, *options):
    return [sys.executable, "-m", "kinemap", "cohort", folder, "--out", out, *options]


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
