"""How well two images agree, block by block, in a way that contrast does not fool.

Each block of a few millimetres may change its brightness and contrast freely: only the correlation
r of its pattern counts, as −log(1 − r²), which is the mutual information of two Gaussians. A block
where contrast has drawn a new pattern correlates poorly and so has little say. A block that has
brightened has less still, since a rim that enhances can look just like an edge that moved.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.motion.pyramid import Level
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

MISMATCH_FLOOR = 0.02
"""Added to 1 − r², so that no block outvotes all others."""
FAINT = 0.01
"""A pattern weaker than this share of the tissue's brightness fades out, as it may be noise."""
BRIGHTENING = 0.25
"""A block whose log brightness changed by this much has half its say."""
FEWEST_SLICES = 4
"""With fewer voxels along an axis, motion along it cannot be seen."""
SIDE=4


@dataclass(frozen=True, eq=False)
class Match:
    """For each block (bz, by, bx), the cost of moving it by d mm is `slope` d + d `curvature` d/2.

    `axes` are the blocks' centres, `slope` is (3, ...) and `curvature` (3, 3, ...). `agreement`
    is the information shared, NaN where a block cannot be compared. `change` runs from 0 for a block
    that kept its brightness to 1.
    """

    axes: list[Doubles]
    slope: Floats
    curvature: Floats
    agreement: Floats
    change: Floats


def brightness(image: Floats) -> float:
    """The typical value of tissue: the mean of what is above the mean."""
    values = np.abs(image[:, ::2, ::2])
    return float(values[values >= values.mean(dtype=np.float64) * 0.999].mean(dtype=np.float64))


def free_axes(level: Level) -> Array:
    return np.array(level.image.shape) >= FEWEST_SLICES


def match_blocks(fixed: Level, moved: Floats, faint: float) -> Match:
    """Compare `fixed` with an image on its voxels. `faint` is the size of a negligible pattern."""
    shape = np.array(moved.shape)
    side_mm = (SIDE if free_axes(fixed).all() else 1.5*SIDE) * fixed.spacing_mm[1:].max()
    sides = np.clip(np.rint(side_mm / fixed.spacing_mm), 1, shape)
    counts = np.rint(shape / sides).astype(int)
    edges = [np.arange(n + 1) * size // n for n, size in zip(counts, shape, strict=True)]
    per_mm = (free_axes(fixed) / fixed.spacing_mm).astype(np.float32)
    sums = np.empty((15, *counts), np.float32)

    def work(start: int, stop: int) -> None:
        _compare(fixed.image, moved, edges[0], edges[1], edges[2], per_mm, sums, start, stop)

    in_parallel(work, counts[0], max(1, 50_000 * counts[0] // moved.size))
    share, mean_fixed, mean_moved, var_fixed, var_moved, covariance = sums[:6]
    floor = np.float32(faint**2)
    spread_fixed, spread_moved = np.sqrt(var_fixed + floor), np.sqrt(var_moved + floor)
    correlation = np.clip(covariance / (spread_fixed * spread_moved), 0, 1)
    mismatch = 1 + MISMATCH_FLOOR - correlation**2
    gain = np.log((np.abs(mean_moved) + 10 * faint) / (np.abs(mean_fixed) + 10 * faint))
    telling = gain[correlation > 0.7]
    gain -= np.median(telling) if len(telling) else 0
    steady = 1 / (1 + (gain / BRIGHTENING) ** 2)
    weight = share * steady * correlation**2 / mismatch
    axes = [
        origin + mm * (edge[:-1] + edge[1:] - 1) / 2
        for edge, mm, origin in zip(edges, fixed.spacing_mm, fixed.origin_mm, strict=True)
    ]
    return Match(
        axes,
        sums[6:9] * (weight / (spread_fixed * spread_moved)),
        (sums[9:] * (weight / spread_fixed**2))[[[0, 1, 2], [1, 3, 4], [2, 4, 5]],],
        np.where(share > 0.5, -np.log(mismatch / (1 + MISMATCH_FLOOR)), np.float32(np.nan)),
        1 - steady,
    )


@kernel(fastmath={"contract"})
def _compare(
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
    """The moments of each block of the layers from `start` to `stop`; see `_moments`."""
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
    """From sums of products of (1, f, m, gz, gy, gx) to 15 moments.

    They are the share of voxels that count, the means and variances of f and m, and their
    covariance; then the covariances of g with m (3) and with itself (6) that f does not explain.
    """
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
