"""The attributes that reading needs (PS3.6), under pydicom's keywords where they have one."""

from typing import NamedTuple


class Attribute(NamedTuple):
    """`code` is a `struct` code for a binary number, empty for text, or one of those below."""

    name: str
    code: str = ""
    creator: bytes = b""
    """For a private attribute, who must have reserved its block."""


GROUP = "group"
"""A sequence whose items are merged into the dataset that holds it."""
PRIVATE_GROUP = "private group"
"""The same, for private attributes alone: Philips repeats public ones there, half a voxel off."""
BYTES = "bytes"
"""Several binary numbers, kept as they are stored."""
FRAMES = "frames"
CREATOR = "creator"
END = "end"

_TEXT = {
    0x00020002: "MediaStorageSOPClassUID",
    0x00020010: "TransferSyntaxUID",
    0x00080005: "SpecificCharacterSet",
    0x00080008: "ImageType",
    0x00080016: "SOPClassUID",
    0x00080018: "SOPInstanceUID",
    0x00080020: "StudyDate",
    0x00080021: "SeriesDate",
    0x00080023: "ContentDate",
    0x0008002A: "AcquisitionDateTime",
    0x00080031: "SeriesTime",
    0x00080032: "AcquisitionTime",
    0x00080033: "ContentTime",
    0x00080060: "Modality",
    0x0008103E: "SeriesDescription",
    0x00089007: "FrameType",
    0x00089208: "ComplexImageComponent",
    0x00100010: "PatientName",
    0x00100020: "PatientID",
    0x00101010: "PatientAge",
    0x00180020: "ScanningSequence",
    0x00180022: "ScanOptions",
    0x00180024: "SequenceName",
    0x00180050: "SliceThickness",
    0x00180080: "RepetitionTime",
    0x00180081: "EchoTime",
    0x00180086: "EchoNumbers",
    0x00180087: "MagneticFieldStrength",
    0x00180088: "SpacingBetweenSlices",
    0x00181042: "ContrastBolusStartTime",
    0x00181060: "TriggerTime",
    0x00181314: "FlipAngle",
    0x00189025: "SpectrallySelectedSuppression",
    0x00189074: "FrameAcquisitionDateTime",
    0x00189151: "FrameReferenceDateTime",
    0x0020000D: "StudyInstanceUID",
    0x0020000E: "SeriesInstanceUID",
    0x00200011: "SeriesNumber",
    0x00200012: "AcquisitionNumber",
    0x00200013: "InstanceNumber",
    0x00200032: "ImagePositionPatient",
    0x00200037: "ImageOrientationPatient",
    0x00200052: "FrameOfReferenceUID",
    0x00200060: "Laterality",
    0x00200062: "ImageLaterality",
    0x00200100: "TemporalPositionIdentifier",
    0x00200110: "TemporalResolution",
    0x00201041: "SliceLocation",
    0x00280008: "NumberOfFrames",
    0x00280030: "PixelSpacing",
    0x00281052: "RescaleIntercept",
    0x00281053: "RescaleSlope",
    0x00282110: "LossyImageCompression",
    0x00282112: "LossyImageCompressionRatio",
    0x00282114: "LossyImageCompressionMethod",
    0x00620001: "SegmentationType",
}
_BINARY = {
    0x00189073: ("AcquisitionDuration", "d"),
    0x00189082: ("EffectiveEchoTime", "d"),
    0x00189087: ("DiffusionBValue", "d"),
    0x00189220: ("FrameAcquisitionDuration", "d"),
    0x00209128: ("TemporalPositionIndex", "L"),
    0x00209156: ("FrameAcquisitionNumber", "H"),
    0x00209157: ("DimensionIndexValues", BYTES),
    0x00280002: ("SamplesPerPixel", "H"),
    0x00280010: ("Rows", "H"),
    0x00280011: ("Columns", "H"),
    0x00280100: ("BitsAllocated", "H"),
    0x00280101: ("BitsStored", "H"),
    0x00280103: ("PixelRepresentation", "H"),
    0x0062000B: ("ReferencedSegmentNumber", "H"),
    0x0062000E: ("MaximumFractionalValue", "H"),
}
_GROUPS = {
    0x00180012: "ContrastBolusAgentSequence",
    0x00189112: "MRTimingAndRelatedParametersSequence",
    0x00189114: "MREchoSequence",
    0x00189117: "MRDiffusionSequence",
    0x00189226: "MRImageFrameTypeSequence",
    0x00189340: "ContrastAdministrationProfileSequence",
    0x00209111: "FrameContentSequence",
    0x00209113: "PlanePositionSequence",
    0x00209116: "PlaneOrientationSequence",
    0x00209170: "UnassignedSharedConvertedAttributesSequence",
    0x00209171: "UnassignedPerFrameConvertedAttributesSequence",
    0x00289110: "PixelMeasuresSequence",
    0x00289145: "PixelValueTransformationSequence",
    0x0062000A: "SegmentIdentificationSequence",
    0x52009229: "SharedFunctionalGroupsSequence",
}
# Each in the block where its maker puts it; any block that the maker reserved will do.
_PRIVATE = {
    0x0019100C: Attribute("SiemensBValue", "", b"SIEMENS MR HEADER"),
    0x0019105A: Attribute("GeDuration", "f", b"GEMS_ACQU_01"),
    0x001910A4: Attribute("GeSaturation", "h", b"GEMS_ACQU_01"),
    0x0043102F: Attribute("GeComponent", "h", b"GEMS_PARM_01"),
    0x00431030: Attribute("GeDiffusionImage", "h", b"GEMS_PARM_01"),
    0x00431039: Attribute("GeBValue", "", b"GEMS_PARM_01"),
    0x20011003: Attribute("PhilipsBValue", "f", b"PHILIPS IMAGING DD 001"),
    0x2005100E: Attribute("PhilipsScaleSlope", "f", b"PHILIPS MR IMAGING DD 001"),
    0x200510A0: Attribute("PhilipsDynamicTime", "f", b"PHILIPS MR IMAGING DD 001"),
    0x2005140F: Attribute("PhilipsFrameSequence", PRIVATE_GROUP, b"PHILIPS MR IMAGING DD 005"),
}
USUAL_CREATORS = {tag & 0xFFFF0000 | tag >> 8 & 0xFF: a.creator for tag, a in _PRIVATE.items()}
"""Assumed for blocks whose creator an anonymiser has removed."""

PRIVATE = {
    tag & 0xFFFF00FF | block << 8: attribute
    for tag, attribute in _PRIVATE.items()
    for block in range(0x10, 0x100)
} | {
    tag & 0xFFFF0000 | block: Attribute("", CREATOR)
    for tag in _PRIVATE
    for block in range(0x10, 0x100)
}
ALL = (
    {tag: Attribute(name) for tag, name in _TEXT.items()}
    | {tag: Attribute(*entry) for tag, entry in _BINARY.items()}
    | {tag: Attribute(name, GROUP) for tag, name in _GROUPS.items()}
    | {0x52009230: Attribute("PerFrameFunctionalGroupsSequence", FRAMES)}
    | {0x7FE00010: Attribute("PixelData", END)}
    | PRIVATE
)
