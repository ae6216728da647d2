"""How noisy an exam is, and where its signal ends and its air begins."""

import numpy as np

from kinemap.arrays import Array, Floats

_LAG = 3
"""Scanners interpolate their images, so nearer voxels than this share some of their noise."""
_MOST_VOXELS = 200_000


def estimate_noise(signal: Array) -> float:
    """The standard deviation of one frame of `signal` (t, z, y, x), measured in its bright half.

    Air will not do: it may be masked, and its noise is rectified. Subtracting two frames takes the
    anatomy away, and subtracting nearby voxels takes away what enhancement is left.
    """
    rows = signal.reshape(len(signal), -1, signal.shape[-1])
    count = min(rows.shape[1], max(1, _MOST_VOXELS // rows.shape[2]))
    chosen = np.linspace(0, rows.shape[1] - 1, count).astype(np.intp)
    # Fast series share k-space, and so noise, between neighbouring frames.
    frames = -1, -1 - max(1, len(signal) // 10)
    last, before = (rows[frame, chosen].astype(np.float32) for frame in frames)
    change = last - before
    bright = last + before >= (last + before).mean()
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
