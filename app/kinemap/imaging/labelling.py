"""Every tissue voxel's nearest prototype."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.curves import curves_at
from kinemap.imaging.exam import Exam
from kinemap.imaging.survey import Survey
from kinemap.learning.nearest import Search
from kinemap.progress import Progress, Steps


def label_voxels(exam: Exam, survey: Survey, weights: Floats) -> Steps[Array]:
    """A uint16 volume: 0 where there is no tissue, else the nearest prototype's index plus 1."""
    search = Search(weights)
    labels = np.zeros(exam.grid.shape, np.uint16)
    for z, tissue in enumerate(survey.tissue):
        yield Progress("Mapping the voxels", z / len(labels))
        curves = curves_at(exam, survey.floor, np.flatnonzero(tissue) + z * tissue.size)
        labels[z][tissue] = search.by_feature(curves.T) + 1
    return labels
