"""Whether the signal can show enhancement: it starts before the contrast, and runs in order."""

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.consistency.blocks import BlockSample
from kinemap.imaging.consistency.rules import RULES
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES

_MOST_COMPARED = 12
_MOST_STEPS = 500
_TOP_SHARE = 0.005
_PEAK_SHARE = 0.02


def is_shifted(sample: BlockSample) -> bool:
    """Whether much of every phase is clearly negative, as after z-scoring or subtraction."""
    below = sample.levels < -np.maximum(sample.noise, 0.02 * sample.bright.reshape(-1, 1, 1, 1))
    shares = below.reshape(len(sample), -1).mean(1)
    return bool(np.median(shares) > RULES.negative_share)


def are_subtractions(sample: BlockSample) -> bool:
    """Whether the noise is that of a difference, and the first phase already shows enhancement."""
    empty = (sample.noise == 0).reshape(len(sample), -1).mean(1)
    if np.median(sample.negative + sample.zero - empty) < RULES.speckle_share:
        return False
    first, grain = sample.levels[0], sample.noise[0][sample.noise[0] > 0]
    above = first[first > (2 * np.median(grain) if grain.size else np.inf)]
    if above.size and np.percentile(above, 99) > RULES.sparse_ratio * np.percentile(above, 25):
        return True
    rises = [(_rise(sample, 0, later)[0], _rise(sample, later, 0)[0]) for later in _later(sample)]
    fades = max(loss for _, loss in rises) > RULES.least_change * first.max()
    return bool(fades) and not any(gain > RULES.strong_lead * loss for gain, loss in rises)


def starts_blank(sample: BlockSample) -> bool:
    """Whether the first phase holds next to nothing, as in subtractions and concentrations."""
    return bool(sample.bright[0] < RULES.blank_share * np.median(sample.bright[1:]))


def first_enhanced(sample: BlockSample) -> int:
    """The phase at which the strongest enhancement stands out most anew, whatever the scales."""
    sample = sample.equalised
    gains = [_gain(sample, phase, phase + 1) for phase in range(min(len(sample), _MOST_STEPS) - 1)]
    return int(np.argmax(gains)) + 1


def lacks_baseline(sample: BlockSample) -> bool:
    """Whether the signal changes, but never as it does when contrast arrives."""
    gains, losses = np.transpose(
        [(_gain(sample, 0, n), _gain(sample, n, 0)) for n in _later(sample)]
    )
    # Nothing is ever darker than before contrast. Single frames of a fast series may seem so.
    loss = np.median(losses) if len(sample) >= FAST_FROM_PHASES else losses.max()
    changing = max(gains.max(), losses.max()) >= RULES.least_change
    return bool(changing and not _is_arrival(gains.max(), loss))


def misplaced_baseline(sample: BlockSample) -> int | None:
    """A later phase against which the first has clearly enhanced, if there is one."""
    stored, sample = sample, sample.equalised
    gains = {later: _gain(sample, later, 0) for later in _later(sample)}
    phase = max(gains, key=gains.__getitem__)
    strong = min(gains[phase], _gain(stored, phase, 0)) >= RULES.reversed_gain
    return phase if strong and gains[phase] >= 2 * _gain(sample, 0, phase) else None


def dipping_phase(sample: BlockSample, arrival: int) -> int | None:
    """A post-contrast phase that is darker than both an earlier and a later one, if there is one.

    Tissue takes contrast up and then loses it, once. That is judged in the blocks that enhance
    most, each with its neighbours, and in the whole image, so that motion hardly counts.
    """
    levels, tissue = sample.levels[arrival:], sample.tissue
    if len(levels) < 3 or tissue.sum() < RULES.least_blocks / 4:
        return None
    totals, top = levels.mean((1, 2, 3)), _most_enhancing(sample, arrival)
    dips = np.zeros(len(levels), np.bool_)
    if top.any():
        peaks = sample.brightest_near[arrival:, top] / totals[:, np.newaxis]
        dips |= _dips(peaks, RULES.peak_dip).mean(1) > 0.5
    if sample.air.any():  # A dip that the air shares is a small change of scale.
        noise = sample.noise[arrival:, sample.air].mean(1)
        dips |= _dips(totals, RULES.total_dip) & _dips(totals / noise, RULES.total_dip)
    return arrival + int(dips.argmax()) if dips.any() else None


def runs_backward(sample: BlockSample, arrival: int) -> bool:
    """Whether the most enhancing tissue brightens after the arrival while most tissue fades.

    In the true order, vessels and tumours fade while the rest still takes contrast up.
    """
    levels, tissue = sample.levels[[arrival, -1]], sample.tissue
    if tissue.sum() < RULES.least_blocks / 4 or not (top := _most_enhancing(sample, arrival)).any():
        return False
    (first, last), (first_peak, last_peak) = np.median(levels[:, tissue], 1), levels[:, top].mean(1)
    noise = sample.noise[[arrival, -1]][:, sample.air].sum(1)
    small_step = min(1.0, noise[1] / noise[0]) if noise.all() else 1.0
    return bool(first * small_step > RULES.backward_fade * last and last_peak > first_peak)


def _most_enhancing(sample: BlockSample, arrival: int) -> Mask:
    gain = np.where(sample.tissue, sample.levels[arrival:].mean(0) - sample.levels[0], 0)
    least = np.sort(gain, axis=None)[-max(3, round(_PEAK_SHARE * sample.tissue.sum()))]
    return np.asarray(gain >= max(least, gain.max() / 3, 1e-9))


def _dips(curves: Array, depth: float) -> Mask:
    """Where curves (t, ...) lie below both an earlier and a later value by a factor."""
    sides = np.minimum(np.maximum.accumulate(curves), np.maximum.accumulate(curves[::-1])[::-1])
    return np.asarray(sides > depth * np.abs(curves))


def _later(sample: BlockSample) -> list[int]:
    return sorted(set(np.linspace(1, len(sample) - 1, _MOST_COMPARED).round().astype(int).tolist()))


def _is_arrival(gain: float, loss: float) -> bool:
    return (gain >= RULES.strong_gain and gain >= RULES.strong_lead * loss) or (
        gain >= RULES.weak_gain and gain >= RULES.weak_lead * loss
    )


def _gain(sample: BlockSample, before: int, after: int) -> float:
    rise, base = _rise(sample, before, after)
    return rise / max(base, 0.01 * float(sample.bright[after]))


def _rise(sample: BlockSample, before: int, after: int) -> tuple[float, float]:
    """The gain and the base of the blocks that rise most above their brightest neighbour."""
    base = sample.brightest_near[before][sample.tissue]
    if not base.size:
        return 0.0, 0.0
    gain = sample.levels[after][sample.tissue] - base
    count = min(base.size, max(3, round(_TOP_SHARE * base.size)))
    top = gain.argpartition(-count)[-count:]
    return float(gain[top].mean()), float(base[top].mean())
