"""What every exported object takes from the source study, and how it refers to its images."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any, TypeVar

import highdicom as hd
from pydicom import Dataset, dcmread, uid
from pydicom.sr.coding import Code

from kinemap import __version__
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam, ImageReference

Object = TypeVar("Object", bound=hd.SOPClass)

RESEARCH_ONLY = "For research use only. Not for diagnosis."
SOURCE_IMAGE = Code("121322", "DCM", "Source image for image processing operation")
_CODE_STRING = re.compile(r"[A-Z0-9_ ]{1,16}")
_MAY_BE_EMPTY = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
)


class SourceStudy:
    """The study that an exam was read from.

    Every result states `about`, or `brief` where the text must fit in an LO.
    """

    def __init__(self, exam: Exam) -> None:
        if obstacle := export_obstacle(exam):
            raise InputError(obstacle)
        self.exam = exam
        done = f"{'Motion' if exam.motion_corrected else 'Not motion'} corrected"
        self.brief = (
            f"{done}, rescaled. Research use only." if exam.gains else f"{done}. {RESEARCH_ONLY}"
        )
        self.about = f"{exam.lossy.note} {self.brief}" if exam.lossy else self.brief
        self.header = dcmread(BytesIO(exam.source.header), stop_before_pixels=True, force=True)
        self.header.remove_private_tags()
        self.header.decode()
        # The class tells highdicom which modules to copy; those we want are the same for all.
        self.header.SOPClassUID = uid.MRImageStorage
        self.uid = str(self.header.get("StudyInstanceUID", ""))
        if not self.uid:
            raise InputError("The images have no study UID, so results cannot join their study.")

    def stand_in(self, image: ImageReference) -> Dataset:
        """A source image as highdicom needs it.

        It holds none of the patient's details: highdicom refuses values that scanners and
        anonymisers do write, such as a sex of "U". `adopt` copies them as they are.
        """
        dataset = Dataset()
        for keyword in _MAY_BE_EMPTY:
            setattr(dataset, keyword, None)
        dataset.SpecificCharacterSet = "ISO_IR 192"
        dataset.Modality = "MR"
        dataset.StudyInstanceUID = self.uid
        dataset.SeriesInstanceUID = image.series_uid
        dataset.SOPClassUID = image.class_uid
        dataset.SOPInstanceUID = image.instance_uid
        return dataset

    def adopt(self, result: Object) -> Object:
        """Give an object the patient and the study of the source.

        An image that derives from lossy ones must say so (PS3.3 C.7.6.1.1.5 and C.8.20.2.2).
        """
        result.copy_patient_and_study_information(self.header)
        if (lossy := self.exam.lossy) and "PixelData" in result:
            result.LossyImageCompression = "01"
            if lossy.ratio:
                result.LossyImageCompressionRatio = f"{lossy.ratio:g}"
            if _CODE_STRING.fullmatch(lossy.method):
                result.LossyImageCompressionMethod = lossy.method
        return result


def export_obstacle(exam: Exam) -> str | None:
    if exam.source.images and exam.source.header:
        return None
    return (
        "DICOM results must belong to a DICOM study, and this exam was not read from one. "
        "Export NIfTI files or a PDF report instead."
    )


def new_series(number: int, subject: str) -> dict[str, Any]:
    """The arguments that every highdicom object of a new series takes."""
    return {
        "series_instance_uid": hd.UID(),
        "series_number": number,
        "series_description": f"Kinemap {subject} (research only)",
        "manufacturer": "Kinemap",
        "manufacturer_model_name": "Kinemap",
        "software_versions": __version__,
        "content_qualification": "RESEARCH",
        "specific_character_set": "ISO_IR 192",
        "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
    }


def references(images: Iterable[ImageReference], purpose: Code | None = None) -> list[Dataset]:
    """An item for each instance. With a `purpose`, it also names the frames that were used."""
    items = []
    for (class_uid, instance_uid), frames in frames_by_instance(images).items():
        item = Dataset()
        item.ReferencedSOPClassUID = class_uid
        item.ReferencedSOPInstanceUID = instance_uid
        if purpose is not None:
            item.PurposeOfReferenceCodeSequence = [hd.sr.CodedConcept.from_code(purpose)]
            if frames:
                item.ReferencedFrameNumber = frames
        items.append(item)
    return items


def frames_by_instance(images: Iterable[ImageReference]) -> dict[tuple[str, str], list[int]]:
    """By class and instance UID. A classic image has no frames."""
    frames: dict[tuple[str, str], list[int]] = {}
    for image in images:
        numbers = frames.setdefault((image.class_uid, image.instance_uid), [])
        if image.frame is not None:
            numbers.append(image.frame)
    return frames


def referenced_series(images: Iterable[ImageReference]) -> list[Dataset]:
    """The Referenced Series Sequence of the Common Instance Reference module."""
    by_series: dict[str, list[ImageReference]] = {}
    for image in images:
        by_series.setdefault(image.series_uid, []).append(image)
    items = []
    for series_uid, members in by_series.items():
        items.append(item := Dataset())
        item.SeriesInstanceUID = series_uid
        item.ReferencedInstanceSequence = references(members)
    return items


def long_string(text: str) -> str:
    """Text as DICOM's LO can hold it: one line of 64 bytes, with no backslash."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text.replace("\\", "/"))
    return plain.strip().encode()[:64].decode(errors="ignore")
