"""A body in noisy air, large enough for the checks of the pixels. Its tumour is on the right."""

from dataclasses import replace

import numpy as np

from kinemap.imaging.geometry.grid import Grid
from tests.io.exam_files import Volumes

GRID = Grid.regular((10, 64, 80), (5.0, 3.0, 3.5), centre_mm=(2, -20, 4))
STARTS_S = (0, 150, 240, 330, 420)
TIMES_S = (-105, 45, 135, 225, 315)
TUMOUR_GAINS = (1, 2.5, 2.35, 2.15, 2.0)

_left, _back, _up = np.moveaxis(GRID.to_mm(np.moveaxis(np.indices(GRID.shape), 0, -1)), -1, 0)


def _within(left, back, *radii_mm):
    offsets = (_left - left, _back - back, _up - 4)
    return sum((offset / radius) ** 2 for offset, radius in zip(offsets, radii_mm, strict=True)) < 1


BREASTS = (_within(-58, 0, 50, 85, 80) | _within(62, 0, 48, 80, 80)) & (_back < 5)
CHEST = (_back >= 5) & (abs(_left) < 115)
GLAND = _within(-58, -35, 25, 32, 30) | _within(62, -30, 20, 28, 30)
TUMOUR = _within(-64, -40, 13, 12, 12)
HEART = _within(18, 48, 30, 24, 40)


def body(seed=0, fat=90, noise=7.0):
    """Fat is suppressed unless it is made brighter than the gland's 220."""
    rng = np.random.default_rng(seed)
    tissues = (
        (BREASTS, fat, (1, 1.03, 1.04, 1.05, 1.05)),
        (CHEST, 180, (1, 1.15, 1.22, 1.26, 1.28)),
        (GLAND, 220, (1, 1.15, 1.3, 1.4, 1.47)),
        (HEART, 170, (1, 3.6, 3.0, 2.7, 2.5)),
        (TUMOUR, 220, TUMOUR_GAINS),
    )
    clean = np.zeros((5, *GRID.shape))
    for where, level, gains in tissues:
        clean[:, where] = level * np.array(gains)[:, None]
    real, imaginary = rng.normal(0, noise, (2, *clean.shape))
    return Volumes(np.hypot(clean + real, imaginary).round().astype(np.uint16), GRID.affine)


def scaled(volumes, gains):
    signal = volumes.signal * np.reshape(gains, (-1, 1, 1, 1))
    return replace(volumes, signal=signal.round().astype(np.uint16))


def with_signal(*phases):
    return Volumes(np.array(phases, np.float32), GRID.affine)


BODY = body()
