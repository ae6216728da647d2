"""Round numbers for the ticks of an axis (Heckbert's "nice numbers", 1990)."""

import math

import numpy as np

from kinemap.arrays import Doubles


def tick_step(least: float) -> float:
    """The smallest step of 1, 2 or 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next((power * each for each in (1, 2, 5) if power * each >= least), 10 * power)


def ticks_within(low: float, high: float, least_step: float) -> Doubles:
    """The round numbers from `low` up to `high`."""
    step = tick_step(least_step)
    return step * np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=np.float64)


def ticks_around(low: float, high: float, most_steps: int = 6) -> Doubles:
    """Round numbers that enclose `low` and `high`."""
    step = tick_step((high - low or 1) / most_steps)
    # A value just below a round number, such as noise around zero, is not worth a whole step.
    first = math.floor(low / step + 0.05)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1, dtype=np.float64)


def tick_label(value: float) -> str:
    return f"{value:g}".replace("-", "−")
