"""Reading an image through a displacement quickly, for the search."""

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.registration.displacement import Axes, Displacement, along
from kinemap.imaging.registration.pyramid import Level
from kinemap.jit import kernel
from kinemap.parallel import in_parallel


def warped(moving: Level, field: Displacement, onto: Level) -> Floats:
    """`moving` at p + u(p) for each voxel p of `onto`, interpolated linearly; NaN outside it."""
    out = np.empty_like(onto.image)
    rows, basis_y = row_controls(field, onto.axes, moving.spacing_mm)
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


def row_controls(field: Displacement, axes: Axes, spacing_mm: Doubles) -> tuple[Floats, Floats]:
    """The spline in voxels, worked out along z and x as (nz, 3, cy, nx); and its basis along y."""
    basis_z, basis_y, basis_x = field.bases(axes)
    controls = field.controls_mm / spacing_mm.astype(np.float32)[:, None, None, None]
    rows = along(basis_x, along(basis_z, controls, 0).swapaxes(0, 1), 2)
    return np.ascontiguousarray(rows), basis_y


@kernel(fastmath={"contract"})
def spline_row(controls: Floats, weights: Floats, out: Floats) -> None:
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
                spline_row(rows[z, axis], basis_y[y], shift[axis])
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
