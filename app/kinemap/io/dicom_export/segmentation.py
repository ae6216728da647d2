"""Lesions as one binary Segmentation, on the rows and columns of the source images."""

from collections.abc import Sequence
from itertools import product

import highdicom as hd
import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.valuerep import format_number_as_ds

from kinemap import __version__
from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam, ImageReference
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.io.dicom_export.study import (
    SOURCE_IMAGE,
    SourceStudy,
    long_string,
    new_series,
    referenced_series,
    references,
)

SERIES_NUMBER = 9001
_COLOURS = ((255, 220, 0), (0, 220, 255), (255, 110, 255), (255, 150, 60), (150, 255, 150))


def segmentation(study: SourceStudy, lesions: Sequence[Lesion]) -> hd.seg.Segmentation:
    """Segment n is the nth lesion. Each needs at least one voxel."""
    if not study.header.get("FrameOfReferenceUID") or not study.exam.grid.oriented:
        raise InputError(
            "The images have no frame of reference, so a Segmentation cannot be placed on them."
        )
    exam, grid = study.exam, _source_grid(study)
    places = [
        np.rint(grid.to_index(exam.grid.to_mm(lesion.indices()))).astype(np.intp)
        for lesion in lesions
    ]
    slices = np.unique(np.concatenate([place[:, 0] for place in places]))
    images = outlined_images(exam)
    # To highdicom each slice is a classic image, even where the source is frames of one file.
    stand_ins = {z: _classic_slice(study, grid, z, images[z]) for z in slices.tolist()}
    result = hd.seg.Segmentation(
        source_images=list(stand_ins.values()),
        pixel_array=_pixels(places, slices, grid),
        segmentation_type="BINARY",
        segment_descriptions=[_segment(n, lesion) for n, lesion in enumerate(lesions, 1)],
        sop_instance_uid=hd.UID(),
        instance_number=1,
        device_serial_number="1",
        content_label="LESIONS",
        content_description=study.brief,
        **new_series(SERIES_NUMBER, "lesions"),
    )
    real = {stand_in.SOPInstanceUID: images[z] for z, stand_in in stand_ins.items()}
    for frame in result.PerFrameFunctionalGroupsSequence:
        (derivation,) = frame.DerivationImageSequence
        image = real[derivation.SourceImageSequence[0].ReferencedSOPInstanceUID]
        derivation.SourceImageSequence = references([image], SOURCE_IMAGE)
        derivation.SourceImageSequence[0].SpatialLocationsPreserved = "YES"
    result.SourceImageSequence = references(real.values(), SOURCE_IMAGE)
    result.ReferencedSeriesSequence = referenced_series(real.values())
    return study.adopt(result)


def outlined_images(exam: Exam) -> tuple[ImageReference, ...]:
    """By z, the images on which outlines are shown: the early phase.

    Motion correction moves every phase to the first, so then only that one fits the outlines.
    """
    fits_early = len(exam.signal) > 1 and not exam.motion_corrected
    return exam.source.images[exam.timing.early().stop - 1 if fits_early else 0]


def _source_grid(study: SourceStudy) -> Grid:
    """The exam's voxels, with rows and columns running as they do in the source images."""
    grid = study.exam.grid
    stated = next(e.value for e in study.header.iterall() if e.keyword == "ImageOrientationPatient")
    right, down = np.array(stated, float).reshape(2, 3)
    steps = grid.affine[:3, :3].T
    row, column = (1, 2) if abs(steps[1] @ down) > abs(steps[1] @ right) else (2, 1)
    affine = grid.affine.copy()
    affine[:3, 1] = steps[row] * np.sign(steps[row] @ down)
    affine[:3, 2] = steps[column] * np.sign(steps[column] @ right)
    corners = grid.to_mm(list(product([0], (0, grid.shape[1] - 1), (0, grid.shape[2] - 1))))
    affine[:3, 3] = corners[(corners @ (right + down)).argmin()]
    return Grid((grid.shape[0], grid.shape[row], grid.shape[column]), affine)


def _classic_slice(study: SourceStudy, grid: Grid, z: int, image: ImageReference) -> Dataset:
    dataset = study.stand_in(image._replace(class_uid=uid.MRImageStorage, instance_uid=hd.UID()))
    _, down, right = (grid.affine[:3, :3] / grid.spacing_mm).T
    apart_mm = abs(np.cross(right, down) @ grid.affine[:3, 0])
    dataset.FrameOfReferenceUID = study.header.FrameOfReferenceUID
    dataset.Rows, dataset.Columns = grid.shape[1:]
    geometry = {
        "ImagePositionPatient": grid.point((z, 0, 0)),
        "ImageOrientationPatient": (*right, *down),
        "PixelSpacing": grid.spacing_mm[1:],
        "SliceThickness": (apart_mm,),
        "SpacingBetweenSlices": (apart_mm,),
    }
    for keyword, values in geometry.items():
        setattr(dataset, keyword, [format_number_as_ds(round(float(v), 9)) for v in values])
    return dataset


def _pixels(places: Sequence[Array], slices: Array, grid: Grid) -> Array:
    """A label map of the slices in use or, if lesions overlap, a mask for each on the last axis."""
    voxels = [(np.searchsorted(slices, place[:, 0]), place[:, 1], place[:, 2]) for place in places]
    labels = np.zeros((len(slices), *grid.shape[1:]), np.min_scalar_type(len(places)))
    for number, voxel in enumerate(voxels, 1):
        labels[voxel] = number
    if np.count_nonzero(labels) == sum(map(len, places)):
        return labels
    masks = np.zeros((*labels.shape, len(places)), bool)
    for index, voxel in enumerate(voxels):
        masks[*voxel, index] = True
    return masks


def _segment(number: int, lesion: Lesion) -> hd.seg.SegmentDescription:
    name = long_string(lesion.name) or f"Lesion {number}"
    return hd.seg.SegmentDescription(
        number,
        name,
        codes.SCT.MorphologicallyAbnormalStructure,
        codes.SCT.Lesion,
        "SEMIAUTOMATIC",
        hd.AlgorithmIdentificationSequence(
            "Kinemap", codes.cid7162.NeighborhoodAnalysis, __version__
        ),
        tracking_uid=hd.UID(),
        tracking_id=name,
        display_color=hd.color.CIELabColor.from_rgb(*_COLOURS[(number - 1) % len(_COLOURS)]),
    )
