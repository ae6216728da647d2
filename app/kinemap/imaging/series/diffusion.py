"""The apparent diffusion coefficient (ADC), from diffusion-weighted images or a scanner's map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Floats


@dataclass(frozen=True)
class AdcRules:
    """The numbers by which an ADC map is computed or recognised."""

    least_span: float = 300.0
    """The b-values must lie so many s/mm² apart. Over less, perfusion and noise rule the slope."""
    highest_b: float = 1500.0
    """Above this the decay is no longer mono-exponential, so higher b-values are not fitted."""
    least_signal: float = 0.05
    """A voxel is fitted if, at the lowest b-value, it has this share of the 99th percentile."""
    bright_range: tuple[float, float] = (0.2, 10.0)
    """Where the 95th percentile of a map of the body lies, in 10⁻³ mm²/s. Free water has 3."""


RULES = AdcRules()


def fitted_b_values(b_values: Sequence[float]) -> tuple[float, ...]:
    """Those of some rising b-values that an ADC is fitted to. Empty if they cannot give one."""
    used = tuple(b for b in b_values if b <= RULES.highest_b)
    return used if used and used[-1] - used[0] >= RULES.least_span else ()


def trace_image(directions: Array) -> Floats:
    """The geometric mean of the images (n, z, y, x) of one b-value, which has no direction."""
    with np.errstate(divide="ignore"):
        logs = np.log(np.maximum(directions, 0), dtype=np.float32)
    return np.asarray(np.exp(logs.mean(axis=0)), np.float32)


def fit_adc(images: Array, b_values: Sequence[float]) -> Floats:
    """The ADC in 10⁻³ mm²/s, by a least-squares line through ln S against b (Stejskal-Tanner).

    `images` (n, z, y, x) have rising `b_values`. The result is 0 where the signal is too weak,
    or does not fall.
    """
    b = np.array(fitted_b_values(b_values))
    images, centred = images[: len(b)], b - b.mean()
    floor = RULES.least_signal * np.percentile(images[0], 99)
    fitted = (images[0] > floor) & (images > 0).all(axis=0)
    adc = np.zeros(images.shape[1:], np.float32)
    weights = -1000 * centred / (centred @ centred)
    adc[fitted] = np.maximum(weights @ np.log(images[:, fitted], dtype=np.float64), 0)
    return adc


def in_adc_unit(scanner_map: Array) -> Floats | None:
    """A scanner's map in 10⁻³ mm²/s, or None if its values fit no unit that scanners use.

    Headers seldom state the unit. The units lie a factor of 1000 apart, and tissue spans less
    than a factor of 50, so the values tell it.
    """
    positive = scanner_map[scanner_map > 0]
    bright = float(np.percentile(positive, 95)) if positive.size else 0.0
    low, high = RULES.bright_range
    for factor in (1e-3, 1.0, 1e3, 1e6):
        if low <= bright * factor <= high:
            return np.asarray(np.maximum(scanner_map, 0) * factor, np.float32)
    return None
