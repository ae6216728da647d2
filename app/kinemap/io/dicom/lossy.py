"""Whether DICOM images have ever been compressed with loss (PS3.3 C.7.6.1.1.5)."""

import math
from collections.abc import Iterable

from kinemap.imaging.exam import LossyCompression
from kinemap.io.dicom.codecs import ALWAYS_LOSSY
from kinemap.io.dicom.elements import Values, text
from kinemap.io.dicom.series import number


def lossy_compression(headers: Iterable[Values]) -> LossyCompression | None:
    """The strongest lossy compression that any of the images declares, or None."""
    found = [
        (number(values, "LossyImageCompressionRatio"), text(values, "LossyImageCompressionMethod"))
        for values in headers
        if text(values, "LossyImageCompression") == "01"
        or text(values, "TransferSyntaxUID") in ALWAYS_LOSSY
    ]
    if not found:
        return None
    ratio, methods = max(found, key=lambda each: 0 if math.isnan(each[0]) else each[0])
    return LossyCompression(ratio if ratio > 0 else None, methods.partition("\\")[0].strip())
