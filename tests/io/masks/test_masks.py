from dataclasses import replace

import highdicom
import nibabel
import numpy as np
import pydicom
import pytest
from pydicom.sr.codedict import codes
from scipy import ndimage

from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.phase_times import Timing
from kinemap.io.dicom_export.mr_images import write_dicom_exam
from kinemap.io.masks.reading import read_mask
from kinemap.io.nifti_output import write_volume
from tests.io.exam_files import Volumes, cut, opened, phantom, save_nifti, save_nrrd
from tests.samples import data_file, sample

TRUTH = phantom("sagittal", 10, shape=(5, 7, 9))
MASK = np.zeros(TRUTH.grid.shape, bool)
MASK[1, 1:3, 2:7] = MASK[3, 4, 3] = True
DRAWN = Volumes(MASK[None].astype(np.uint8) * 3, TRUTH.affine)


def cropped():
    affine = TRUTH.affine.copy()
    affine[:3, 3] = TRUTH.grid.to_mm((1, 1, 2))
    return Volumes(DRAWN.signal[:, 1:4, 1:5, 2:7], affine)


def finer():
    to_coarse = np.diag([1, 1 / 3, 1 / 3, 1])
    to_coarse[1:3, 3] = -1 / 3
    return Volumes(DRAWN.signal.repeat(3, 2).repeat(3, 3), TRUTH.affine @ to_coarse)


@pytest.mark.parametrize("drawn", [DRAWN, DRAWN.flipped(0, 2), DRAWN.swapped(), cropped(), finer()])
@pytest.mark.parametrize(("name", "saver"), [("m.nii.gz", save_nifti), ("m.seg.nrrd", save_nrrd)])
def test_a_mask_is_placed_by_its_geometry(tmp_path, drawn, name, saver):
    assert np.array_equal(read_mask(saver(tmp_path / name, drawn), TRUTH.grid), MASK)


def test_an_oblique_mask_agrees_with_scipy(tmp_path):
    other = phantom("axial", 30, shape=(6, 12, 8))
    other = other.moved(*TRUTH.grid.to_mm((2, 3, 4)) - other.grid.to_mm((3, 5, 4)) + 0.1)
    drawn = replace(other, signal=(other.signal[:1] % 2).astype(np.uint8))
    to_own = np.linalg.inv(other.affine) @ TRUTH.affine
    expected = ndimage.affine_transform(
        drawn.signal[0], to_own, 0, MASK.shape, order=0, mode="grid-constant"
    )
    assert np.array_equal(read_mask(save_nifti(tmp_path / "m.nii", drawn), TRUTH.grid), expected)


def test_probabilities_count_from_one_half_and_a_region_joins_the_layers(tmp_path):
    layers = np.full((2, *MASK.shape), 0.3, np.float32)
    layers[0, 1][MASK[1]], layers[1, 3][MASK[3]] = 0.9, 0.6
    path = save_nrrd(tmp_path / "m.nrrd", Volumes(layers, TRUTH.affine), starts_s=None)
    assert np.array_equal(read_mask(path, TRUTH.grid), MASK)


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_a_dicom_segmentation_without_its_empty_slices(tmp_path, kind):
    stored = TRUTH.flipped(1)
    files = write_dicom_exam(Exam(stored.signal, stored.grid, Timing(4, None)), tmp_path)
    organ = codes.SCT.Breast
    segment = highdicom.seg.SegmentDescription(1, "lesion", organ, organ, "MANUAL")
    segmentation = highdicom.seg.Segmentation(
        [pydicom.dcmread(file) for file in files[:5]],
        MASK[:, ::-1].astype(np.uint8),
        kind,
        [segment],
        *("1.2.3", 9, "1.2.4", 1, "maker", "model", "1", "1"),
    )
    segmentation.save_as(tmp_path / "seg")
    assert np.array_equal(read_mask(tmp_path / "seg", TRUTH.grid), MASK)
    cut(tmp_path / "seg", -8)
    with pytest.raises(InputError, match="cut off"):
        read_mask(tmp_path / "seg", TRUTH.grid)


def test_a_published_segmentation_holds_its_lesion():
    grid = opened(sample("ispy1-1002")).grid
    lesion = read_mask(data_file("lesions/ispy1-1002.nii.gz"), grid)
    segmented = read_mask(next(sample("ispy1-1002").glob("32100*/*")), grid)
    assert segmented[lesion].all()
    assert segmented.sum() < 1.5 * lesion.sum()


def test_without_geometry_masks_go_voxel_for_voxel(tmp_path):
    exam = opened(sample("madym") / "dynamic")
    tumour = sample("madym") / "roi" / "tumour.hdr"
    mask = read_mask(tumour, exam.grid)
    write_volume(tmp_path / "m.nii", mask, exam.grid)
    stored = np.asarray(nibabel.load(tumour).dataobj)[..., 0] > 0
    assert np.array_equal(nibabel.load(tmp_path / "m.nii").get_fdata(), stored)
    assert np.array_equal(read_mask(tmp_path / "m.nii", exam.grid), mask)
    with pytest.raises(InputError, match="does not say where it lies"):
        read_mask(tumour, Grid.regular(mask.shape, exam.grid.spacing_mm))


def test_masks_of_no_use(tmp_path):
    (tmp_path / "text").write_text("hello")
    cut(save_nifti(tmp_path / "cut.nii", DRAWN), -5)
    for path, cause in {
        save_nifti(tmp_path / "far.nii", DRAWN.moved(200, 0, 0)): "another exam",
        save_nifti(tmp_path / "empty.nii", replace(DRAWN, signal=DRAWN.signal * 0)): "is empty",
        tmp_path / "cut.nii": "cut off",
        tmp_path / "text": "is not a NIfTI",
        tmp_path / "absent.nii": "no mask file",
    }.items():
        with pytest.raises(InputError, match=cause):
            read_mask(path, TRUTH.grid)
