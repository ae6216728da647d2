"""Compressed frames. imagecodecs releases the GIL, so they are decoded on all cores."""

import struct

import numpy as np

from kinemap.arrays import Array

_ROOT = "1.2.840.10008.1.2."
RLE = f"{_ROOT}5"
JPEG = tuple(f"{_ROOT}4.{number}" for number in (50, 51, 57, 70))
JPEG_LS = tuple(f"{_ROOT}4.{number}" for number in (80, 81))
JPEG_2000 = tuple(f"{_ROOT}4.{number}" for number in (90, 91, 201, 202, 203))
COMPRESSED = (RLE, *JPEG, *JPEG_LS, *JPEG_2000)
ALWAYS_LOSSY = JPEG[:2]
MAYBE_LOSSY = (*ALWAYS_LOSSY, JPEG_LS[1], JPEG_2000[1], JPEG_2000[4])
"""Those that allow loss. JPEG-LS and JPEG 2000 streams under them can still be reversible."""
START_MARKERS = (b"\xff\xd8", b"\xff\x4f")
_END_MARKER = b"\xff\xd9"


def decode(data: bytes, syntax: str, out: Array) -> None:
    """Fill `out` (rows, columns) with a frame's bits. Raise ValueError if they are damaged.

    The decoders check the size that the stream claims against `out` before they take memory.
    """
    import imagecodecs

    # The JPEG decoder fills in whatever a cut-off stream lacks, without a word.
    if syntax in JPEG and _END_MARKER not in data[-16:]:
        raise ValueError("the stream is cut off")
    unsigned = out.view(f"u{out.itemsize}")
    try:
        if syntax == RLE:
            plain = imagecodecs.dicomrle_decode(data, unsigned.dtype, out=out.nbytes)
            unsigned[:] = np.frombuffer(plain, unsigned.dtype).reshape(out.shape)
        elif syntax in JPEG_2000:
            imagecodecs.jpeg2k_decode(data, out=out if _signed_jpeg_2000(data) else unsigned)
        elif syntax in JPEG_LS:
            imagecodecs.jpegls_decode(data, out=unsigned)
        else:
            imagecodecs.jpeg8_decode(data, out=unsigned)
    except RuntimeError as error:
        raise ValueError(str(error)) from error


def _signed_jpeg_2000(data: bytes) -> bool:
    """The top bit of Ssiz, 42 bytes after the start of the codestream (ISO 15444-1 A.5.1)."""
    at = data.index(b"\xff\x4f\xff\x51") + 42
    return data[at : at + 1] >= b"\x80"


def encode(frame: Array, syntax: str) -> bytes:
    """A 16-bit frame (rows, columns), compressed without loss."""
    import imagecodecs

    if syntax == RLE:
        planes = frame.view(np.uint8).reshape(*frame.shape, 2)
        high, low = (
            bytes(imagecodecs.packbits_encode(planes[..., at].copy(), axis=-1)) for at in (1, 0)
        )
        high += b"\0" * (len(high) % 2)
        return struct.pack("<3L52x", 2, 64, 64 + len(high)) + high + low
    if syntax in JPEG_2000:
        return bytes(imagecodecs.jpeg2k_encode(frame, codecformat="j2k", reversible=True))
    if syntax in JPEG_LS:
        stream = bytes(imagecodecs.jpegls_encode(frame.view(np.uint16)))
        # DICOM wants the bare stream, without the SPIFF header that precedes its frame marker.
        return b"\xff\xd8" + stream[stream.index(b"\xff\xd8\xff\xf7") + 2 :]
    return bytes(
        imagecodecs.jpeg8_encode(
            frame.view(np.uint16), lossless=True, predictor=1, bitspersample=16
        )
    )
