"""A phantom of known Tofts parameters, laid out like QIBA's digital reference objects.

It has a patch for each Ktrans and ve, a strip of blood at the bottom, and a clock at the top.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.imaging.perfusion.parker import parker_mm
from tests.imaging.perfusion.reference import enhancement, tissue_mm

KTRANS = (0.02, 0.05, 0.1, 0.2, 0.35)
VE = (0.05, 0.1, 0.2, 0.35, 0.5)
T1_MS, TR_MS, FLIP_DEG, HAEMATOCRIT = 1000, 5, 30, 0.45
# The strokes of a seven-segment display, in a cell of 7 x 4 pixels.
_STROKES = (
    np.s_[0, :],
    np.s_[:4, 3],
    np.s_[3:, 3],
    np.s_[6, :],
    np.s_[3:, 0],
    np.s_[:4, 0],
    np.s_[3],
)
_DIGITS = "012345 12 01346 01236 1256 02356 023456 012 0123456 012356".split()  # noqa: SIM905


@dataclass
class Reference:
    signal: np.ndarray
    times_s: np.ndarray
    artery: np.ndarray
    ktrans: np.ndarray


def reference_object(step_s=2.0, arrival_s=60.0, delay_s=0.0, noise=0.0, clock=30_000):
    """The tissue sees the bolus `delay_s` after the artery. Noise is a share of its baseline."""
    times_s = np.arange(0, arrival_s + 300, step_s)
    percent, ktrans = np.zeros((len(times_s), 1, 70, 50)), np.zeros((1, 70, 50))
    settings = {"tr_ms": TR_MS, "flip_deg": FLIP_DEG}
    for row, column in np.ndindex(len(KTRANS), len(VE)):
        patch = np.s_[..., 10 * row + 10 : 10 * row + 20, 10 * column : 10 * column + 10]
        curve = tissue_mm(times_s - arrival_s - delay_s, KTRANS[row], VE[column])
        curve *= (1 - 0.42) / (1 - HAEMATOCRIT)
        percent[patch] = enhancement(curve, T1_MS, **settings)[:, None, None, None]
        ktrans[patch] = KTRANS[row]
    blood = enhancement(parker_mm(times_s - arrival_s), 1600, **settings)
    percent[..., 60:, :] = blood[:, None, None, None]
    signal = 900 * (1 + percent / 100)
    signal[..., 60:, :] *= 0.63
    signal += np.random.default_rng(0).normal(0, 900 * noise, signal.shape)
    for frame, time_s in zip(signal[:, 0], times_s, strict=True):
        for place, digit in enumerate(f"{time_s:3.0f}"):
            for stroke in _DIGITS[int(digit)] if clock and digit != " " else "":
                frame[1:8, 2 + 6 * place : 6 + 6 * place][_STROKES[int(stroke)]] = clock
    artery = np.zeros(ktrans.shape, bool)
    artery[:, 62:68, 5:45] = True
    return Reference(signal.astype(np.float32), times_s, artery, ktrans)
