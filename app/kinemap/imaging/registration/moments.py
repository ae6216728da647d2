"""The means, variances and covariances of two images within small blocks."""

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.jit import kernel, simd

LANES = 4
"""A block's width is a multiple of this."""


@kernel(fastmath={"contract", "reassoc"})
def block_variances(image: Floats, sides: Array, out: Floats, start: int, stop: int) -> None:
    """Fill the layers `start` to `stop` of `out` (bz, by, bx). The first blocks lie at x = 1."""
    width = out.shape[2] * sides[2]
    sums, squares = np.empty(width, np.float32), np.empty(width, np.float32)
    per_voxel = np.float32(1 / (sides[0] * sides[1] * sides[2]))
    for bz in range(start, stop):
        for by in range(out.shape[1]):
            sums[:], squares[:] = 0, 0
            for z in range(bz * sides[0], (bz + 1) * sides[0]):
                for y in range(by * sides[1], (by + 1) * sides[1]):
                    row = image[z, y, 1:]
                    for x in range(width):
                        sums[x] += row[x]
                        squares[x] += row[x] * row[x]
            for bx in range(out.shape[2]):
                mean = square = np.float32(0)
                for x in range(np.uintp(bx * sides[2]), np.uintp((bx + 1) * sides[2])):
                    mean, square = mean + sums[x] * per_voxel, square + squares[x] * per_voxel
                out[bz, by, bx] = square - mean * mean


@kernel(fastmath={"contract", "reassoc"})
def block_moments(
    fixed: Floats,
    moving: Floats,
    corners: Array,
    sides: Array,
    shifts: Floats,
    per_mm: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Fill the columns `start` to `stop` of `out` (18, blocks).

    Each block of `fixed` has its first voxel at `corners` (blocks, 3), and is compared with the
    block of `moving` that lies `shifts` (3, blocks) voxels on, interpolated linearly. With f the
    fixed image, g its gradient per mm and m the moved image, the moments are: 1, or 0 with all the
    others if m is outside its image or NaN; the means of f and m, their variances and their
    covariance; the covariances of g with m (3) and with itself (6) that f does not explain; and
    the mean of g (3).
    """
    depth, height, width = fixed.shape
    count = sides[0] * sides[1] * sides[2]
    terms, means, covariances = np.empty((5, count), np.float32), np.empty(5), np.empty((5, 5))
    for block in range(start, stop):
        z0, y0, x0 = corners[block]
        z1, y1, x1 = z0 + shifts[0, block], y0 + shifts[1, block], x0 + shifts[2, block]
        inside = -1 <= z1 <= depth - sides[0] + 1 and -1 <= y1 <= height - sides[1] + 1
        if not (inside and 0 <= x1 < width - sides[2]):
            out[:, block] = 0
            continue
        _read_fixed(fixed, z0, y0, x0, sides, per_mm, terms)
        _read_moved(moving, z1, y1, x1, sides, terms)
        for i in range(5):
            total = np.float32(0)
            for k in range(count):
                total += terms[i, k]
            means[i] = mean = total / np.float32(count)
            for k in range(count):
                terms[i, k] -= mean
            for j in range(i + 1):
                total = np.float32(0)
                for k in range(count):
                    total += terms[i, k] * terms[j, k]
                covariances[j, i] = total / np.float32(count)
        if np.isnan(means[0] + means[1]):
            out[:, block] = 0
        else:
            _store_moments(means, covariances, out, block)


@kernel(inline="always")
def _row(image: Floats, z: int, y: int) -> int:
    """The flat index of a row. The outermost stand in for those beyond."""
    depth, height, width = image.shape
    return int((min(max(z, 0), depth - 1) * height + min(max(y, 0), height - 1)) * width)


@kernel(inline="always")
def _slope(image: Floats, before: int, after: int, per_mm: float) -> simd.Vector:
    gap = simd.load(image, after, LANES) - simd.load(image, before, LANES)
    return gap * simd.spread(per_mm / 2, LANES)


@kernel(inline="always")
def _read_fixed(
    image: Floats, z0: int, y0: int, x0: int, sides: Array, per_mm: Floats, terms: Floats
) -> None:
    """Put a block into row 0 of `terms`, and its gradient into rows 2 to 4."""
    count, at = terms.shape[1], 0
    for z in range(z0, z0 + sides[0]):
        for y in range(y0, y0 + sides[1]):
            for x in range(x0, x0 + sides[2], LANES):
                here = _row(image, z, y) + x
                along_z = _slope(
                    image, _row(image, z - 1, y) + x, _row(image, z + 1, y) + x, per_mm[0]
                )
                along_y = _slope(
                    image, _row(image, z, y - 1) + x, _row(image, z, y + 1) + x, per_mm[1]
                )
                simd.store(terms, at, simd.load(image, here, LANES))
                simd.store(terms, 2 * count + at, along_z)
                simd.store(terms, 3 * count + at, along_y)
                simd.store(terms, 4 * count + at, _slope(image, here - 1, here + 1, per_mm[2]))
                at += LANES


@kernel(inline="always")
def _mix(one: simd.Vector, other: simd.Vector, share: float) -> simd.Vector:
    return simd.multiply_add(other - one, simd.spread(share, LANES), one)


@kernel(inline="always")
def _read_moved(
    image: Floats, z1: float, y1: float, x1: float, sides: Array, terms: Floats
) -> None:
    """Put the block whose corner lies between voxels into row 1 of `terms`."""
    z0, y0, x0, at = int(z1 + 1) - 1, int(y1 + 1) - 1, int(x1), terms.shape[1]
    for z in range(z0, z0 + sides[0]):
        for y in range(y0, y0 + sides[1]):
            a, b = _row(image, z, y), _row(image, z, y + 1)
            c, d = _row(image, z + 1, y), _row(image, z + 1, y + 1)
            for x in range(x0, x0 + sides[2], LANES):
                left = _between_rows(image, a + x, b + x, c + x, d + x, z1 - z0, y1 - y0)
                x += 1
                right = _between_rows(image, a + x, b + x, c + x, d + x, z1 - z0, y1 - y0)
                simd.store(terms, at, _mix(left, right, x1 - x0))
                at += LANES


@kernel()
def _between_rows(
    image: Floats, a: int, b: int, c: int, d: int, dz: float, dy: float
) -> simd.Vector:
    near = _mix(simd.load(image, a, LANES), simd.load(image, b, LANES), dy)
    return _mix(near, _mix(simd.load(image, c, LANES), simd.load(image, d, LANES), dy), dz)


@kernel(inline="always")
def _store_moments(means: Doubles, covariances: Doubles, out: Floats, block: int) -> None:
    """From the means and the upper triangle of the covariances of (f, m, gz, gy, gx)."""
    out[0, block], out[1, block], out[2, block] = 1, means[0], means[1]
    out[3, block], out[4, block] = covariances[0, 0], covariances[1, 1]
    out[5, block] = covariances[0, 1]
    # Below this, the variance is rounding error.
    explains = 1 / covariances[0, 0] if covariances[0, 0] > 1e-10 * means[0] ** 2 else 0.0
    place = 6
    for i in range(1, 5):
        for j in range(max(i, 2), 5):
            out[place, block] = covariances[i, j] - covariances[0, i] * covariances[0, j] * explains
            place += 1
    for axis in range(3):
        out[15 + axis, block] = means[2 + axis]
