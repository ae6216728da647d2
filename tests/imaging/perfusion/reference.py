"""The Tofts model and the gradient echo, written plainly and apart from Kinemap's own."""

import numpy as np

from kinemap.imaging.perfusion.parker import parker_mm

FINE_S = np.arange(0, 700, 0.1)
PLASMA_MM = parker_mm(FINE_S) / (1 - 0.42)


def tissue_mm(times_s, ktrans, ve, vp=0.0):
    """By the trapezoid rule, at times from the arrival of Parker's bolus."""
    leak = []
    for time_s in times_s:
        past = time_s + 1e-9 >= FINE_S
        response = np.exp(-ktrans / ve * (time_s - FINE_S[past]) / 60)
        leak.append(np.trapezoid(PLASMA_MM[past] * response, FINE_S[past] / 60))
    return ktrans * np.array(leak) + vp * np.interp(times_s, FINE_S, PLASMA_MM, left=0)


def enhancement(concentration_mm, t1_ms=1400, tr_ms=4.5, flip_deg=20, relaxivity=4.5):
    def signal(mm):
        decay = np.exp(-tr_ms * (1 / t1_ms + relaxivity * mm / 1000))
        return (1 - decay) / (1 - np.cos(np.radians(flip_deg)) * decay)

    return 100 * (signal(concentration_mm) / signal(0) - 1)
