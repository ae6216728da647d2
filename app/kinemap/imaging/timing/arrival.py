"""Finding, from the images alone, the first phase in which the contrast has arrived.

The mean curve of the blocks that enhance most shows when it reaches the tissue. A fast series can
show it in an artery some frames sooner, and those frames are no baseline either.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats, Mask

_MOST_VALUES = 3_000_000
_BLOCKS_ACROSS = 32
_BRIGHTEST_SHARE = 0.03
_LEAST_RISE = 0.05
_ARRIVED_AT = 0.1
"""The share of its whole rise that the signal has passed once the contrast is there.

A long, quiet series shows the start of a slow rise sooner.
"""
_NOISE_FROM_PHASES = 8
_ARTERY_RISE = 0.5
"""An artery's first pass lifts a block by at least this share of its baseline."""
_ARTERY_NOISES = 5.0
_FEWEST_BASELINE_FRAMES = 2
_REACH_PIXELS = 12
"""A digit that appears once and then stays lies about this near to one that keeps changing."""


@dataclass(frozen=True)
class Arrival:
    """The first `phase` with contrast, from 0.

    `rise` is the tissue's gain when the contrast reaches it, as a share of the baseline.
    """

    phase: int
    rise: float


def find_arrival(signal: Array) -> Arrival | None:
    """The arrival in a signal (t, z, y, x), or None when nothing enhances above the noise."""
    blocks = _block_sums(signal)
    curve = _enhancing_curve(blocks)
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
    share = float((curve[phase] - base) / max(abs(base), 1e-6 * rise))
    return Arrival(_first_pass(blocks, phase) if len(curve) > _NOISE_FROM_PHASES else phase, share)


def _block_sums(signal: Array) -> Floats:
    """The signal (t, n) summed over small blocks of some slices, without any burnt-in clock."""
    phases, slices, rows, columns = signal.shape
    height, width = (max(1, size // _BLOCKS_ACROSS) for size in (rows, columns))
    step = min(slices, max(1, signal.size // _MOST_VALUES))
    sample = signal[:, step // 2 :: step, : rows - rows % height, : columns - columns % width]
    if phases > _NOISE_FROM_PHASES and (text := _burnt_in_clock(sample)).any():
        sample = sample * ~text
    bands = sample.reshape(*sample.shape[:2], -1, height, sample.shape[3]).sum(3, dtype=np.float32)
    return np.asarray(bands.reshape(phases, -1, width).sum(2))


def _burnt_in_clock(signal: Array) -> Mask:
    """The pixels (y, x) of a series (t, z, y, x) in or beside text that changes, in any slice.

    A pixel of text is either lit or dark, and goes dark again from one frame to the next. Contrast
    leaves the tissue slowly, and motion and noise pass through all the values in between.
    """
    low = signal.min(axis=0).astype(np.float32)
    span = signal.max(axis=0) - low
    z, y, x = np.nonzero(span > 0.25 * span.max())
    levels = (signal[:, z, y, x] - low[z, y, x]) / span[z, y, x]
    lit, dark = levels > 0.9, levels < 0.1
    switching = ((lit | dark).mean(axis=0) >= 0.9) & (lit[:-1] & dark[1:]).any(axis=0)
    # One bright or lost frame is a fault of the scan.
    switching &= (lit.sum(axis=0) > 1) & (dark.sum(axis=0) > 1)
    text = np.zeros(signal.shape[2:], np.bool_)
    for row, column in set(zip(y[switching].tolist(), x[switching].tolist(), strict=True)):
        top, left = max(row - _REACH_PIXELS, 0), max(column - _REACH_PIXELS, 0)
        text[top : row + _REACH_PIXELS + 1, left : column + _REACH_PIXELS + 1] = True
    # Text takes up a small part of an image.
    return text if text.mean() < 0.5 else np.zeros_like(text)


def _first_pass(blocks: Floats, in_tissue: int) -> int:
    """The first phase, up to `in_tissue`, from which some block is enhanced as an artery is.

    Such a block rises far above its noise, is at its brightest about when the tissue starts to
    enhance, and stays above its baseline to the end. Motion and flow artefacts do not last.
    """
    if in_tissue <= _FEWEST_BASELINE_FRAMES:
        return in_tissue
    base = np.median(blocks[: max(_FEWEST_BASELINE_FRAMES, in_tissue // 2)], axis=0)
    # For white noise, the median size of a second difference is 1.65 standard deviations.
    noise = np.median(np.abs(np.diff(blocks, 2, axis=0)), axis=0) / 1.65
    gains, noise = blocks - base, np.maximum(noise, np.median(noise))
    peak = gains[in_tissue - 1 : in_tissue + 2].max(axis=0)
    lasting = gains[in_tissue - 1 :].min(axis=0) > np.maximum(2 * noise, 0.05 * peak)
    arteries = lasting & (peak > _ARTERY_RISE * np.abs(base)) & (peak > 0.7 * gains.max(axis=0))
    enhanced = gains[:, arteries] > np.maximum(_ARTERY_NOISES * noise, 0.02 * peak)[arteries]
    phase = in_tissue
    while phase > _FEWEST_BASELINE_FRAMES and enhanced[phase - 1 : in_tissue].all(axis=0).any():
        phase -= 1
    return phase


def _enhancing_curve(blocks: Floats) -> Doubles | None:
    """The mean signal (t,) of the blocks that gain most, or None if others lose about as much.

    Noise and motion darken as many blocks as they brighten; contrast only brightens.
    """
    phases = len(blocks)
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
