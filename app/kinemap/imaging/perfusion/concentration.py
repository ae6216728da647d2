"""Contrast concentration from the enhancement of a spoiled gradient echo, and back.

S = M sin(a) (1 − E) / (1 − E cos(a)), with E = exp(−TR R1) and R1 = 1 / T1 + r1 C.
"""

import math
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array


@dataclass(frozen=True)
class GradientEcho:
    """`relaxivity` is the contrast agent's r1, per mM and second.

    `t1_ms` below is the pre-contrast T1: one number, or (n, 1) for curves (n, t).
    """

    tr_ms: float
    flip_deg: float
    relaxivity: float

    def concentration_mm(self, enhancement_percent: Array, t1_ms: float | Array) -> Array:
        """NaN where the signal is higher than any concentration could make it."""
        # The equation solved for the change of R1, which keeps float32 exact near the baseline.
        cosine = math.cos(math.radians(self.flip_deg))
        recovery = -np.expm1(-self.tr_ms / np.asarray(t1_ms, enhancement_percent.dtype))
        rise = enhancement_percent * (recovery / (100 * (1 - cosine)))
        headroom = 1 - recovery - rise
        headroom[headroom <= 0] = np.nan
        growth = rise * (1 - cosine + cosine * recovery) / headroom
        concentration: Array = np.log1p(growth) * (1000 / (self.tr_ms * self.relaxivity))
        return concentration

    def enhancement_percent(self, concentration_mm: Array, t1_ms: float | Array) -> Array:
        before = self._signal(np.asarray(1 / t1_ms))
        after = self._signal(1 / t1_ms + self.relaxivity * concentration_mm / 1000)
        enhancement: Array = 100 * (after / before - 1)
        return enhancement

    def _signal(self, rate_per_ms: Array) -> Array:
        decay = np.exp(-self.tr_ms * rate_per_ms.astype(np.float64))
        signal: Array = (1 - decay) / (1 - decay * math.cos(math.radians(self.flip_deg)))
        return signal
