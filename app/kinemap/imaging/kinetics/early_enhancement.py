"""How much each voxel credibly enhances by the early frames. The gate and the sampling read it."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Bytes, Floats, Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.gaussian import gaussian_taps, smooth_rows
from kinemap.jit import kernel
from kinemap.parallel import in_steps
from kinemap.progress import Steps

SMOOTHING_MM = 0.8
CREDIBLE_NOISES = 4.0
STEPS_PER_PERCENT = 10
STEPS_PER_DOUBLING = 16
_BAND_ROWS = 64


@dataclass(frozen=True, eq=False)
class EarlyEnhancement:
    """Both volumes are 0 off the tissue.

    percent: uint16. The lesser of the raw and the smoothed enhancement, in `STEPS_PER_PERCENT` plus
    1; or 0 where that is negative, or the smoothed subtraction is within `CREDIBLE_NOISES`.
    rise: uint8. About `STEPS_PER_DOUBLING` log2(smoothed subtraction / its noise), from 0.
    """

    early: slice
    percent: Array
    rise: Bytes


def measure_early_enhancement(
    exam: Exam, tissue: Mask, noise: float, floor: float, early: slice
) -> Steps[EarlyEnhancement]:
    baseline = exam.signal[: exam.timing.baseline_frames]
    frames = exam.signal[early]
    if len(baseline) == len(frames) == 1:
        before, after = baseline[0], frames[0]
    else:
        before, after = (part.mean(axis=0, dtype=np.float32) for part in (baseline, frames))
    subtraction_noise = noise * (1 / len(baseline) + 1 / len(frames)) ** 0.5
    taps = gaussian_taps(exam.grid.spacing_mm, SMOOTHING_MM)
    enhancement = EarlyEnhancement(
        early, np.zeros(tissue.shape, np.uint16), np.zeros(tissue.shape, np.uint8)
    )

    def slab(start: int, stop: int) -> None:
        smoothed = np.empty((2, _BAND_ROWS, tissue.shape[2]), np.float32)
        for z in range(start, stop):
            rows = np.flatnonzero(tissue[z].any(axis=1)).tolist() or [0, -1]
            for top in range(rows[0], rows[-1] + 1, _BAND_ROWS):
                band = z, slice(top, min(top + _BAND_ROWS, rows[-1] + 1))
                base, later = smoothed[:, : band[1].stop - top]
                smooth_rows(before, z, top, taps, base)
                smooth_rows(after, z, top, taps, later)
                signals = before[band], after[band], base, later
                results = enhancement.percent[band], enhancement.rise[band]
                _rate(*signals, tissue[band], subtraction_noise, floor, *results)

    yield from in_steps("Finding enhancement", slab, len(tissue), max(1, 2**18 // tissue[0].size))
    return enhancement


@kernel()
def _rate(
    before: Array,
    after: Array,
    smooth_before: Floats,
    smooth_after: Floats,
    tissue: Mask,
    noise: float,
    floor: float,
    percent: Array,
    rise: Bytes,
) -> None:
    least, credible = np.float32(floor), np.float32(CREDIBLE_NOISES * noise)
    per_noise, steps = np.float32(1 / noise), np.float32(100 * STEPS_PER_PERCENT)
    zero, one, most = np.float32(0), np.float32(1), np.float32(2**16 - 1)
    noises = np.empty(before.shape[1], np.float32)
    # The exponent and first mantissa bits of a float are its logarithm, near enough.
    bits = noises.view(np.int32)
    for y in range(len(before)):
        for x in range(len(noises)):
            raw, base = np.float32(before[y, x]), smooth_before[y, x]
            gain = smooth_after[y, x] - base
            own = steps * (np.float32(after[y, x]) - raw) / max(raw, least)
            both = min(max(min(own, steps * gain / max(base, least)) + one, zero), most)
            percent[y, x] = np.int32(both if tissue[y, x] & (gain > credible) else zero)
            noises[x] = max(gain * per_noise if tissue[y, x] else one, one)
        for x in range(len(noises)):
            rise[y, x] = min(
                bits[x] // (2**23 // STEPS_PER_DOUBLING) - 127 * STEPS_PER_DOUBLING, 255
            )
