"""The arterial input function (AIF): its onset, its baseline, and its delay in the tissue."""

from typing import TYPE_CHECKING

import numpy as np

from kinemap.arrays import Array, Doubles

if TYPE_CHECKING:
    from kinemap.imaging.perfusion.tofts import Bolus

_ONSET_SHARE = 0.1
_COARSE_S = np.arange(-24, 24.1, 3)
_FINE_S = np.arange(-2.25, 2.3, 0.25)


def onset(curve: Array) -> int:
    """The first sample of the rise that leads to a curve's peak: where it passes a tenth of it."""
    height = curve - min(float(curve[0]), 0)
    half_way = int(np.argmax(height >= height.max() / 2))
    low = np.flatnonzero(height[:half_way] < _ONSET_SHARE * height.max())
    return int(low[-1]) + 1 if len(low) else 0


def frames_before_bolus(enhancement: Array) -> int:
    """How many frames of an artery's curve are surely free of contrast; at least one."""
    frames = onset(enhancement)
    # The foot of the first pass lies below the onset, and rises without a break.
    base = np.median(enhancement[: max(frames // 2, 1)])
    least = base + 0.01 * (enhancement.max() - base)
    while frames > 1 and enhancement[frames - 1] > max(least, enhancement[frames - 2]):
        frames -= 1
    return max(frames, 1)


def baseline_ratio(enhancement: Array, frames: int) -> Array:
    """(..., 1): the mean signal of the first `frames` over the baseline of curves (..., t) in %."""
    ratio = 1 + enhancement[..., :frames].mean(axis=-1, keepdims=True) / 100
    return np.asarray(np.where(ratio > 0, ratio, np.nan))


def fitted_delay_s(
    bolus: "Bolus", frames_s: Doubles, curves_mm: Array, guess_s: float, extended: bool
) -> float | None:
    """The one delay of the bolus that best fits some tissue curves (n, t), or None if none does.

    The search starts around `guess_s`, and moves on for as long as its best delay is at its edge.
    """
    sizes = np.maximum(np.square(curves_mm).sum(axis=1), 1e-12)

    def misfits(delays_s: Doubles) -> Doubles:
        fits = (bolus.model(frames_s - delay).fit(curves_mm, extended) for delay in delays_s)
        return np.array([np.sum(np.fmin(fit.residual / sizes, 1)) for fit in fits])

    for _ in range(2 + int(np.ptp(frames_s) / _COARSE_S[-1])):
        found = misfits(guess_s + _COARSE_S)
        best = int(found.argmin())
        guess_s += _COARSE_S[best]
        if found[best] < min(found[0], found[-1]):
            return float(guess_s + _FINE_S[misfits(guess_s + _FINE_S).argmin()])
        if found[0] == found[-1]:
            break
    return None
