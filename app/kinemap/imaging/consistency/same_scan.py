"""Which phases are the same scan of the same anatomy, unlike maps, subtractions and labels."""

import numpy as np

from kinemap.imaging.consistency.blocks import BlockSample, dilated
from kinemap.imaging.consistency.rules import RULES
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES

_REACH = 8
"""Each phase is compared with the last two phases of this many of the latest groups."""


def same_scan(sample: BlockSample) -> list[int]:
    """The largest set of phases that are linked by being alike. Plain images win a tie."""
    groups: list[list[int]] = []
    for phase in range(len(sample)):
        homes = [g for g in groups[-_REACH:] if any(_alike(sample, o, phase) for o in g[:-3:-1])]
        groups = [group for group in groups if group not in homes]
        groups.append([*sorted(other for home in homes for other in home), phase])

    def merit(group: list[int]) -> tuple[float, ...]:
        odd = float(np.mean(sample.zero[group] + sample.negative[group]))
        plain = odd < (sample.zero + sample.negative).min() + RULES.unlike_negatives
        return len(group) > 1 and plain, len(group), -odd

    return max(groups, key=merit)


def holds_labels(sample: BlockSample) -> bool:
    """Whether every phase is a mask or a label volume."""
    few = (sample.distinct <= RULES.most_labels) & (sample.zero > 0.3)
    # A phantom without noise has few values too, but larger ones, and they enhance.
    peaks = sample.levels.reshape(len(sample), -1).max(1)
    coded = peaks.max() <= RULES.most_labels or (peaks.max() <= 255 and sample.distinct.max() <= 2)
    return bool(few.all() and coded and peaks.max() > 0)


def _alike(sample: BlockSample, one: int, other: int) -> bool:
    pair = [one, other]
    labels = sample.distinct[pair] <= RULES.most_labels
    if (
        np.ptp(sample.zero[pair]) > RULES.unlike_zeros
        or np.ptp(sample.negative[pair]) > RULES.unlike_negatives
        or (labels.any() and sample.distinct[pair].max() > 4 * RULES.most_labels)
    ):
        return False
    a, b = (sample.levels[phase] / np.float32(sample.bright[phase]) for phase in pair)
    if (
        max(a.std(), b.std()) > 0.1
        and min(a.std(), b.std()) > 0
        and np.corrcoef(a.ravel(), b.ravel())[0, 1] < RULES.least_correlation
    ):
        return False
    tissue = sample.tissue
    if tissue.sum() < RULES.least_blocks / 4:
        return True
    # The floor keeps noise from counting, and the dilation keeps motion from it.
    a, b = np.maximum(a, 0) + np.float32(0.02), np.maximum(b, 0) + np.float32(0.02)
    b /= np.median(b[tissue] / a[tissue])
    limits = RULES.unlike_fast if len(sample) >= FAST_FROM_PHASES else RULES.unlike
    up, down = (a / dilated(b))[tissue], (b / dilated(a))[tissue]
    return all(min(np.mean(up > ratio), np.mean(down > ratio)) <= share for ratio, share in limits)
