"""Segments are kept apart, by one rule for files, arrays and images."""

from dataclasses import replace

import highdicom
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
from pydicom.sr.codedict import codes

from kinemap.errors import InputError
from kinemap.io.masks.reading import (
    SegmentNeeded,
    read_lesion,
    read_lesions,
    read_mask,
    read_segments,
)
from tests.io.body_phantom import BODY, BREASTS, GLAND, GRID, TUMOUR
from tests.io.exam_files import dataset, images, opened, save, save_nifti, save_nrrd

OTHER = np.roll(TUMOUR, 36, axis=2)


def volumes(*layers):
    return replace(BODY, signal=np.array(layers))


def each_form(tmp_path, values):
    path = save_nifti(tmp_path / "m.nii", volumes(values))
    return values, path, nibabel.load(path), SimpleITK.ReadImage(path)


def save_seg(folder, layers, **changes):
    files = save(
        images(
            BODY.phases(0),
            PatientBirthDate="",
            PatientSex="",
            StudyID="",
            StudyTime="",
            AccessionNumber="",
        ),
        folder,
    )
    organ = codes.SCT.Breast
    described = [
        highdicom.seg.SegmentDescription(number, name, organ, organ, "MANUAL")
        for number, name in enumerate(layers, 1)
    ]
    segmentation = highdicom.seg.Segmentation(
        [pydicom.dcmread(file) for file in files],
        np.stack(list(layers.values()), -1),
        "BINARY",
        described,
        *("1.2.3", 9, "1.2.4", 1, "maker", "model", "1", "1"),
    )
    segmentation.update(changes)
    segmentation.save_as(folder / "seg")
    return folder / "seg"


@pytest.mark.parametrize(
    "values",
    [
        np.float32(0.9 * TUMOUR + 0.05 * GLAND),
        np.uint8(255 * TUMOUR),
        np.uint8(~TUMOUR),
        np.int16(np.where(TUMOUR, 1, -1)),
        np.uint8(~TUMOUR + 16 * ~BREASTS + 32 * ~GLAND),
    ],
    ids=["probabilities", "255", "inverse", "background of -1", "flags of exclusion"],
)
def test_one_rule_for_files_arrays_and_images(tmp_path, values):
    for source in each_form(tmp_path, values):
        assert np.array_equal(read_lesion(source, GRID).mask, TUMOUR)


def test_probabilities_as_bytes():
    values = np.random.default_rng(0).integers(128, size=GRID.shape) * GLAND + 128 * TUMOUR
    values[tuple(np.argwhere(TUMOUR)[0])] = 255
    assert np.array_equal(read_lesion(values.astype(np.uint8), GRID).mask, TUMOUR)


def test_two_lesions_stay_two(tmp_path):
    for source in each_form(tmp_path, np.uint8(TUMOUR + 2 * OTHER)):
        first, second = read_lesions(source, GRID)
        assert np.array_equal([first.mask, second.mask], [TUMOUR, OTHER])
        assert np.array_equal(read_lesion(source, GRID, "2").mask, OTHER)
        assert np.array_equal(read_mask(source, GRID), TUMOUR | OTHER)
        with pytest.raises(SegmentNeeded, match=r"has 2 segments: 1 .* cc.; 2"):
            read_lesion(source, GRID)


def test_a_breast_is_never_the_lesion(tmp_path):
    names = {"Segment0_Name": "Breast", "Segment1_Name": "Tumör"}
    layered = save_nrrd(tmp_path / "m.seg.nrrd", volumes(*np.uint8([BREASTS, TUMOUR])), None)
    fields = "".join(f"{key}:={name}\n" for key, name in names.items()).encode()
    layered.write_bytes(layered.read_bytes().replace(b"\n\n", b"\n" + fields + b"\n", 1))
    for path in (layered, save_seg(tmp_path / "s", {"Breast": BREASTS, "Tumör": TUMOUR})):
        (lesion,) = read_lesions(path, GRID)
        assert (lesion.number, lesion.name) == (2, "Tumör")
        assert np.array_equal(read_lesion(path, GRID, "breast").mask, BREASTS)
        with pytest.raises(SegmentNeeded, match="“Breast”") as caught:
            read_lesion(path, GRID)
        assert "--segment" in caught.value.for_command
        assert "Breast" not in caught.value.anonymous
    with pytest.raises(SegmentNeeded, match="whole breast"):
        read_lesion(np.ones(GRID.shape, bool), GRID)


def test_an_image_is_no_mask():
    with pytest.raises(InputError, match="grey values"):
        read_segments(BODY.signal[1], GRID)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"PatientID": "P2"}, "another patient"), ({"FrameOfReferenceUID": "1.9"}, "another frame")],
)
def test_a_segmentation_must_be_of_this_exam(tmp_path, changes, cause):
    save(images(BODY, None), tmp_path / "exam")
    exam = opened(tmp_path / "exam")
    assert np.array_equal(read_mask(save_seg(tmp_path / "a", {"a": TUMOUR}), exam), TUMOUR)
    with pytest.raises(InputError, match=cause):
        read_mask(save_seg(tmp_path / "b", {"a": TUMOUR}, **changes), exam)


def test_a_mask_without_its_header_is_matched_by_the_array_of_the_exams_file(tmp_path):
    exam = opened(save_nifti(tmp_path / "a.nii", BODY.flipped(0, 2)))
    bare = SimpleITK.GetImageFromArray(np.uint8(TUMOUR[::-1, :, ::-1]))
    assert np.array_equal(read_mask(bare, exam), TUMOUR)
    for image, on in ((SimpleITK.GetImageFromArray(np.uint8(TUMOUR[1:])), exam), (bare, GRID)):
        with pytest.raises(InputError, match="does not say where it lies"):
            read_mask(image, on)


@pytest.mark.parametrize("across", [0, 2])
def test_an_rt_structure_set_with_a_hole(tmp_path, across):
    def square(place, low, high):
        corners = [(low, low), (low, high), (high, high), (high, low)]
        points = GRID.to_mm([np.insert(corner, across, place) for corner in corners])
        return dataset(ContourGeometricType="CLOSED_PLANAR", ContourData=points.ravel().tolist())

    outlines = [square(place, *ends) for place in (3, 4, 5) for ends in ((1.5, 8.5), (3.5, 5.5))]
    structures = dataset(
        SOPClassUID="1.2.840.10008.5.1.4.1.1.481.3",
        SOPInstanceUID="1.2.3",
        Modality="RTSTRUCT",
        StructureSetROISequence=[dataset(ROINumber=4, ROIName="Ring")],
        ROIContourSequence=[dataset(ReferencedROINumber=4, ContourSequence=outlines)],
    )
    structures.save_as(tmp_path / "rt", implicit_vr=True)
    expected = np.zeros(GRID.shape, bool)
    turned = np.moveaxis(expected, across, 0)
    turned[3:6, 2:9, 2:9], turned[3:6, 4:6, 4:6] = True, False
    segment = read_lesion(tmp_path / "rt", GRID)
    assert (segment.number, segment.name) == (4, "Ring")
    assert np.array_equal(segment.mask, expected)
