"""An exam written in each format must come back voxel for voxel."""

import shutil
from functools import cache
from pathlib import Path

import nibabel
import nrrd
import numpy as np
from pydicom import uid

from kinemap.api.exams import open_exam
from kinemap.cli.self_test.material import command, in_each_type, require
from kinemap.imaging.exam import Exam
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.nifti_output import write_exam
from kinemap.io.volumes.formats import read_volumes

_SYNTAXES = (
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
)


def dicom(folder: Path) -> None:
    for syntax in _SYNTAXES:
        write_dicom_exam(_exam(), folder / syntax, syntax)
        _require_same(folder / syntax, syntax.name)
    found = command("info", folder / uid.JPEG2000Lossless, "--json")
    require(tuple(found["times_s"]) == _exam().times_s, "the times are kept")


def volumes(folder: Path) -> None:
    for exam in in_each_type(_exam()):
        for suffix in (".nii", ".nii.gz"):
            write_exam(path := folder / f"{exam.signal.dtype}{suffix}", exam)
            _require_same(path, path.name)
    signal = _exam().signal
    nibabel.save(nibabel.AnalyzeImage(signal.T, None), folder / "analyze.hdr")
    require(np.array_equal(read_volumes(folder / "analyze.hdr")[0], signal), "Analyze is read")
    for encoding in ("raw", "gzip", "bzip2"):
        path = folder / f"{encoding}.nrrd"
        nrrd.write(str(path), signal[0], {"encoding": encoding}, index_order="C")
        require(np.array_equal(read_volumes(path)[0], signal[:1]), f"{path.name} is read")


def archives(folder: Path) -> None:
    write_dicom_exam(_exam(), folder / "exam")
    for kind in ("zip", "gztar", "bztar", "xztar"):
        _require_same(Path(shutil.make_archive(str(folder / kind), kind, folder / "exam")), kind)


@cache
def _exam() -> Exam:
    return make_phantom(phantom_grid((6, 28, 40))).exam


def _require_same(path: Path, what: str) -> None:
    exam = open_exam(path)
    require(np.array_equal(exam.signal, _exam().signal), f"{what} keeps the voxels")
    same_place = np.allclose(exam.grid.affine, _exam().grid.affine, atol=0.01)
    require(same_place, f"{what} keeps the geometry")
