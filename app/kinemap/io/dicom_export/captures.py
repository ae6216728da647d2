"""Pictures as secondary captures, and the report as an encapsulated PDF."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import highdicom as hd
from pydicom import Dataset, uid

from kinemap.arrays import Bytes
from kinemap.imaging.exam import ImageReference
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom_export.study import (
    SOURCE_IMAGE,
    SourceStudy,
    new_series,
    referenced_series,
    references,
)

OVERLAY_SERIES, LATTICE_SERIES, REPORT_SERIES = 9003, 9004, 9005


def capture(
    study: SourceStudy,
    series: dict[str, Any],
    number: int,
    pixels: Bytes,
    images: Sequence[ImageReference],
    rule: str,
    slices_of: Grid | None = None,
) -> Dataset:
    """`pixels` are (rows, columns, 3) RGB, made from `images` by `rule`, and name no patient.

    `series` is from `new_series`. `slices_of` is the grid whose slice the picture shows, if any.
    """
    result = hd.sc.SCImage(
        pixels,
        "RGB",
        8,
        "PATIENT",
        study.uid,
        sop_instance_uid=hd.UID(),
        instance_number=number,
        patient_orientation=("L", "P"),
        **series,
    )
    # highdicom insists on an orientation, but a lattice has none. DICOM's word for S is H(ead).
    letters = [slices_of.side_letters(axis)[1] for axis in (2, 1)] if slices_of else []
    result.PatientOrientation = [{"S": "H", "I": "F"}.get(one, one) for one in letters if one]
    # Empty says "unknown": a picture may show one breast or both.
    result.Laterality = ""
    result.ImageType = ["DERIVED", "SECONDARY"]
    result.BurnedInAnnotation = "NO"
    result.DerivationDescription = f"{rule} {study.about}"
    result.SourceImageSequence = references(images, SOURCE_IMAGE)
    result.ReferencedSeriesSequence = referenced_series(images)
    return study.adopt(result)


def encapsulated_pdf(study: SourceStudy, pdf: bytes) -> Dataset:
    result = hd.SOPClass(
        study_instance_uid=study.uid,
        sop_instance_uid=hd.UID(),
        sop_class_uid=uid.EncapsulatedPDFStorage,
        instance_number=1,
        modality="DOC",
        **new_series(REPORT_SERIES, "report"),
    )
    result.ConversionType = "WSD"
    result.AcquisitionDateTime = None
    result.BurnedInAnnotation = "YES"
    result.DocumentTitle = f"Kinemap report. {study.about}"
    result.ConceptNameCodeSequence = []
    result.VerificationFlag = "UNVERIFIED"
    result.SourceInstanceSequence = references(chain(*study.exam.source.images))
    result.MIMETypeOfEncapsulatedDocument = "application/pdf"
    result.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    result.EncapsulatedDocumentLength = len(pdf)
    return study.adopt(result)
