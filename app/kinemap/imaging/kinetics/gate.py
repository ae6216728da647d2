"""The colour gate: which voxels enhance credibly."""

import math

import numpy as np

from kinemap.arrays import Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import drop_small
from kinemap.imaging.kinetics.early_enhancement import (
    STEPS_PER_PERCENT,
    EarlyEnhancement,
    measure_early_enhancement,
)
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import finish

LEAST_CLUSTER_MM3 = 15.0


def enhancing_voxels(
    exam: Exam, preprocessing: Preprocessing, early: slice, percent: float
) -> Mask:
    """The tissue that rises by `percent` at the `early` frames, both raw and smoothed, clear of the
    noise, and in a cluster of at least `LEAST_CLUSTER_MM3`. Neither map nor region has a say.
    """
    least = max(math.ceil(round(percent * STEPS_PER_PERCENT, 6)), 0)
    passing = np.greater(_uptake(exam, preprocessing, early).percent, min(least, 2**16 - 1))
    return drop_small(passing, LEAST_CLUSTER_MM3 / exam.grid.voxel_mm3, corners=True)


def _uptake(exam: Exam, preprocessing: Preprocessing, early: slice) -> EarlyEnhancement:
    for known in (preprocessing.enhancement, *preprocessing.moved_enhancement):
        if known.early == early:
            return known
    enhancement = finish(
        measure_early_enhancement(
            exam, preprocessing.tissue, preprocessing.noise, preprocessing.floor, early
        )
    )
    preprocessing.moved_enhancement[:] = [enhancement]
    return enhancement
