"""How well a map represents a lesion: the mean distance from its curves to their prototypes."""

from dataclasses import replace

import numpy as np

from kinemap.imaging.case.case import Magnification
from kinemap.imaging.case.sampling import MAGNIFY_STRENGTH
from kinemap.io.masks.reading import read_mask
from kinemap.progress import finish
from kinemap.workflow.analysis import choose_region, train_map, training_sample
from tests.samples import data_file

TARGETS = {"duke-153": (0.7, 0.6), "ispy1-1002": (0.7, 0.6), "ucsf-br-06": (0.85, 0.7)}
"""The most that `lesion_errors` may give."""


def read_lesion(name, case):
    return read_mask(data_file(f"lesions/{name}.nii.gz"), case.exam.grid)


def lesion_errors(case, lesion, settings):
    """By default and magnified by the lesion, each over that of a uniform sample of all tissue."""
    curves = case.curves(np.flatnonzero(lesion))  # Denoised, as those that get the labels are.

    def error(case, settings, magnification=None):
        sample = training_sample(case, settings, magnification)
        weights = finish(train_map(sample, settings)).weights
        return np.min([np.linalg.norm(curves - weight, axis=1) for weight in weights], 0).mean()

    everywhere = replace(case, region=choose_region(case.preprocessing, "tissue"))
    uniform = error(everywhere, replace(settings, sampling="uniform"))
    magnified = error(case, settings, Magnification(lesion, MAGNIFY_STRENGTH))
    return error(case, settings) / uniform, magnified / uniform
