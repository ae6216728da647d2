import io
import subprocess
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from kinemap.io.dicom import codecs
from tests.io.exam_files import (
    TRUTH,
    add_private,
    assert_exam,
    enhanced,
    images,
    opened,
    phantom,
    refusal,
    save,
)
from tests.samples import program, sample

TOOLS = {
    "JPEG lossless": ("dcmcjpeg", "+e1"),
    "JPEG lossless, predictor 6, in fragments": ("dcmcjpeg", "+el", "+sv", "6", "+fs", "1", "-ot"),
    "JPEG-LS": ("dcmcjpls",),
    "JPEG 2000": ("gdcmconv", "--j2k"),
    "JPEG lossless by GDCM": ("gdcmconv", "--jpeg"),
    "RLE": ("dcmcrle",),
    "big-endian": ("dcmconv", "+tb"),
    "implicit, with undefined lengths": ("dcmconv", "+ti", "-e"),
    "deflated": ("dcmconv", "+td"),
    "no preamble": ("dcmconv", "+ti", "-F"),
}


def convert(tool, files, folder):
    folder.mkdir()
    for file in files:
        subprocess.run([program(tool[0]), *tool[1:], file, folder / file.name], check=True)
    return folder


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
@pytest.mark.parametrize("signed", [False, True])
def test_an_enhanced_file_from_an_independent_encoder(tmp_path, tool, signed):
    truth = phantom(shape=(5, 47, 61))
    truth = replace(truth, signal=truth.signal.astype(np.int16) - 200) if signed else truth
    plain = save([enhanced(images(truth))], tmp_path)
    assert_exam(opened(convert(tool, plain, tmp_path / "packed")), truth)


@pytest.mark.parametrize("name", ["JPEG lossless", "JPEG-LS", "JPEG 2000", "RLE", "big-endian"])
def test_a_real_exam_from_an_independent_encoder(tmp_path, name):
    files = sorted(sample("ucsf-br-06").glob("*orig/*"))
    files = [file for at, file in enumerate(files) if at % 60 in (30, 31)]
    exam = opened(convert(TOOLS[name], files, tmp_path / "packed"))
    stored = np.array([pydicom.dcmread(file).pixel_array for file in files])
    assert np.array_equal(exam.signal, stored.reshape(3, 2, 256, 256)[:, ::-1])


@pytest.mark.parametrize(
    "slope", [lambda t, z: 1 + t, lambda t, z: 0.5 + z / 4], ids=["phase", "slice"]
)
@pytest.mark.parametrize("multi_frame", [False, True])
def test_rescale(tmp_path, slope, multi_frame):
    own = images(RescaleSlope=slope, RescaleIntercept=lambda t, z: -3 * t)
    save([enhanced(own)] if multi_frame else own, tmp_path)
    t, z = np.ogrid[:4, :5, :1, :1][:2]
    assert_exam(opened(tmp_path), replace(TRUTH, signal=TRUTH.signal * slope(t, z) - 3 * t))


@pytest.mark.parametrize("form", ["classic", "enhanced", "creator removed"])
def test_philips_series_are_made_comparable(tmp_path, form):
    scales = np.array([8, 2, 4, 1])
    stored = replace(TRUTH, signal=((TRUTH.signal - 10) * scales[:, None, None, None]).astype("u2"))
    own = images(
        stored,
        series=(1, 2, 3, 4),
        RescaleSlope=lambda t, z: 1.5 + t,
        RescaleIntercept=lambda t, z: 10 * (1.5 + t) * scales[t],
    )
    for at, image in enumerate(own):
        add_private(image, 0x2005, "Philips MR Imaging DD 001", 0x0E, "FL", float(scales[at // 5]))
    if form == "enhanced":
        own = [enhanced(own[first : first + 5]) for first in range(0, 20, 5)]
    if form == "creator removed":
        for image in own:
            del image[0x20050010]
    save(own, tmp_path, uid.ImplicitVRLittleEndian)
    assert_exam(opened(tmp_path), tolerance=1e-4)


@pytest.mark.parametrize("signed", [False, True])
def test_unused_high_bits_are_ignored(tmp_path, signed):
    truth = replace(TRUTH, signal=TRUTH.signal.astype(np.int16) - 200 * signed)
    stored = replace(truth, signal=truth.signal & 0x0FFF | 0x5000)
    save(images(stored, BitsStored=12, HighBit=11, PixelRepresentation=int(signed)), tmp_path)
    assert_exam(opened(tmp_path), truth)


@pytest.mark.parametrize(("dtype", "factor"), [("u1", 0.25), ("u4", 1000)])
def test_other_depths(tmp_path, dtype, factor):
    truth = replace(TRUTH, signal=(TRUTH.signal * float(factor)).astype(dtype))
    bits = 8 * truth.signal.itemsize
    save(images(truth, BitsAllocated=bits, BitsStored=bits, HighBit=bits - 1), tmp_path)
    assert_exam(opened(tmp_path), truth)


def test_a_stream_cut_off_inside_a_whole_file_is_noticed(tmp_path):
    path = save(images(), tmp_path, codecs.JPEG[-1])[7]
    image = pydicom.dcmread(path)
    image.PixelData = encapsulate([codecs.encode(TRUTH.signal[1, 2], codecs.JPEG[-1])[:-20]])
    image.save_as(path)
    assert "Phase 2 of 4 cannot be read: the file of slice 3" in str(refusal(tmp_path))


def test_an_unknown_transfer_syntax_is_named(tmp_path):
    for path in save(images(), tmp_path, codecs.JPEG_2000[0]):
        path.write_bytes(path.read_bytes().replace(b"1.2.4.90", b"1.2.4.94"))
    assert "1.2.840.10008.1.2.4.94" in str(refusal(tmp_path))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_the_first_header_is_kept(tmp_path, syntax):
    save(images(TRUTH.flipped(0)), tmp_path, syntax)
    source = opened(tmp_path).source
    header = pydicom.dcmread(io.BytesIO(source.header), stop_before_pixels=True)
    assert source.images[0][0] == (
        uid.MRImageStorage,
        header.SOPInstanceUID,
        header.SeriesInstanceUID,
        None,
    )
