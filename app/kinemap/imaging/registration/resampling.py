"""Reading a phase through its displacement, as sharply as it was scanned."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.registration.displacement import Displacement, voxel_axes
from kinemap.imaging.registration.warping import row_controls, spline_row
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

_VOXELS_PER_STEP = 4_000_000


def _lanczos_terms() -> Floats:
    """(6, 3): the Lanczos weights of the voxels −2 to +3 around a fraction f, as polynomials.

    Each is the weight of linear interpolation plus f (1 − f) (a + b f + c f²).
    """
    fraction = np.linspace(0, 1, 33)[:, None]
    distance = np.arange(-2, 4) - fraction
    weights = np.sinc(distance) * np.sinc(distance / 3)
    extra = weights / weights.sum(axis=1, keepdims=True) - np.maximum(1 - np.abs(distance), 0)
    # On Windows, `sinc` gives long doubles if nibabel was imported first, and `lstsq` takes none.
    extra = extra.astype(np.float64)
    terms = np.linalg.lstsq(fraction * (1 - fraction) * fraction ** np.arange(3), extra)[0]
    return np.ascontiguousarray(terms.T, np.float32)


_LANCZOS = _lanczos_terms()


def resample(volume: Array, grid: Grid, field: Displacement, out: Array) -> Iterator[float]:
    """Fill `out` with `volume` at p + u(p), a slab at a time, and yield the share that is done.

    Linear interpolation would blur a moved phase beside an unmoved one, and so bend the curves of
    small lesions. This is a windowed sinc (Lanczos, 6 voxels wide), in one pass along each axis.
    Values stay within their type, and a volume with no negative value gets none.
    """
    rows, basis_y = row_controls(_in_passes(field), voxel_axes(grid), np.array(grid.spacing_mm))
    whole = volume.dtype.kind != "f"
    limits = np.iinfo(volume.dtype) if whole else np.finfo(volume.dtype)
    lowest = limits.min if volume.dtype.kind == "u" or volume.min() < 0 else 0

    def work(first: int, start: int, stop: int) -> None:
        plane, scratch = np.empty((2, *volume.shape[1:]), np.float32)
        for z in range(first + start, first + stop):
            _sharp(volume, z, rows[z], basis_y, scratch, plane)
            np.clip(plane, lowest, limits.max, out=plane)
            out[z] = np.rint(plane, out=plane) if whole else plane

    slab = max(1, _VOXELS_PER_STEP // volume[0].size)
    for first in range(0, len(volume), slab):
        yield first / len(volume)
        in_parallel(partial(work, first), min(slab, len(volume) - first), max(1, slab // 8))


def _in_passes(field: Displacement) -> Displacement:
    """The shifts of three passes, along z, then y, then x, that add up to `field`.

    The pass along x comes last and reads at x + ux. So the pass along y must give that column the
    uy of x, and the pass along z must give the point (y + uy, x + ux) the uz of (y, x).
    """
    axes = field.probes(per_step=4)
    shifts = field.on(axes)
    for axis in (2, 1):
        lines = np.ascontiguousarray(shifts.swapaxes(axis + 1, 3))
        for earlier in range(axis):
            _carry(lines[earlier], lines[axis], axes[axis])
        shifts = lines.swapaxes(axis + 1, 3)
    return field.halved().fitted(axes, shifts)


@kernel()
def _carry(values: Floats, shifts: Floats, positions: Doubles) -> None:
    """Along the last axis, move each value from its position to that position plus its shift."""
    count = len(positions)
    if count == 1:
        return
    before = np.empty(count)
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            line, shift = values[i, j], shifts[i, j]
            for k in range(count):
                before[k] = line[k]
            cell = 0
            for k in range(count):
                while cell < count - 2 and positions[cell + 1] + shift[cell + 1] <= positions[k]:
                    cell += 1
                low, high = positions[cell] + shift[cell], positions[cell + 1] + shift[cell + 1]
                part = (positions[k] - low) / (high - low)
                line[k] = before[cell] + part * (before[cell + 1] - before[cell])


@kernel()
def _sharp(
    volume: Array, z: int, rows: Floats, basis_y: Floats, scratch: Floats, out: Floats
) -> None:
    depth, height, width = volume.shape
    shift, cells = np.empty(width, np.float32), np.empty(width, np.int32)
    reach = width + 3
    padded = np.empty(width + 2 * reach, np.float32)
    line = padded[reach : reach + width]
    for y in range(height):
        spline_row(rows[0], basis_y[y], shift)
        _whole_and_fraction(shift, depth, cells)
        _pass(volume.reshape(-1), y * width, height * width, z, depth, shift, cells, scratch[y])
    for y in range(height):
        spline_row(rows[1], basis_y[y], shift)
        _whole_and_fraction(shift, height, cells)
        _pass(scratch.reshape(-1), 0, width, y, height, shift, cells, line)
        padded[:reach] = line[0]
        padded[reach + width :] = line[width - 1]
        spline_row(rows[2], basis_y[y], shift)
        _whole_and_fraction(shift, width, cells)
        _pass(padded, 0, 1, reach, len(padded), shift, cells, out[y])


@kernel()
def _whole_and_fraction(shift: Floats, most: int, cells: Array) -> None:
    for x in range(len(shift)):
        held = min(max(shift[x], np.float32(-most)), np.float32(most))
        whole = np.floor(held)
        cells[x] = np.int32(whole)
        shift[x] = held - whole


@kernel(fastmath={"contract"})
def _pass(
    source: Array,
    offset: int,
    stride: int,
    index: int,
    size: int,
    fractions: Floats,
    cells: Array,
    out: Floats,
) -> None:
    """Interpolate between `size` rows, which lie `stride` apart in `source` from `offset` on.

    Voxel x is read at row `index + cells[x] + fractions[x]`. The field is smooth, so long runs of
    voxels read the same six rows, and those are done on vector instructions.
    """
    start = 0
    while start < len(out):
        stop = start + 1
        while stop < len(out) and cells[np.uintp(stop)] == cells[np.uintp(start)]:
            stop += 1
        row = index + cells[start]
        firsts = (
            offset + stride * min(max(row - 2, 0), size - 1),
            offset + stride * min(max(row - 1, 0), size - 1),
            offset + stride * min(max(row, 0), size - 1),
            offset + stride * min(max(row + 1, 0), size - 1),
            offset + stride * min(max(row + 2, 0), size - 1),
            offset + stride * min(max(row + 3, 0), size - 1),
        )
        for x in range(np.uintp(start), np.uintp(stop)):
            a = b = c = np.float32(0)
            for tap in range(6):
                value = np.float32(source[np.uintp(firsts[tap]) + x])
                a += _LANCZOS[tap, 0] * value
                b += _LANCZOS[tap, 1] * value
                c += _LANCZOS[tap, 2] * value
            here = np.float32(source[np.uintp(firsts[2]) + x])
            step = np.float32(source[np.uintp(firsts[3]) + x]) - here
            f = fractions[x]
            out[x] = here + f * (step + (np.float32(1) - f) * (a + f * (b + f * c)))
        start = stop
