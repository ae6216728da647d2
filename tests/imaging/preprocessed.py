"""Exams with their surveys, made once, and ways to vary an exam."""

from dataclasses import replace
from functools import cache

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.gate import enhancing_voxels
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.preprocessing import preprocess_exam
from kinemap.imaging.timing.phase_times import Timing
from kinemap.progress import finish

GRID = phantom_grid((48, 112, 160))


@cache
def surveyed_phantom():
    phantom = make_phantom(GRID)
    return phantom, preprocessing(phantom.exam)


def preprocessing(exam):
    return finish(preprocess_exam(exam))


def gate(exam, percent=50):
    return enhancing_voxels(exam, preprocessing(exam), exam.timing.early(), percent)


def plain_exam(signal, grid=None):
    """One baseline frame, then a frame every 90 s."""
    signal = np.ascontiguousarray(signal, np.float32)
    timing = Timing(len(signal), tuple(90.0 * np.arange(len(signal))))
    return Exam(signal, grid or Grid.regular(signal.shape[1:], (2, 1, 1)), timing)


def with_signal(exam, signal):
    return replace(exam, signal=np.ascontiguousarray(signal, np.float32))


def ball(grid, centre_mm, radius_mm):
    points_mm = grid.to_mm(np.moveaxis(np.indices(grid.shape), 0, -1))
    return np.linalg.norm(points_mm - centre_mm, axis=-1) <= radius_mm


def with_lesion(exam, mask, curve=(200, 560, 540, 520, 500, 480)):
    signal = exam.signal.copy()
    signal[:, mask] = np.array(curve)[:, None]
    return replace(exam, signal=signal)
