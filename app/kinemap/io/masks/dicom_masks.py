"""Masks in DICOM, which say whose they are: Segmentations and RT Structure Sets."""

import io
import warnings
from pathlib import Path
from typing import Any

from kinemap.errors import InputError, Message, private
from kinemap.imaging.exam import Identity
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.elements import open_file, read_header, text
from kinemap.io.masks.dicom_seg import segmentation_segments
from kinemap.io.masks.labels import DrawnSegment
from kinemap.io.masks.rt_structure_set import structure_segments


def dicom_segments(path: Path, grid: Grid, identity: Identity) -> list[DrawnSegment]:
    """The segments of a file that belongs to the exam with this grid and identity."""
    import pydicom

    name = private(path.name)
    header = read_header(path)
    modality = text(header.values, "Modality") if header else ""
    if header is None or not (header.damaged or modality in ("SEG", "RTSTRUCT")):
        kinds = "NIfTI, Analyze, NRRD, MetaImage, DICOM SEG or RTSTRUCT"
        raise InputError(Message.of("{} is not a {} file.", name, kinds))
    try:
        if header.damaged:
            raise ValueError("the header is cut off")
        with open_file(path) as file, warnings.catch_warnings(action="ignore"):
            content = io.BytesIO(file.read())
            dataset = pydicom.dcmread(content, stop_before_pixels=True, force=True)
            _check_owner(dataset, identity, name)
            if modality == "RTSTRUCT":
                return list(structure_segments(dataset, grid))
            described = dataset.get("SegmentSequence", [])
            names = {int(s.SegmentNumber): str(s.get("SegmentLabel", "")) for s in described}
        return list(segmentation_segments(header, names))
    except (ValueError, AttributeError, TypeError, EOFError, OSError) as error:
        raise InputError(Message.of("{} is damaged or cut off.", name)) from error


def _check_owner(dataset: Any, identity: Identity, name: Message) -> None:
    theirs, ours = str(dataset.get("PatientID", "")).strip(), identity.patient_id
    if not (theirs and ours):
        theirs = Identity(str(dataset.get("PatientName", ""))).readable_name
        ours = identity.readable_name
    if theirs and ours and theirs.casefold() != ours.casefold():
        raise InputError(Message.of("{} is a mask of another patient.", name))
    structures = dataset.get("StructureSetROISequence", [])
    frames = {str(roi.get("ReferencedFrameOfReferenceUID", "")) for roi in structures}
    frames = {*frames, str(dataset.get("FrameOfReferenceUID", ""))} - {""}
    if frames and identity.frame_of_reference and identity.frame_of_reference not in frames:
        raise InputError(
            Message.of(
                "{} was drawn in another frame of reference, such as at another visit, so its "
                "places do not hold in this exam.",
                name,
            )
        )
