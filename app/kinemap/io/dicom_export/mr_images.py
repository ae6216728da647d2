"""Writing an exam as a classic MR study: a series per phase, a file per slice."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.encaps import encapsulate
from pydicom.valuerep import format_number_as_ds

from kinemap.arrays import Array
from kinemap.imaging.exam import Exam
from kinemap.io.dicom.codecs import encode

INJECTION_HOUR = 12


def write_dicom_exam(
    exam: Exam, folder: Path, transfer_syntax: str = uid.ExplicitVRLittleEndian
) -> list[Path]:
    """Write `exam` below `folder`, and give the files by phase, then slice.

    The syntax is plain, RLE, or a lossless JPEG, JPEG-LS or JPEG 2000. Real values are rounded to
    16 bits, with a rescale slope.
    """
    files = []
    for image in dicom_images(exam):
        path = folder / f"series-{image.SeriesNumber:03d}" / f"{image.InstanceNumber:04d}.dcm"
        save_image(image, path, transfer_syntax)
        files.append(path)
    return files


def save_image(image: Dataset, path: Path, transfer_syntax: str) -> None:
    """Write an image whose pixels are plain, little-endian and 16-bit, in any transfer syntax."""
    syntax = uid.UID(transfer_syntax)
    image = Dataset({element.tag: element for element in image})
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = syntax
    frames = np.frombuffer(image.PixelData, "<i2" if image.PixelRepresentation else "<u2")
    if syntax.is_encapsulated:
        frames = frames.reshape(-1, image.Rows, image.Columns)
        image.add_new("PixelData", "OB", encapsulate([encode(frame, syntax) for frame in frames]))
        image["PixelData"].is_undefined_length = True
    elif not syntax.is_little_endian:
        image.add_new("PixelData", "OW", frames.byteswap().tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    dcmwrite(path, image, enforce_file_format=True)


def dicom_images(exam: Exam) -> list[Dataset]:
    """One dataset for each phase and slice, in that order."""
    stored, slope = _as_integers(exam.signal)
    study = _study_attributes(exam, stored) | _timing_attributes(exam)
    if slope != 1:
        study |= {"RescaleSlope": _decimals(slope), "RescaleIntercept": 0, "RescaleType": "US"}
    images = []
    for phase, volume in enumerate(stored):
        series = study | _phase_attributes(exam, phase)
        for index, pixels in enumerate(volume):
            image = Dataset()
            image.update(series)  # type: ignore[arg-type]
            image.SOPInstanceUID = uid.generate_uid()
            image.InstanceNumber = index + 1
            image.ImagePositionPatient = _decimals(*exam.grid.point((index, 0, 0)))
            image.add_new("PixelData", "OW", pixels.tobytes())
            images.append(image)
    return images


def _as_integers(signal: Array) -> tuple[Array, float]:
    if signal.dtype.kind != "f":
        return signal, 1.0
    slope = float(np.abs(signal).max()) / 32000 or 1.0
    return np.rint(signal / slope).astype(np.int16), slope


def _decimals(*values: float) -> list[str]:
    return [format_number_as_ds(round(float(value), 10)) for value in values]


def _injection(exam: Exam) -> datetime:
    return datetime.fromisoformat(exam.identity.date or "2000-01-01").replace(hour=INJECTION_HOUR)


def _duration_s(exam: Exam) -> float:
    return float(np.diff(exam.times_s or ()).min(initial=60.0))


def _study_attributes(exam: Exam, stored: Array) -> dict[str, object]:
    identity, acquisition, grid = exam.identity, exam.acquisition, exam.grid
    _, down, right = (grid.affine[:3, :3] / grid.spacing_mm).T
    unknown = (
        "PatientBirthDate PatientSex ReferringPhysicianName StudyID AccessionNumber Manufacturer "
        "PositionReferenceIndicator PatientPosition ScanOptions EchoTime EchoTrainLength Laterality"
    )
    return dict.fromkeys(unknown.split()) | {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": uid.MRImageStorage,
        "ImageType": ["ORIGINAL", "PRIMARY", "OTHER"],
        "Modality": "MR",
        "PatientName": identity.patient_name,
        "PatientID": identity.patient_id,
        "StudyInstanceUID": identity.study_uid or uid.generate_uid(),
        "StudyDate": f"{_injection(exam):%Y%m%d}",
        "StudyTime": f"{INJECTION_HOUR - 1}0000",
        "SeriesDescription": identity.description[:64],
        "FrameOfReferenceUID": uid.generate_uid(),
        "ScanningSequence": "GR",
        "SequenceVariant": "SP",
        "MRAcquisitionType": "3D",
        "RepetitionTime": acquisition.repetition_time_ms,
        "FlipAngle": acquisition.flip_angle_deg,
        "MagneticFieldStrength": acquisition.field_strength_t,
        "ImageOrientationPatient": _decimals(*right, *down),
        "PixelSpacing": _decimals(*grid.spacing_mm[1:]),
        "SliceThickness": _decimals(grid.spacing_mm[0]),
        "Rows": grid.shape[1],
        "Columns": grid.shape[2],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": int(stored.dtype.kind == "i"),
    }


def _timing_attributes(exam: Exam) -> dict[str, object]:
    if exam.times_s is None:
        return {}
    return {
        "ContrastBolusAgent": "",
        "ContrastBolusStartTime": f"{_injection(exam):%H%M%S}",
        "AcquisitionDuration": _duration_s(exam),
    }


def _phase_attributes(exam: Exam, phase: int) -> dict[str, object]:
    attributes: dict[str, object] = {
        "SeriesInstanceUID": uid.generate_uid(),
        "SeriesNumber": phase + 1,
    }
    if exam.times_s is not None:
        start = _injection(exam) + timedelta(seconds=exam.times_s[phase] - _duration_s(exam) / 2)
        attributes["AcquisitionDate"] = f"{start:%Y%m%d}"
        attributes["AcquisitionTime"] = f"{start:%H%M%S.%f}"
    return attributes
