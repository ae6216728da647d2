"""Two visits at the same times after injection, so that a new protocol is not read as a change."""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.lesions.crops import mean_signal, shape_of
from kinemap.imaging.lesions.lesion import Crop, corner_of
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.imaging.timing.phase_times import Timing
from kinemap.imaging.timing.protocols import post_contrast_s, resampling, span_label

SAME_WITHIN_S = 10.0

Times = tuple[float, ...]
"""Of post-contrast phases."""


def times_of(timing: Timing) -> Times:
    return post_contrast_s(timing, "A comparison with a prior exam")


def same_times(first_s: Times, second_s: Times) -> bool:
    return len(first_s) == len(second_s) and np.allclose(first_s, second_s, 0, SAME_WITHIN_S)


def common_times(*each_s: Times) -> Times:
    """The times of the exam with the fewest phases, held within the span that all cover.

    That exam is read as it was scanned, and the others are interpolated, which they bear better.
    """
    first_s, second_s = max(each_s, key=min), min(each_s, key=max)
    start_s, end_s = first_s[0], second_s[-1]
    if start_s > end_s + SAME_WITHIN_S:
        raise InputError(
            "The exams cannot be compared, as they share no time after the injection: one was "
            f"scanned at {span_label(first_s)} and the other at {span_label(second_s)}."
        )
    fewer = min(each_s, key=lambda times: (len(times), times))
    return tuple(np.unique(np.minimum(np.maximum(fewer, start_s), end_s)).tolist())


def carrying(source: Timing, target: Timing) -> Floats:
    """(source phases, target phases): `curves @ this` are the curves in the other exam."""
    weights = np.zeros((source.phases, target.phases), np.float32)
    after = resampling(times_of(source), times_of(target))
    weights[source.baseline_frames :, target.baseline_frames :] = after
    return weights


def block_at_times(
    exam: Exam, preprocessing: Preprocessing, crop: Crop, times_s: Times
) -> tuple[Exam, Preprocessing]:
    """A block of an exam, as one baseline and a phase at each of `times_s`."""
    signal, denoised = (
        _at_times(each, exam.timing, crop, times_s)
        for each in (exam.signal, preprocessing.denoised)
    )
    affine = exam.grid.affine.copy()
    affine[:3, 3] = exam.grid.to_mm(corner_of(crop))
    grid = Grid(shape_of(crop), affine, exam.grid.oriented)
    breast = None if preprocessing.breast is None else preprocessing.breast[crop]
    block = Exam(signal, grid, Timing(len(signal), (min(0.0, times_s[0] - 1), *times_s)))
    tissue = preprocessing.tissue[crop]
    inner = replace(preprocessing, denoised=denoised, tissue=tissue, breast=breast, anatomy=None)
    return block, inner


def _at_times(signal: Array, timing: Timing, crop: Crop, times_s: Times) -> Floats:
    first = timing.baseline_frames
    block = np.empty((1 + len(times_s), *shape_of(crop)), np.float32)
    block[:] = mean_signal(signal, slice(first), crop)
    for out, weights in zip(block[1:], resampling(times_of(timing), times_s).T, strict=True):
        for phase in np.flatnonzero(weights):
            out += weights[phase] * (signal[first + phase][crop] - block[0])
    return block
