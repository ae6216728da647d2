"""The pixels of a DICOM file, frame by frame (PS3.5 section 8 and annex A.4)."""

import io
import struct
from bisect import bisect_left
from functools import cached_property
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from kinemap.arrays import Array
from kinemap.io.dicom import codecs, elements
from kinemap.io.dicom.elements import Header
from kinemap.io.dicom.series import number

_PLAIN = (elements.IMPLICIT, elements.EXPLICIT, elements.DEFLATED, elements.BIG_ENDIAN)
_ITEM, _END = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0"


class PixelData:
    """Every method raises ValueError when the file is damaged."""

    def __init__(self, header: Header) -> None:
        values = header.values
        self.header = header
        self.shape = int(number(values, "Rows")), int(number(values, "Columns"))
        self.frames = int(number(values, "NumberOfFrames")) if "NumberOfFrames" in values else 1
        self.allocated = int(number(values, "BitsAllocated"))
        self.bits = int(number(values, "BitsStored", "BitsAllocated"))
        self.signed = values.get("PixelRepresentation") == 1
        if self.allocated not in (1, 8, 16, 32) or not 0 < self.bits <= self.allocated:
            raise ValueError("the pixel format is malformed")
        order = ">" if header.syntax == elements.BIG_ENDIAN else "<"
        self.dtype = np.dtype(f"{order}{'i' if self.signed else 'u'}{max(1, self.allocated // 8)}")
        self._encapsulated = header.pixel_bytes == elements.UNDEFINED
        self._frame_bits = self.shape[0] * self.shape[1] * self.allocated

    def fault(self, frame: int) -> str:
        """What the header and the size of the file show to be wrong with a frame, if anything."""
        header = self.header
        if header.syntax not in (codecs.COMPRESSED if self._encapsulated else _PLAIN):
            return f"in a transfer syntax that Kinemap cannot read ({header.syntax[:64]!a})"
        if self._encapsulated:
            return ""
        spare_bits = 8 * header.pixel_bytes - self.frames * self._frame_bits
        if spare_bits < 0 or spare_bits >= 8 * max(4, self.shape[1]):
            return "damaged: its pixels do not fit its rows and columns"
        end = header.pixels_at + (frame + 1) * self._frame_bits / 8
        return "cut off" if end > header.size else ""

    def read_into(self, frame: int, out: Array, slope: float = 1.0, intercept: float = 0.0) -> None:
        """Fill `out` (rows, columns) with stored × slope + intercept."""
        direct = out.dtype == self.dtype and out.flags.c_contiguous
        stored = out if direct else np.empty(self.shape, self.dtype)
        if self._encapsulated:
            codecs.decode(self.stored_bytes(frame), self.header.syntax, stored)
        elif self.allocated == 1:
            packed = np.frombuffer(self.stored_bytes(frame), np.uint8)
            bits = np.unpackbits(packed, bitorder="little")[frame * self._frame_bits % 8 :]
            stored[:] = bits[: stored.size].reshape(self.shape)
        else:
            with self._open() as file:
                file.seek(self.header.pixels_at + frame * stored.nbytes)
                if file.readinto(stored.view(np.uint8).data) != stored.nbytes:  # type: ignore[attr-defined]
                    raise ValueError("the file is cut off")
        # The unused high bits may hold anything, and compression drops a sign's extension.
        if (unused := self.allocated - self.bits) and self.signed:
            stored <<= unused
            stored >>= unused
        elif unused:
            stored &= (1 << self.bits) - 1
        if (slope, intercept) != (1, 0):
            with np.errstate(over="ignore"):
                out[:] = stored * slope + intercept
        elif not direct:
            out[:] = stored

    def stored_bytes(self, frame: int) -> bytes:
        if self._encapsulated:
            parts = self._fragments[frame]
        else:
            first, stop = frame * self._frame_bits // 8, -((frame + 1) * self._frame_bits // -8)
            parts = [(self.header.pixels_at + first, stop - first)]
        if any(at + size > self.header.size for at, size in parts):
            raise ValueError("the file is cut off")
        with self._open() as file:
            return b"".join(_read_at(file, at, size) for at, size in parts)

    def same_as(self, frame: int, other: object, other_frame: int) -> bool:
        """Whether a frame is stored just as one of another file is. A damaged one is not."""
        try:
            own = self.stored_bytes(frame)
            return isinstance(other, PixelData) and own == other.stored_bytes(other_frame)
        except ValueError:
            return False

    def header_bytes(self) -> bytes:
        """The file up to its pixels. A deflated one cannot be cut, and is given whole."""
        with elements.open_file(self.header.path) as file:
            deflated = self.header.syntax == elements.DEFLATED
            return file.read(-1 if deflated else self.header.pixel_element_at)

    def _open(self) -> BinaryIO:
        path = self.header.path
        packed = self.header.syntax == elements.DEFLATED or str(path).endswith((".gz", ".GZ"))
        if not packed:
            return path.open("rb", buffering=0)
        return io.BytesIO(self._kept if self.frames > 1 else self._unpacked())

    def _unpacked(self) -> bytes:
        with elements.open_file(self.header.path) as file:
            data = file.read()
        return elements.inflated(data) if self.header.syntax == elements.DEFLATED else data

    @cached_property
    def _kept(self) -> bytes:
        return self._unpacked()

    @cached_property
    def _fragments(self) -> list[list[tuple[int, int]]]:
        """For each frame, the offsets and sizes of its fragments."""
        items = []
        with self._open() as file:
            at = self.header.pixels_at
            while (item := _read_at(file, at, 8))[:4] != _END:
                if len(item) < 8 or item[:4] != _ITEM:
                    raise ValueError("the file is cut off")
                items.append((at + 8, int.from_bytes(item[4:], "little")))
                at += 8 + items[-1][1]
            table, *fragments = items
            if self.frames == 1:
                firsts = [0]
            elif len(fragments) == self.frames:
                firsts = list(range(self.frames))
            elif table[1] == 4 * self.frames and fragments:
                offsets = struct.unpack(f"<{self.frames}L", _read_at(file, *table))
                firsts = [bisect_left(fragments, (fragments[0][0] + at, 0)) for at in offsets]
            else:
                starts = (_read_at(file, at, 2) for at, _ in fragments)
                firsts = [n for n, start in enumerate(starts) if start in codecs.START_MARKERS]
        if len(firsts) != self.frames:
            raise ValueError("the frames cannot be told apart")
        return [fragments[first:stop] for first, stop in pairwise([*firsts, len(fragments)])]


def _read_at(file: BinaryIO, at: int, size: int) -> bytes:
    file.seek(at)
    return file.read(size)
