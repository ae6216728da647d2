"""Exams that are only a protocol, for testing mappings on curves."""

import numpy as np

from kinemap.imaging.exam import Acquisition, Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.mappings import prepare_colouring
from kinemap.imaging.mappings.base import ColourSettings, MappingInput
from kinemap.imaging.timing.phase_times import Timing

STANDARD_S = (-1300, 90, 210, 330, 450)
FAST_S = tuple(range(-24, 400, 8))
GRID = Grid.regular((2, 3, 4), (3, 1, 1))


def exam_at(times_s, phases=None):
    phases = phases or len(times_s)
    baseline = sum(time <= 0 for time in times_s) if times_s else 1
    signal = np.zeros((phases, *GRID.shape), np.float32)
    return Exam(signal, GRID, Timing(phases, times_s, baseline), acquisition=Acquisition(4.5, 20))


def random_curves(times_s, count=300, seed=0):
    random = np.random.default_rng(seed)
    height, rise_s, fade_s = random.uniform((0, 20, 400), (300, 200, 3000), (count, 3)).T[..., None]
    since_s = np.maximum(times_s, 0)
    return (height * -np.expm1(-since_s / rise_s) * np.exp(-since_s / fade_s)).astype(np.float32)


def colouring(name, times_s=STANDARD_S, sample=None, exam=None, **settings):
    sample = random_curves(times_s) if sample is None else sample
    given = MappingInput(exam or exam_at(times_s), ColourSettings(name, **settings), sample)
    return prepare_colouring(given)


def curves_of(*signals):
    signal = np.array(signals, np.float32)
    return 100 * (signal / signal[:, :1] - 1)
