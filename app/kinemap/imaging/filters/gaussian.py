"""Gaussian smoothing in millimetres."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.geometry.grid import Point
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

Taps = tuple[Floats, Floats, Floats]
_REACH = 2.5
"""Where the Gaussian is cut off, in standard deviations."""


def gaussian_taps(spacing_mm: Point, sigma_mm: float) -> Taps:
    """The weights of a Gaussian along (z, y, x), each from its centre outward."""

    def along(step_mm: float) -> Floats:
        radius = int(_REACH * sigma_mm / step_mm + 0.5)
        weights = np.exp(-0.5 * (np.arange(radius + 1) * step_mm / sigma_mm) ** 2)
        return np.asarray(weights / (2 * weights.sum() - 1), np.float32)

    return along(spacing_mm[0]), along(spacing_mm[1]), along(spacing_mm[2])


def smooth(volume: Array, spacing_mm: Point, sigma_mm: float) -> Floats:
    """A volume (z, y, x) under a Gaussian, on all cores. The edge voxels repeat outward."""
    source = np.ascontiguousarray(volume, np.float32)
    taps = gaussian_taps(spacing_mm, sigma_mm)
    result = np.empty_like(source)

    def slab(start: int, stop: int) -> None:
        for z in range(start, stop):
            smooth_rows(source, z, 0, taps, result[z])

    in_parallel(slab, len(source), max(1, 2**18 // source[0].size))
    return result


@kernel(fastmath={"contract"})
def smooth_rows(volume: Array, z: int, top: int, taps: Taps, out: Floats) -> None:
    """Fill `out` (rows, x) with the smoothed volume's slice `z`, from row `top` on."""
    depth, height, width = volume.shape
    along_z, along_y, along_x = taps
    reach_y, reach_x = len(along_y) - 1, len(along_x) - 1
    # The rows that the pass along y needs, smoothed along z. Each new one replaces the oldest.
    ring = np.empty((2 * reach_y + 1, width), np.float32)
    padded = np.empty(width + 2 * reach_x, np.float32)
    line = padded[reach_x : reach_x + width]
    for step in range(len(out) + 2 * reach_y):
        y, newest = min(max(top + step - reach_y, 0), height - 1), ring[step % len(ring)]
        _scale(newest, volume[z, y], along_z[0])
        for tap in range(1, len(along_z)):
            below, above = max(z - tap, 0), min(z + tap, depth - 1)
            _add_pair(newest, volume[below, y], volume[above, y], along_z[tap])
        if step < 2 * reach_y:
            continue
        middle, result = step - reach_y, out[step - 2 * reach_y]
        _scale(line, ring[middle % len(ring)], along_y[0])
        for tap in range(1, reach_y + 1):
            earlier, later = (middle - tap) % len(ring), (middle + tap) % len(ring)
            _add_pair(line, ring[earlier], ring[later], along_y[tap])
        for tap in range(reach_x):
            padded[tap], padded[reach_x + width + tap] = line[0], line[width - 1]
        _scale(result, line, along_x[0])
        for tap in range(1, reach_x + 1):
            _add_pair(result, padded[reach_x - tap :], padded[reach_x + tap :], along_x[tap])


@kernel(fastmath={"contract"})
def _scale(total: Floats, values: Array, weight: np.float32) -> None:
    for x in range(len(total)):
        total[x] = weight * np.float32(values[x])


@kernel(fastmath={"contract"})
def _add_pair(total: Floats, one: Array, other: Array, weight: np.float32) -> None:
    for x in range(len(total)):
        total[x] += weight * (np.float32(one[x]) + np.float32(other[x]))
