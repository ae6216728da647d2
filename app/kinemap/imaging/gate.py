"""The colour gate: which voxels enhance credibly."""

import math

import numpy as np

from kinemap.arrays import Mask
from kinemap.imaging.components import drop_small
from kinemap.imaging.exam import Exam
from kinemap.imaging.survey import Survey
from kinemap.imaging.uptake import STEPS_PER_PERCENT, Uptake, measure_uptake
from kinemap.progress import finish

LEAST_CLUSTER_MM3 = 15.0


def enhancing_voxels(exam: Exam, survey: Survey, early: slice, percent: float) -> Mask:
    """The tissue that rises by `percent` at the `early` frames, both raw and smoothed, clear of the
    noise, and in a cluster of at least `LEAST_CLUSTER_MM3`. Neither map nor region has a say.
    """
    least = max(math.ceil(round(percent * STEPS_PER_PERCENT, 6)), 0)
    passing = np.greater(_uptake(exam, survey, early).percent, min(least, 2**16 - 1))
    return drop_small(passing, LEAST_CLUSTER_MM3 / exam.grid.voxel_mm3, corners=True)


def _uptake(exam: Exam, survey: Survey, early: slice) -> Uptake:
    for known in (survey.uptake, *survey.moved_uptake):
        if known.early == early:
            return known
    uptake = finish(measure_uptake(exam, survey.tissue, survey.noise, survey.floor, early))
    survey.moved_uptake[:] = [uptake]
    return uptake
