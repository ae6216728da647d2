"""Reading a volume through a displacement: quickly while searching, and sharply for the result."""

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.grid import Grid
from kinemap.imaging.motion.field import Axes, Displacement, along, voxel_axes
from kinemap.imaging.motion.pyramid import Level
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

_FRACTIONS = 256


def _lanczos_table() -> Floats:
    """(fractions, 6) weights of the voxels −2 to +3 around a position."""
    distance = np.arange(-2, 4) - np.arange(_FRACTIONS)[:, None] / _FRACTIONS
    weights = np.sinc(distance) * np.sinc(distance / 3)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_LANCZOS = _lanczos_table()


def warped(moving: Level, field: Displacement, onto: Level) -> Floats:
    """`moving` at p + u(p) for each voxel p of `onto`, interpolated linearly; NaN outside it."""
    out = np.empty_like(onto.image)
    rows, basis_y = _row_controls(field, onto.axes, moving.spacing_mm)
    z, y, x = (
        ((positions - origin) / mm).astype(np.float32)
        for positions, origin, mm in zip(
            onto.axes, moving.origin_mm, moving.spacing_mm, strict=True
        )
    )

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        _linear(moving.image, rows[part], basis_y, z[part], y, x, out[part])

    in_parallel(work, len(out), max(1, 50_000 // out[0].size))
    return out


def resample(volume: Array, grid: Grid, field: Displacement, slices: range, out: Array) -> None:
    """Fill some slices of `out` with `volume` at p + u(p), held within the range of its type.

    Linear interpolation would blur a moved phase beside an unmoved one, and so bend the curves of
    small lesions. This is a windowed sinc (Lanczos, 6 voxels wide), in one pass along each axis.
    A volume with no negative value gets none.
    """
    z, y, x = voxel_axes(grid)
    rows, basis_y = _row_controls(field, (z[slices], y, x), np.array(grid.spacing_mm))
    whole = volume.dtype.kind != "f"

    def work(start: int, stop: int) -> None:
        planes = np.empty((7, *volume.shape[1:]), np.float32)
        for index in range(start, stop):
            _sharp(volume, slices[index], rows[index], basis_y, _LANCZOS, planes)
            plane = planes[0]
            if whole:
                np.minimum(np.rint(plane, out=plane), np.iinfo(volume.dtype).max, out=plane)
            lowest = min(0, volume[slices[index]].min())
            out[slices[index]] = np.maximum(plane, lowest, out=plane)

    in_parallel(work, len(slices), 2)


def _row_controls(field: Displacement, axes: Axes, spacing_mm: Doubles) -> tuple[Floats, Floats]:
    """The spline in voxels, worked out along z and x as (nz, 3, cy, nx); and its basis along y."""
    basis_z, basis_y, basis_x = field.bases(axes)
    controls = field.controls_mm / spacing_mm.astype(np.float32)[:, None, None, None]
    rows = along(basis_x, along(basis_z, controls, 0).swapaxes(0, 1), 2)
    return np.ascontiguousarray(rows), basis_y


@kernel(fastmath={"contract"})
def _spline_row(controls: Floats, weights: Floats, out: Floats) -> None:
    out[:] = 0
    for control in range(len(weights)):
        weight = weights[control]
        if weight != 0:
            for x in range(len(out)):
                out[x] += weight * controls[control, x]


@kernel(fastmath={"contract"})
def _linear(
    image: Floats,
    rows: Floats,
    basis_y: Floats,
    at_z: Floats,
    at_y: Floats,
    at_x: Floats,
    out: Floats,
) -> None:
    depth, height, width = image.shape
    flat = image.reshape(-1)
    count = len(at_x)
    shift = np.empty((3, count), np.float32)
    corner = np.empty(count, np.int32)
    missing = np.empty(count, np.float32)
    dz, dy, dx = (
        np.uint32(height * width * (depth > 1)),
        np.uint32(width * (height > 1)),
        np.uint32(width > 1),
    )
    for z in range(len(at_z)):
        for y in range(len(at_y)):
            for axis in range(3):
                _spline_row(rows[z, axis], basis_y[y], shift[axis])
            for x in range(count):
                shift[0, x] += at_z[z]
                shift[1, x] += at_y[y]
                shift[2, x] += at_x[x]
            corner[:] = 0
            missing[:] = 0
            _split(shift[0], depth, corner, missing)
            _split(shift[1], height, corner, missing)
            _split(shift[2], width, corner, missing)
            for x in range(count):
                a = np.uint32(corner[x])
                b, c, d = a + dy, a + dz, a + dz + dy
                fz, fy, fx = shift[0, x], shift[1, x], shift[2, x]
                va = flat[a] + fx * (flat[a + dx] - flat[a])
                vb = flat[b] + fx * (flat[b + dx] - flat[b])
                vc = flat[c] + fx * (flat[c + dx] - flat[c])
                vd = flat[d] + fx * (flat[d + dx] - flat[d])
                near, far = va + fy * (vb - va), vc + fy * (vd - vc)
                out[z, y, x] = near + fz * (far - near) + missing[x]


@kernel()
def _split(positions: Floats, size: int, corner: Array, missing: Floats) -> None:
    """Add an axis to the flat index `corner`, and leave the fractions in `positions`."""
    last, half = np.float32(size - 1), np.float32(0.5)
    last_cell = np.int32(max(size - 2, 0))
    for x in range(len(positions)):
        held = min(max(positions[x], np.float32(0)), last)
        missing[x] = missing[x] if abs(held - positions[x]) <= half else np.float32(np.nan)
        cell = np.int32(min(np.int32(held), last_cell))
        corner[x] = corner[x] * np.int32(size) + cell
        positions[x] = held - np.float32(cell)


@kernel()
def _sharp(
    volume: Array, z: int, rows: Floats, basis_y: Floats, table: Floats, planes: Floats
) -> None:
    """One slice, into `planes[0]`. The other planes are scratch.

    The pass along x comes last and reads at x + ux. So the pass along y must give that column the
    uy of x, and the pass along z must give the point (y + uy, x + ux) the uz of (y, x).
    """
    depth, height, width = volume.shape
    uz, uy, ux = planes[0], planes[1], planes[2]
    uy_moved, uz_moved, after_z, after_y = planes[3], planes[4], planes[5], planes[6]
    for y in range(height):
        for axis in range(3):
            _spline_row(rows[axis], basis_y[y], planes[axis, y])
        _carry(uy[y], ux[y], uy_moved[y])
        _carry(uz[y], ux[y], uz_moved[y])
    for x in range(width):
        _carry(uz_moved[:, x], uy_moved[:, x], uz[:, x])
    flat = volume.reshape(-1)
    for y in range(height):
        _pass(flat, y * width, 1, height * width, depth, z, 0, uz[y], table, after_z[y])
    for y in range(height):
        _pass(after_z.reshape(-1), 0, 1, width, height, y, 0, uy_moved[y], table, after_y[y])
        _pass(after_y[y], 0, 0, 1, width, 0, 1, ux[y], table, planes[0, y])


@kernel(fastmath={"contract"})
def _carry(values: Floats, shift: Floats, out: Floats) -> None:
    """out[i + shift[i]] = values[i], interpolated, for a shift that keeps the order."""
    last = len(values) - 1
    cell = 0
    for target in range(last + 1):
        while cell < last - 1 and np.float32(cell + 1 - target) + shift[cell + 1] <= 0:
            cell += 1
        here, after = np.uintp(cell), np.uintp(min(cell + 1, last))
        part = (np.float32(target - cell) - shift[here]) / (
            np.float32(1) + shift[after] - shift[here]
        )
        part = min(max(part, np.float32(-3)), np.float32(4))
        out[target] = values[here] + part * (values[after] - values[here])


@kernel(fastmath={"contract"}, inline="always")
def _pass(
    source: Array,
    offset: int,
    offset_step: int,
    stride: int,
    size: int,
    index: int,
    index_step: int,
    shift: Floats,
    table: Floats,
    out: Floats,
) -> None:
    """Interpolate a row along an axis of `size` voxels that lie `stride` apart in `source`.

    Voxel x of the row is at `index + x index_step` on the line that starts at
    `offset + x offset_step`.
    """
    for x in range(len(out)):
        fine = (index + x * index_step) * _FRACTIONS + int(np.rint(shift[x] * _FRACTIONS))
        fine = min(max(fine, 0), (size - 1) * _FRACTIONS)
        first, fraction = fine // _FRACTIONS - 2, np.uintp(fine % _FRACTIONS)
        line = offset + x * offset_step
        total = np.float32(0)
        if first >= 0 and first + 6 <= size:
            for tap in range(6):
                value = source[np.uintp(line + (first + tap) * stride)]
                total += table[fraction, tap] * np.float32(value)
        else:
            for tap in range(6):
                value = source[np.uintp(line + min(max(first + tap, 0), size - 1) * stride)]
                total += table[fraction, tap] * np.float32(value)
        out[x] = total
