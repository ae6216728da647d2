"""The means, variances and covariances of two images within each block."""

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel


@kernel(fastmath={"contract"})
def block_moments(
    fixed: Floats,
    moved: Floats,
    edges_z: Array,
    edges_y: Array,
    edges_x: Array,
    per_mm: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Fill `out` (18, bz, by, bx) for the layers of blocks from `start` to `stop`.

    With f the fixed image, g its gradient per mm and m the moved image, they are: the share of
    voxels where m is not NaN; the means of f and m, their variances and their covariance; the
    covariances of g with m (3) and with itself (6) that f does not explain; and the mean of g (3).
    """
    depth, height, width = fixed.shape
    # Per voxel of a row: whether it counts, fixed, moved, and the gradient of fixed.
    terms = np.zeros((6, width), np.float32)
    columns = np.empty((6, 6, width), np.float32)
    sums = np.empty((6, 6))
    for bz in range(start, stop):
        for by in range(len(edges_y) - 1):
            columns[:] = 0
            for z in range(edges_z[bz], edges_z[bz + 1]):
                for y in range(edges_y[by], edges_y[by + 1]):
                    z0, z1 = max(z - 1, 0), min(z + 1, depth - 1)
                    y0, y1 = max(y - 1, 0), min(y + 1, height - 1)
                    row = fixed[z, y]
                    _difference(fixed[z1, y], fixed[z0, y], per_mm[0] / max(z1 - z0, 1), terms[3])
                    _difference(fixed[z, y1], fixed[z, y0], per_mm[1] / max(y1 - y0, 1), terms[4])
                    _difference(row[2:], row[:-2], per_mm[2] / 2, terms[5, 1:-1])
                    _accumulate(row, moved[z, y], terms, columns)
            rows = (edges_z[bz + 1] - edges_z[bz]) * (edges_y[by + 1] - edges_y[by])
            for bx in range(len(edges_x) - 1):
                for i in range(6):
                    for j in range(i, 6):
                        total = 0.0
                        for x in range(edges_x[bx], edges_x[bx + 1]):
                            total += columns[i, j, np.uintp(x)]
                        sums[i, j] = total
                _moments(sums, rows * (edges_x[bx + 1] - edges_x[bx]), out[:, bz, by, bx])


@kernel()
def _difference(after: Floats, before: Floats, scale: float, out: Floats) -> None:
    for x in range(len(out)):
        out[x] = (after[x] - before[x]) * np.float32(scale)


@kernel(fastmath={"contract"})
def _accumulate(fixed: Floats, moved: Floats, terms: Floats, columns: Floats) -> None:
    """Add the products of a row's terms to `columns`, leaving out where `moved` is NaN."""
    width = len(fixed)
    for x in range(width):
        counts = moved[x] == moved[x]
        terms[0, x] = counts
        terms[2, x] = moved[x] if counts else np.float32(0)
    for x in range(width):
        terms[1, x] = fixed[x] * terms[0, x]
    for i in range(3, 6):
        for x in range(width):
            terms[i, x] *= terms[0, x]
    for i in range(6):
        for j in range(i, 6):
            for x in range(width):
                columns[i, j, x] += terms[i, x] * terms[j, x]


@kernel(inline="always")
def _moments(sums: Doubles, voxels: int, out: Floats) -> None:
    """From the sums of products of (1, f, m, gz, gy, gx)."""
    per_voxel = 1 / max(sums[0, 0], 1.0)
    for i in range(1, 6):
        for j in range(i, 6):
            sums[i, j] = (sums[i, j] - sums[0, i] * sums[0, j] * per_voxel) * per_voxel
    out[0] = sums[0, 0] / voxels
    out[1], out[2] = sums[0, 1] * per_voxel, sums[0, 2] * per_voxel
    out[3], out[4], out[5] = max(sums[1, 1], 0.0), max(sums[2, 2], 0.0), sums[1, 2]
    # Below this, the variance is the rounding error of the sums.
    explains = 1 / sums[1, 1] if sums[1, 1] > 1e-5 * out[1] ** 2 else 0.0
    place = 6
    for i in range(2, 6):
        for j in range(max(i, 3), 6):
            out[place] = sums[i, j] - sums[1, i] * sums[1, j] * explains
            place += 1
    for axis in range(3):
        out[15 + axis] = sums[0, 3 + axis] * per_voxel
