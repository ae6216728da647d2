"""Curves for the benchmarks of training and search."""

import numpy as np

from kinemap.imaging.case.sampling import draw_sample
from kinemap.imaging.kinetics.curves import curves_at
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.preprocessing import preprocess_exam
from kinemap.io.exams.opening import read_exam
from kinemap.progress import finish
from tests.samples import sample


def sample_and_tissue(exam):
    """The balanced sample that the application trains on, and all tissue curves, both by row."""
    preprocessing = finish(preprocess_exam(exam))
    region = preprocessing.tissue if preprocessing.breast is None else preprocessing.breast
    tissue = curves_at(exam, preprocessing.floor, np.flatnonzero(preprocessing.tissue))
    return draw_sample(exam, preprocessing, region), np.ascontiguousarray(tissue)


def real_curves(name):
    return sample_and_tissue(finish(read_exam([sample(name)])))


def phantom_curves(phases, shape=(36, 112, 160)):
    times_s = (-45, *np.linspace(450 / (phases - 1), 450, phases - 1))
    return sample_and_tissue(make_phantom(phantom_grid(shape), times_s=times_s).exam)
