"""The kinds of object and the encodings that Kinemap offers to receive from a PACS."""

from pydicom import Dataset, uid
from pydicom.config import IGNORE
from pynetdicom import build_context
from pynetdicom.presentation import PresentationContext

from kinemap.io.dicom.codecs import COMPRESSED, MAYBE_LOSSY

_IMAGE_CLASSES = (
    uid.MRImageStorage,
    uid.EnhancedMRImageStorage,
    uid.LegacyConvertedEnhancedMRImageStorage,
    uid.SecondaryCaptureImageStorage,
)
# What scanners keep inside a series of images. The reader ignores them, but some archives stop
# at the first object that they cannot send.
_COMPANION_CLASSES = (
    uid.GrayscaleSoftcopyPresentationStateStorage,
    uid.RawDataStorage,
    "1.3.46.670589.11.0.0.12.1",  # Philips MR spectrum
    "1.3.46.670589.11.0.0.12.2",  # Philips MR series data
    "1.3.46.670589.11.0.0.12.4",  # Philips MR exam card
    "1.3.12.2.1107.5.9.1",  # Siemens CSA non-image
)
_PLAIN = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_LOSSLESS = (
    *_PLAIN,
    *(syntax for syntax in COMPRESSED if syntax not in MAYBE_LOSSY),
    uid.ExplicitVRBigEndian,
)


def offered_syntaxes(allow_loss: bool) -> list[str]:
    """The transfer syntaxes, in order of preference.

    A PACS may compress on the fly with whatever it is offered, so loss is a last resort.
    """
    return [*_LOSSLESS, *(MAYBE_LOSSY if allow_loss else ())]


def storage_contexts(syntaxes: list[str]) -> list[PresentationContext]:
    """For C-GET. Each syntax has a context of its own, so an image is sent as it is kept."""
    return [
        *(build_context(kind, syntax) for kind in _IMAGE_CLASSES for syntax in syntaxes),
        *(build_context(kind, syntax) for kind in _COMPANION_CLASSES for syntax in _PLAIN),
    ]


def is_no_image(listed: Dataset) -> bool:
    """Whether an object that a search lists is surely no image, so that the exam can lack it."""
    kind = uid.UID(listed.get("SOPClassUID") or "", IGNORE)
    if kind in _COMPANION_CLASSES:
        return True
    return bool(kind) and "Image" not in kind.name and not listed.get("Rows")
