"""Finding, from the images alone, the first phase in which the contrast has arrived."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles

_MOST_VALUES = 3_000_000
_BLOCKS_ACROSS = 32
_BRIGHTEST_SHARE = 0.03
_LEAST_RISE = 0.05
_ARRIVED_AT = 0.1
"""The share of its whole rise that the signal has passed once the contrast is there.

A long, quiet series shows the start of a slow rise sooner.
"""
_NOISE_FROM_PHASES = 8


@dataclass(frozen=True)
class Arrival:
    """`phase` counts from 0. `rise` is the signal's gain there, as a share of the baseline."""

    phase: int
    rise: float


def find_arrival(signal: Array) -> Arrival | None:
    """The arrival in a signal (t, z, y, x), or None when nothing enhances above the noise."""
    curve = _enhancing_curve(signal)
    if curve is None:
        return None
    low = curve[: int(curve.argmax()) + 1].min()
    half_way = int(np.argmax(curve[1:] >= (low + curve[1:].max()) / 2)) + 1
    # The first frame can be too bright, before the steady state; the median is, in a slow rise.
    base = min(curve[0], float(np.median(curve[:half_way])))
    rise = curve[1:].max() - base
    noise = float(np.median(np.abs(np.diff(curve, 2)))) if len(curve) > _NOISE_FROM_PHASES else 0.0
    if rise <= max(_LEAST_RISE * abs(base), 4 * noise):
        return None
    threshold = _ARRIVED_AT * rise
    if len(curve) > _NOISE_FROM_PHASES:
        threshold = min(threshold, max(3 * noise, threshold / 4))
    phase = half_way
    while phase > 1 and curve[phase - 1] > base + threshold:
        phase -= 1
    return Arrival(phase, float((curve[phase] - base) / max(abs(base), 1e-6 * rise)))


def _enhancing_curve(signal: Array) -> Doubles | None:
    """The mean signal (t,) of the blocks that gain most, or None if others lose about as much.

    Noise and motion darken as many blocks as they brighten; contrast only brightens.
    """
    phases, slices, rows, columns = signal.shape
    height, width = (max(1, size // _BLOCKS_ACROSS) for size in (rows, columns))
    step = min(slices, max(1, signal.size // _MOST_VALUES))
    sample = signal[:, step // 2 :: step, : rows - rows % height, : columns - columns % width]
    bands = sample.reshape(*sample.shape[:2], -1, height, sample.shape[3]).sum(3, dtype=np.float32)
    blocks = bands.reshape(phases, -1, width).sum(2)
    split = max(1, phases // 20)
    gain = blocks[split:].mean(0) - blocks[:split].mean(0)
    count = max(1, round(_BRIGHTEST_SHARE * gain.size))
    order = gain.argsort()
    best = order[-count:]
    if gain[best].sum() <= -1.3 * gain[order[:count]].sum():
        return None
    # A small lesion in still tissue must not be diluted by blocks that merely fill the share.
    best = best[gain[best] >= min(0.25 * gain.max(), gain.max())]
    curve: Doubles = blocks[:, best].mean(1, dtype=np.float64)
    return curve
