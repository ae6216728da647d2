import pytest
from pydicom import dcmread

from tests.workflow.test_dicom_export import errors, phantom_case, written

pytestmark = pytest.mark.usefixtures("qapp")


def test_every_export_of_lossy_images_says_so(tmp_path):
    lossy = {
        "LossyImageCompression": "01",
        "LossyImageCompressionRatio": 20,
        "LossyImageCompressionMethod": "ISO_15444_1",
    }
    case = phantom_case(tmp_path / "exam", **lossy)
    assert any("with loss (20:1)" in caution for caution in case.exam.cautions)
    paths = {dcmread(path).Modality: path for path in written(case, tmp_path)}
    for modality in ("SEG", "OT"):
        assert {key: dcmread(paths[modality]).get(key) for key in lossy} == lossy
        assert not [line for line in errors(paths[modality]) if "Lossy" in line]
    for modality in ("SR", "DOC"):
        assert b"compressed with loss" in paths[modality].read_bytes()
