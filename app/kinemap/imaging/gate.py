"""The colour gate: which voxels enhance credibly."""

import numpy as np

from kinemap.arrays import Mask
from kinemap.imaging.components import drop_small
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters import smooth
from kinemap.imaging.survey import Survey


def enhancing_voxels(exam: Exam, survey: Survey, early: slice, percent: float) -> Mask:
    before = exam.signal[: exam.timing.baseline_frames].mean(axis=0, dtype=np.float32)
    rise = exam.signal[early].mean(axis=0, dtype=np.float32) - before
    passing = survey.tissue & (100 * rise >= percent * np.maximum(before, survey.floor))
    before, rise = (smooth(volume, exam.grid.spacing_mm, 0.8) for volume in (before, rise))
    passing &= 100 * rise >= percent * np.maximum(before, survey.floor)
    return drop_small(passing & (rise > 4 * survey.noise), 15 / exam.grid.voxel_mm3)
