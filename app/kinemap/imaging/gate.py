"""The colour gate: which voxels enhance credibly."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import drop_small
from kinemap.imaging.filters.gaussian import gaussian_taps, smooth_rows
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

_BAND_ROWS = 32


@dataclass(frozen=True)
class GateRule:
    """What a voxel must meet, besides the user's percentage.

    smoothing_mm: the voxel must also rise by that percentage under a Gaussian of this standard
        deviation. That removes the thin bright lines that an edge leaves when it moves.
    credible_noises: its smoothed subtraction must exceed this many times the subtraction's noise.
    least_cluster_mm3: it must lie among this much connected tissue that passes too.
    """

    smoothing_mm: float = 0.8
    credible_noises: float = 3.0
    least_cluster_mm3: float = 15.0


RULE = GateRule()


def enhancing_voxels(
    exam: Exam, preprocessing: Preprocessing, early: slice, percent: float, organs: bool = False
) -> Mask:
    """The tissue whose denoised curve rises by `percent` at the `early` frames, and meets `RULE`.

    The heart, the great vessels and the liver pass only with `organs`. No map or region has a say.
    """
    parts = slice(exam.timing.baseline_frames), early
    measured, denoised = _means(exam.signal, parts), _means(preprocessing.denoised, parts)
    noise = preprocessing.noise * sum(1 / len(exam.signal[part]) for part in parts) ** 0.5
    share, floor = percent / 100, preprocessing.floor
    taps = gaussian_taps(exam.grid.spacing_mm, RULE.smoothing_mm)
    hidden = None if organs or preprocessing.anatomy is None else preprocessing.anatomy.organs
    passing = np.empty(exam.grid.shape, np.bool_)

    def slab(start: int, stop: int) -> None:
        smoothed = np.empty((2, _BAND_ROWS, passing.shape[2]), np.float32)
        for z in range(start, stop):
            tissue = preprocessing.tissue[z]
            passing[z] = tissue if hidden is None else tissue & ~hidden[z]
            _keep_rising(denoised[0][z], denoised[1][z], share, floor, -np.inf, passing[z])
            for top in range(0, passing.shape[1], _BAND_ROWS):
                if (band := passing[z, top : top + _BAND_ROWS]).any():
                    before, after = smoothed[:, : len(band)]
                    smooth_rows(measured[0], z, top, taps, before)
                    smooth_rows(measured[1], z, top, taps, after)
                    _keep_rising(before, after, share, floor, RULE.credible_noises * noise, band)

    in_parallel(slab, len(passing), max(1, 2**18 // passing[0].size))
    return drop_small(passing, RULE.least_cluster_mm3 / exam.grid.voxel_mm3, corners=True)


def _means(signal: Array, parts: tuple[slice, slice]) -> list[Array]:
    """The mean volume of each run of frames, in one type. Single frames are not copied."""
    if all(len(signal[part]) == 1 for part in parts):
        return [signal[part][0] for part in parts]
    return [signal[part].mean(axis=0, dtype=np.float32) for part in parts]


@kernel()
def _keep_rising(
    before: Array, after: Array, share: float, floor: float, least_gain: float, passing: Mask
) -> None:
    """Clear the pixels that do not gain both `share` of their baseline and over `least_gain`."""
    for y in range(len(passing)):
        for x in range(passing.shape[1]):
            base = np.float32(before[y, x])
            gain = np.float32(after[y, x]) - base
            enough = gain >= np.float32(share) * max(base, np.float32(floor))
            passing[y, x] &= enough & (gain > np.float32(least_gain))
