"""Whether the signal can show enhancement: it starts before the contrast, and runs in order."""

import numpy as np

from kinemap.arrays import Array
from kinemap.imaging.consistency.blocks import BlockSample, dilated
from kinemap.imaging.consistency.rules import RULES

_MOST_COMPARED = 12
_TOP_SHARE = 0.005


def is_shifted(sample: BlockSample) -> bool:
    """Whether much of every phase is clearly negative, as after z-scoring or subtraction."""
    below = sample.levels < -np.maximum(sample.noise, 0.02 * sample.bright.reshape(-1, 1, 1, 1))
    shares = below.reshape(len(sample), -1).mean(1)
    return bool(np.median(shares) > RULES.negative_share)


def starts_blank(sample: BlockSample) -> bool:
    """Whether the first phase holds next to nothing, as in subtractions and concentrations."""
    return bool(sample.bright[0] < RULES.blank_share * np.median(sample.bright[1:]))


def first_enhanced(sample: BlockSample) -> int:
    """The phase at which the strongest enhancement stands out most anew, whatever the scales."""
    levels = sample.levels[:, sample.tissue].astype(np.float64)
    if not levels.size:
        return 1
    logs = np.log(np.maximum(levels, 0.02 * sample.bright[:, np.newaxis]))
    top, middle = np.percentile(np.diff(logs, axis=0), (99.5, 50), axis=1)
    return int((top - middle).argmax()) + 1


def lacks_baseline(sample: BlockSample) -> bool:
    """Whether the signal changes, but never as it does when contrast arrives."""
    changes = [(_gain(sample, 0, later), _gain(sample, later, 0)) for later in _later(sample)]
    changing = max(map(max, changes)) >= RULES.least_change
    return changing and not any(_is_arrival(*change) for change in changes)


def misplaced_baseline(sample: BlockSample) -> int | None:
    """A later phase against which the first has clearly enhanced, if there is one."""
    gains = {later: _gain(sample, later, 0) for later in _later(sample)}
    phase = max(gains, key=gains.__getitem__)
    strong = gains[phase] >= 2 * RULES.strong_gain
    return phase if strong and _is_arrival(gains[phase], _gain(sample, 0, phase)) else None


def dipping_phase(sample: BlockSample, arrival: int) -> int | None:
    """A post-contrast phase that is darker than both an earlier and a later one, if there is one.

    Tissue takes contrast up and then loses it, once. Both measures are blind to motion.
    """
    levels, tissue = sample.levels[arrival:], sample.tissue
    if len(levels) < 3 or tissue.sum() < RULES.least_blocks / 4:
        return None
    gain = np.where(tissue, levels.mean(0) - sample.levels[0], 0)
    count = max(3, round(_TOP_SHARE * tissue.sum()))
    around = dilated(gain) >= np.sort(gain, axis=None)[-count] / 2
    peaks = np.sort(levels[:, around], axis=1)[:, -count:].mean(1)
    curves = [(peaks / np.median(levels[:, tissue], axis=1), RULES.peak_dip)]
    if sample.air.any():
        totals = levels[:, ~sample.air].mean(1) / sample.noise[arrival:, sample.air].mean(1)
        # A dip that the air shares is a small change of scale; one of the air alone is nothing.
        plain = levels[:, ~sample.air].mean(1)
        if _dip(plain, RULES.total_dip) is not None:
            curves.append((totals, RULES.total_dip))
    dips = (_dip(curve, depth) for curve, depth in curves)
    return next((arrival + dip for dip in dips if dip is not None), None)


def _dip(curve: Array, depth: float) -> int | None:
    sides = np.minimum(np.maximum.accumulate(curve), np.maximum.accumulate(curve[::-1])[::-1])
    dips = np.flatnonzero(sides > depth * np.abs(curve))
    return int(dips[0]) if dips.size else None


def _later(sample: BlockSample) -> list[int]:
    return sorted(set(np.linspace(1, len(sample) - 1, _MOST_COMPARED).round().astype(int).tolist()))


def _is_arrival(gain: float, loss: float) -> bool:
    return (gain >= RULES.strong_gain and gain >= RULES.strong_lead * loss) or (
        gain >= RULES.weak_gain and gain >= RULES.weak_lead * loss
    )


def _gain(sample: BlockSample, before: int, after: int) -> float:
    """The relative gain of the blocks that gain most over their brightest neighbour before."""
    base = dilated(sample.levels[before])[sample.tissue]
    if not base.size:
        return 0.0
    gain = sample.levels[after][sample.tissue] - base
    top = gain.argsort()[-max(3, round(_TOP_SHARE * base.size)) :]
    return float(gain[top].mean() / max(base[top].mean(), 0.01 * sample.bright[after]))
