import subprocess
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from pydicom import uid

from kinemap.imaging.exam import Acquisition, Exam, Identity
from kinemap.imaging.timing.phase_times import Timing
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from tests.io.exam_files import assert_exam, opened, phantom
from tests.samples import program

TRUTH = phantom("sagittal", 12)
TIMES_S = (-100.0, 70.0, 160.0, 400.0)
EXAM = Exam(
    TRUTH.signal,
    TRUTH.grid,
    Timing(4, TIMES_S),
    Identity("Zoë^<b>", "7", "2024-02-29", "dynamic", "1.2.3"),
    Acquisition(4.5, 10, 1.5),
)


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ExplicitVRLittleEndian,
        uid.RLELossless,
        uid.JPEGLosslessSV1,
        uid.JPEGLSLossless,
        uid.JPEG2000Lossless,
    ],
)
def test_what_is_written_opens_as_the_same_exam_here_and_elsewhere(tmp_path, syntax):
    files = write_dicom_exam(EXAM, tmp_path, syntax)
    exam = opened(tmp_path)
    assert_exam(exam, TRUTH, TIMES_S)
    assert replace(exam.identity, frame_of_reference="") == EXAM.identity  # The writer makes one.
    assert exam.acquisition == EXAM.acquisition
    subprocess.run([program("gdcmconv"), "--raw", files[7], tmp_path / "raw"], check=True)
    assert np.array_equal(pydicom.dcmread(tmp_path / "raw").pixel_array, TRUTH.signal[1, 2])


def test_real_values_and_no_times(tmp_path):
    truth = replace(TRUTH, signal=TRUTH.signal / np.float32(7))
    write_dicom_exam(Exam(truth.signal, truth.grid, Timing(4, None)), tmp_path)
    assert_exam(opened(tmp_path), truth, None, tolerance=0.01)


def test_the_images_are_valid(tmp_path):
    file = write_dicom_exam(EXAM, tmp_path)[0]
    report = subprocess.run([program("dciodvfy"), file], capture_output=True, text=True).stderr
    assert "MRImage" in report
    assert "Error" not in report
