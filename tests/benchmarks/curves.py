"""Curves for the benchmarks of training and search."""

import numpy as np

from kinemap.imaging.curves import curves_at
from kinemap.imaging.phantom import make_phantom, phantom_grid
from kinemap.imaging.sampling import draw_sample
from kinemap.imaging.survey import survey_exam
from kinemap.io.exams import read_exam
from kinemap.progress import finish
from tests.samples import sample


def sample_and_tissue(exam):
    """The balanced sample that the application trains on, and all tissue curves, both by row."""
    survey = finish(survey_exam(exam))
    region = survey.tissue if survey.breast is None else survey.breast
    tissue = curves_at(exam, survey.floor, np.flatnonzero(survey.tissue))
    return draw_sample(exam, survey, region), np.ascontiguousarray(tissue)


def real_curves(name):
    return sample_and_tissue(finish(read_exam([sample(name)])))


def phantom_curves(phases, shape=(36, 112, 160)):
    times_s = (-45, *np.linspace(450 / (phases - 1), 450, phases - 1))
    return sample_and_tissue(make_phantom(phantom_grid(shape), times_s=times_s).exam)
