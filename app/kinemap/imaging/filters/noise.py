"""How noisy an exam is, and where its signal ends and its air begins."""

import numpy as np

from kinemap.arrays import Array, Floats, Mask

_LAG = 3
"""Scanners interpolate their images, so nearer voxels than this share some of their noise."""
_MOST_VOXELS = 200_000
_CALM_UP_TO = 1.5
"""Calm voxels stay within this multiple of their first signal."""
_LEAST_CALM_SHARE = 0.1
_MOST_OVER_CALM = 1.25


def estimate_noise(signal: Array) -> float:
    """The standard deviation of one frame of `signal` (t, z, y, x), measured in its bright half.

    Air will not do: it may be masked, and its noise is rectified. Subtracting two frames takes the
    anatomy away, and subtracting nearby voxels takes away what enhancement is left.
    """
    rows = signal.reshape(len(signal), -1, signal.shape[-1])
    count = min(rows.shape[1], max(1, _MOST_VOXELS // rows.shape[2]))
    chosen = np.linspace(0, rows.shape[1] - 1, count).astype(np.intp)
    first, last = (rows[frame, chosen].astype(np.float32) for frame in (0, -1))
    # Fast series share k-space, and so noise, between neighbouring frames. Some repeat a frame.
    for frame in range(len(signal) - 1 - max(1, len(signal) // 10), -1, -1):
        before = rows[frame, chosen].astype(np.float32)
        if not np.array_equal(before, last):
            break
    change, total = last - before, last + before
    noise = _scatter(change, total >= total.mean())
    # In a view cropped to a tumour, the bright half is tumour, whose uneven curves pass for noise.
    calm = (total > 0) & (total <= 2 * _CALM_UP_TO * first)
    if np.count_nonzero(calm) < _LEAST_CALM_SHARE * np.count_nonzero(total):
        return noise
    calm_noise = _scatter(change, calm & (total >= total[calm].mean())) if calm.any() else 0.0
    return min(noise, _MOST_OVER_CALM * calm_noise or noise)


def _scatter(change: Floats, bright: Mask) -> float:
    """One frame's standard deviation, from the `bright` voxels of a subtraction's rows."""
    pairs = bright[:, _LAG:] & bright[:, :-_LAG]
    one, other = change[:, _LAG:][pairs], change[:, :-_LAG][pairs]
    if not one.size:
        return 0.0
    # Keep the pairs that changed least. In Gaussian noise, a sum says nothing of a difference.
    steps = np.abs(one - other)[np.abs(one + other) <= np.median(np.abs(one + other))]
    # The median is robust but moves in whole units, so it only says which steps are outliers.
    ordinary = steps[steps <= 4.5 * np.median(steps)]
    return float(np.sqrt(np.mean(ordinary**2)) / 2)


def air_limit(levels: Floats, noise: float) -> float:
    """The highest mean signal that still counts as air, from the means of blocks of voxels."""
    some = levels.ravel()[:: 1 + 2 * (levels.size // 50_000)]
    darkest, bright = np.percentile(some, (5, 99)).tolist()
    zero = min(darkest, 0.0)
    measured = some[some > zero + 0.5 * noise]  # Padding and masking leave no noise behind.
    air = float(np.percentile(measured, 5)) - zero if measured.size else 0.0
    # Air averages 1.25 noise from one coil and more from many. Ghosts scale with the signal.
    limit = max(min(max(1.5 * air, 2.2 * noise), 5 * noise), 0.03 * (bright - zero))
    return zero + min(limit, 0.5 * (bright - zero))
