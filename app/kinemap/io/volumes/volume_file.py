"""A block of voxels in a file, plain or compressed, which is read a piece at a time."""

import bz2
import io
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np
from isal import igzip, isal_zlib
from numpy.typing import ArrayLike

from kinemap.arrays import Array, Doubles
from kinemap.imaging.exam import Acquisition
from kinemap.imaging.geometry.grid import Grid, Voxel
from kinemap.imaging.timing.frame_times import Clock
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES
from kinemap.io.reading.assembly import STAGE
from kinemap.progress import Progress, Steps

_ISAL_ERROR = cast(type[Exception], isal_zlib.error)
DAMAGE = (EOFError, zlib.error, _ISAL_ERROR, OSError)
"""What a damaged stream raises."""
_PIECE_BYTES = 2**21
_TIGHTEST = {"": 1, "gzip": 1040, "zlib": 1040, "bzip2": math.inf}


class Malformed(Exception):
    """A header is of no use. The message says why, in words that follow a colon."""


class Damaged(Exception):
    """A file cannot be read from phase `first` on."""

    def __init__(self, first: int = 0) -> None:
        super().__init__(first)
        self.first = first


@dataclass(frozen=True, eq=False)
class VolumeFile:
    """The voxels lie in `data_path` as (t, z, y, x), or as (z, y, x, t) if `interleaved`.

    The stream, compressed or not, begins at `start`, and the voxels `skip` bytes into it.
    """

    data_path: Path
    grid: Grid
    phases: int
    stored: np.dtype
    compression: str = ""
    start: int = 0
    skip: int = 0
    interleaved: bool = False
    slope: float = 1.0
    intercept: float = 0.0
    clock: Clock | None = None
    acquisition: Acquisition = field(default_factory=Acquisition)
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    segment_names: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """For a segmentation, by layer and label."""

    @property
    def dtype(self) -> np.dtype:
        """The type of its real values."""
        if (self.slope, self.intercept) == (1, 0):
            for whole in (np.uint16, np.int16):
                if np.can_cast(self.stored, whole):
                    return np.dtype(whole)
        return np.dtype(np.float32)

    def whole_phases(self) -> int:
        """How many phases the file is large enough to hold."""
        if not self.data_path.is_file():
            return 0
        room = (self.data_path.stat().st_size - self.start) * _TIGHTEST[
            self.compression
        ] - self.skip
        phases = room / (math.prod(self.grid.shape) * self.stored.itemsize)
        if phases >= self.phases:
            return self.phases
        return 0 if self.interleaved or not phases > 0 else int(phases)

    def read_into(self, out: Array, kept: Sequence[int]) -> Steps[None]:
        """Fill `out` (kept, z, y, x) with real values, or raise `Damaged`.

        Snapshots begin once the middle slice of `out[0]` is there.
        """
        slices, rows, columns = self.grid.shape
        shape = (rows, columns, self.phases) if self.interleaved else (rows, columns)
        slice_bytes = math.prod(shape) * self.stored.itemsize
        step = max(1, _PIECE_BYTES // slice_bytes)
        volumes = [0] if self.interleaved else kept
        reached = 0
        try:
            with self.data_path.open("rb") as file, self._stream(file) as stream:
                origin = stream.tell() + self.skip
                for number, reached in enumerate(volumes):
                    stream.seek(origin + reached * slices * slice_bytes)
                    for first in range(0, slices, step):
                        piece = np.empty((min(step, slices - first), *shape), self.stored)
                        if stream.readinto(piece.view(np.uint8).data) != piece.nbytes:
                            raise Damaged(reached)
                        window = slice(first, first + step)
                        if self.interleaved:
                            self._put(np.moveaxis(piece, -1, 0)[list(kept)], out[:, window])
                        else:
                            self._put(piece, out[number, window])
                        done = (number + min(1.0, window.stop / slices)) / len(volumes)
                        shown = number == 0 and first <= slices // 2 < window.stop
                        yield Progress(STAGE, done, shown or None)
                # Only at its end does a stream compare its checksum, which covers every phase.
                if self.interleaved or kept[-1] == self.phases - 1:
                    reached = 0
                    spare = max(slice_bytes, 512)
                    if len(stream.read(spare)) == spare:
                        raise Damaged
        except EOFError as error:
            raise Damaged(reached) from error
        except DAMAGE as error:
            raise Damaged from error

    def _stream(self, file: io.BufferedReader) -> io.BufferedIOBase:
        file.seek(self.start)
        if self.compression == "gzip":
            return igzip.IGzipFile(fileobj=file)
        if self.compression == "zlib":
            size = self.skip + self.phases * math.prod(self.grid.shape) * self.stored.itemsize
            return io.BytesIO(isal_zlib.decompressobj().decompress(file.read(), size + 512))
        return bz2.BZ2File(file) if self.compression else file

    def _put(self, stored: Array, out: Array) -> None:
        with np.errstate(all="ignore"):
            scaled = (self.slope, self.intercept) != (1, 0)
            out[...] = stored * self.slope + self.intercept if scaled else stored


def checked_grid(shape: Voxel, ras_affine: Doubles) -> Grid:
    """Raises `Malformed` unless the affine spans space. A single slice need have no thickness.

    The identity, in RAS or in LPS, is what a bare array is saved with, and is no geometry.
    """
    affine = np.array(ras_affine, np.float64)
    if not np.all(np.abs(affine) < 1e6):
        raise Malformed("its geometry is malformed")
    axes = affine[:3, :3]
    if shape[0] == 1 and not axes[:, 2].any():
        normal = np.cross(axes[:, 0], axes[:, 1])
        axes[:, 2] = normal / (np.linalg.norm(normal) or 1.0)
    lengths = np.linalg.norm(axes, axis=0)
    if lengths.min() < 1e-4 or abs(np.linalg.det(axes / lengths)) < 0.1:
        raise Malformed("its geometry is malformed")
    grid = Grid.from_ras(shape, affine)
    return replace(grid, oriented=False, sized=False) if grid.is_bare else grid


def lps_grid(shape: Voxel, axes: ArrayLike, origin_mm: Sequence[float]) -> Grid:
    """From ITK's kind of geometry: a column for each of x, y and perhaps z, in LPS."""
    affine = np.eye(4)
    count = len(origin_mm)
    affine[:count, :count], affine[:count, 3] = axes, origin_mm
    return checked_grid(shape, np.diag([-1.0, -1, 1, 1]) @ affine)


def step_clock(stated: float, unit_s: float | None, phases: int) -> Clock | None:
    """A header's time step, unless it is a default of 1 or looks like a repetition time."""
    step_s = stated * (unit_s or 1.0)
    fast = phases >= FAST_FROM_PHASES and step_s * phases >= 30 and (stated != 1 or bool(unit_s))
    in_small_units = (unit_s or 1.0) < 1 <= step_s
    if not (0.05 <= step_s <= 1200 and (step_s >= 10 or fast or in_small_units)):
        return None
    name = "the header's time step" + ("" if unit_s else ", taken as seconds")
    return Clock(name, round(step_s, 5) * np.arange(phases, dtype=np.float64))


def unoriented_grid(shape: Voxel, spacing_mm: Sequence[float]) -> Grid:
    """`spacing_mm` is along (x, y, z), and is 1 where it is absent."""
    x, y, z = (abs(float(size)) if 1e-4 < abs(size) < 1e4 else 1.0 for size in spacing_mm)
    return Grid.unoriented(shape, (z, y, x))
