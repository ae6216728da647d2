"""Gaussian smoothing in millimetres, and the growing and shrinking of masks."""

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.imaging.grid import Point
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

Taps = tuple[Floats, Floats, Floats]
_REACH = 2.5
"""Where the Gaussian is cut off, in standard deviations."""


def gaussian_taps(spacing_mm: Point, sigma_mm: float) -> Taps:
    """The weights along (z, y, x) of a Gaussian. Each set has an odd length and sums to 1."""

    def along(step_mm: float) -> Floats:
        radius = int(_REACH * sigma_mm / step_mm + 0.5)
        weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) * step_mm / sigma_mm) ** 2)
        return np.asarray(weights / weights.sum(), np.float32)

    return along(spacing_mm[0]), along(spacing_mm[1]), along(spacing_mm[2])


def smooth(volume: Array, spacing_mm: Point, sigma_mm: float) -> Floats:
    """A volume (z, y, x) under a Gaussian, on all cores. The edge voxels repeat outward."""
    source = np.ascontiguousarray(volume, np.float32)
    taps = gaussian_taps(spacing_mm, sigma_mm)
    result = np.empty_like(source)

    def slab(start: int, stop: int) -> None:
        for z in range(start, stop):
            smooth_slice(source, z, taps, result[z])

    in_parallel(slab, len(source), max(1, 2**18 // source[0].size))
    return result


@kernel(fastmath={"contract"})
def smooth_slice(volume: Array, z: int, taps: Taps, out: Floats) -> None:
    """Write slice `z` of the smoothed volume to `out` (y, x)."""
    depth, height, width = volume.shape
    along_z, along_y, along_x = taps
    flat = np.zeros((height, width), np.float32)
    for y in range(height):
        for tap in range(len(along_z)):
            near = min(max(z + tap - len(along_z) // 2, 0), depth - 1)
            _add_scaled(flat[y], volume[near, y], along_z[tap])
    margin = len(along_x) // 2
    padded = np.empty(width + 2 * margin, np.float32)
    line = padded[margin : margin + width]
    for y in range(height):
        line[:] = 0
        for tap in range(len(along_y)):
            near = min(max(y + tap - len(along_y) // 2, 0), height - 1)
            _add_scaled(line, flat[near], along_y[tap])
        padded[:margin] = line[0]
        padded[margin + width :] = line[width - 1]
        out[y] = 0
        for tap in range(len(along_x)):
            _add_scaled(out[y], padded[tap:], along_x[tap])


@kernel(fastmath={"contract"}, inline="always")
def _add_scaled(total: Floats, values: Array, weight: np.float32) -> None:
    for x in range(len(total)):
        total[x] += weight * np.float32(values[x])


def grow(mask: Mask, steps: int = 1) -> Mask:
    """A mask with every voxel up to `steps` away along each axis: a dilation by a cube."""
    for axis in range(mask.ndim):
        source, mask = mask, mask.copy()
        before, after = source.swapaxes(0, axis), mask.swapaxes(0, axis)
        for step in range(1, steps + 1):
            after[step:] |= before[:-step]
            after[:-step] |= before[step:]
    return mask


def shrink(mask: Mask, steps: int = 1) -> Mask:
    """The erosion that matches `grow`. The border of the array erodes nothing."""
    return ~grow(~mask, steps)
