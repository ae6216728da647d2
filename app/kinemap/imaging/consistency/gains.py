"""Whether the phases are on one scale, with fat and the background noise as witnesses.

A receiver's gain multiplies everything, the noise in the air included. Contrast leaves that noise
alone, brightens fat a little and darkens nothing.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.consistency.blocks import BlockSample
from kinemap.imaging.consistency.rules import RULES
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES

_SECTORS_ACROSS = 4
_LEAST_IN_SECTOR = 20
_LEAST_SECTORS = 3
_CLASSES = 5


@dataclass(frozen=True)
class GainEstimate:
    """By how much each phase is too bright. `unsure` is the first phase whose step is disputed."""

    gains: tuple[float, ...]
    unsure: int | None = None


def estimate_gains(sample: BlockSample, arrival: int) -> GainEstimate | None:
    """None if all phases are on one scale. `arrival` is the first that may have enhanced."""
    if sample.tissue.sum() < RULES.least_blocks / 4:
        return None
    classes = _tissue_steps(sample)
    fat, (noise, quietest) = classes.min(1), _noise_steps(sample)
    least = log(RULES.least_step)
    fast = len(sample) >= FAST_FROM_PHASES
    if fast:
        least = max(least, RULES.outlier_steps * float(np.median(np.abs(classes))))
        if not np.median(np.nan_to_num(np.abs(noise), nan=1)) < least / RULES.outlier_steps:
            noise[:] = np.nan
    # Motion can darken the blocks that it leaves, but not the whole image.
    whole = np.diff(np.log(np.maximum(sample.levels.mean((1, 2, 3), np.float64), 1e-30)))
    steps, unsure = np.zeros(len(fat)), []
    rise = 0.0
    for step, (own, air) in enumerate(zip(fat, noise, strict=True)):
        arriving = step < arrival
        if air <= -least or air >= max(least, log(RULES.least_noise_rise)):
            most = RULES.fat_rise_at_arrival if arriving else RULES.fat_rise
            sure = log(RULES.sure_step)
            unanimous = air < -sure or quietest[step] >= max(sure, air - log(RULES.noise_agreement))
            if air > max(0, 2 * quietest[step]) and arriving and own <= log(most):
                pass  # Ghosts of the tissue that enhances.
            elif unanimous and log(RULES.fat_darkening) <= own - air <= log(most):
                steps[step] = air
            # More noise on the same tissue is ghosting, or a shorter scan.
            elif abs(own) >= least or (air < 0 and not fast):
                steps[step] = air
                unsure.append(step + 1)
        # Air of a count or two shows a step, but not its size.
        elif not fast and quietest[step] >= least and own > 2 * log(RULES.fat_rise_at_arrival):
            steps[step] = own
            unsure.append(step + 1)
        elif own < 0 and not arriving and whole[step] > own / 3:
            pass
        elif step >= fast and np.median(classes[step]) <= -least * (1 + fast):
            steps[step] = np.median(classes[step])
            unsure.append(step + 1)
        elif (not (fast or arriving) and np.sort(classes[step])[1] <= -least) or (
            abs(own) >= least and _is_abrupt(classes, step, arrival, rise, air, fast)
        ):
            steps[step] = own
            unsure.append(step + 1)
        rise = max(0.0, own - steps[step])
    if not steps.any():
        return None
    # The way back from a single bright or dark phase counts even if it seems a little shorter.
    beside = np.convolve(steps, (1, 0, 1))[1:-1]
    steps = np.where((steps == 0) & (noise * beside < 0) & (abs(noise) > least / 2), noise, steps)
    levels = np.concatenate([[0.0], np.cumsum(steps)])
    levels -= np.sort(levels)[len(levels) // 2]
    levels[np.abs(levels) < log(RULES.least_step) / 2] = 0
    return GainEstimate(tuple(np.exp(levels).round(3).tolist()), min(unsure, default=None))


def _is_abrupt(
    classes: Doubles, step: int, arrival: int, earlier_rise: float, air: float, fast: bool
) -> bool:
    """Whether all tissue changes alike and at once, which enhancement does not."""
    own = classes[step].min()
    slack = max(log(RULES.least_step) / 2, abs(own) / (3 if fast else 2))
    if (classes[step].max() if fast else np.median(classes[step])) - own > slack:
        return False
    if fast:
        # The first frame may be taken before the steady state.
        beside = np.abs(classes[max(0, step - 1) : step + 2].min(1)).sum() - abs(own)
        undone = np.any(classes[step + 1 : step + 2].max(1) < -own / 2)
        expected = step == arrival - 1 or (step == 0 and own < 0)
        return not expected and (beside < abs(own) / 3 or bool(undone))
    if step == arrival - 1:
        # With the noise unchanged this is enhancement. With no air to tell, it is if it varies.
        return bool(np.isnan(air) and np.ptp(classes[step]) < 0.02 and own < log(2))
    return bool(own > earlier_rise + log(RULES.least_step) / 2)


def _tissue_steps(sample: BlockSample) -> Doubles:
    """(t − 1, classes): the median log ratio of each class of brightness. The least is fat's."""
    order = sample.typical[sample.tissue].argsort()
    levels = sample.levels[:, sample.tissue][:, order]
    steps = np.diff(np.log(np.maximum(levels, 1e-3 * sample.bright[:, np.newaxis])), axis=0)
    return np.transpose([np.median(part, 1) for part in np.array_split(steps, _CLASSES, axis=1)])


def _noise_steps(sample: BlockSample) -> tuple[Doubles, Doubles]:
    """(t − 1,): the log ratio of the background noise or NaN, and that of its quietest part.

    Ghosts of the heart cross only some sectors of the air, so the closest half of them decides.
    Ghosts only add, while a gain raises the quietest sectors too.
    """
    _, rows, columns = np.nonzero(sample.air)
    _, height, width = sample.air.shape
    sectors = _SECTORS_ACROSS * (rows * _SECTORS_ACROSS // height)
    sectors += columns * _SECTORS_ACROSS // width
    members = [sectors == sector for sector in np.unique(sectors)]
    members = [member for member in members if member.sum() >= _LEAST_IN_SECTOR]
    if len(members) < _LEAST_SECTORS:
        return np.full(len(sample) - 1, np.nan), np.zeros(len(sample) - 1)
    grains = sample.noise[:, sample.air].astype(np.float64)
    shares = grains / grains.mean(1, keepdims=True)
    error = np.diff(shares, axis=0).std(1) / np.sqrt(len(sectors) / 2)

    def agreed(values: Doubles) -> tuple[Doubles, Doubles]:
        means = [values[:, member].mean(1) for member in members]
        own = np.sort(np.diff(np.log(np.maximum(means, 1e-30))), axis=0)
        half = max(2, (len(own) + 1) // 2)
        windows = np.lib.stride_tricks.sliding_window_view(own, half, axis=0)
        closest = windows[np.ptp(windows, axis=2).argmin(0), np.arange(own.shape[1])]
        close = np.ptp(closest, axis=1) <= 2 * log(RULES.noise_agreement)
        reach = np.maximum(1.5 * np.ptp(closest, axis=1), 2.5 * error * np.sqrt(half))
        near = np.abs(own - closest.mean(1)) <= reach + 1e-9
        estimate = (own * near).sum(0) / near.sum(0)
        sound = close & (error <= RULES.noise_error)
        return np.where(sound, estimate, np.nan), own[len(own) // 8] + 2 * error

    grain, quietest = agreed(grains)
    if sample.negative.min() > 0.02:  # Signed noise has a grain but no level.
        return grain, quietest
    level, quietest = agreed(sample.levels[:, sample.air].astype(np.float64))
    both = np.abs(level - grain) <= log(RULES.noise_agreement) + np.abs(level) / 4
    # A little dark patch may be lung or fat, whose signal rises with the contrast.
    if sample.air.mean() < RULES.ample_air or len(members) < 2 * _LEAST_SECTORS:
        both &= (level < log(RULES.least_step)) | (level > log(RULES.fat_rise_at_arrival))
    return np.where(both, (level + grain) / 2, np.nan), quietest
