from dataclasses import replace

import numpy as np
import pytest

from kinemap.errors import InputError
from kinemap.imaging.corrections import apply_corrections, corrected_timing
from kinemap.imaging.exam import Corrections, Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.frame_times import Clock, timing_from
from kinemap.imaging.timing.phase_times import Timing

SIGNAL = np.arange(4 * 8, dtype=np.int16).reshape(4, 2, 2, 2)
TIMING = timing_from(Clock("clock", np.array([0.0, 100, 200, 300])), range(4), 1)
EXAM = Exam(SIGNAL, Grid.regular((2, 2, 2), (1, 1, 1)), TIMING)


@pytest.mark.parametrize(
    ("corrections", "times_s", "baseline"),
    [
        (Corrections(), (-50, 50, 150, 250), 1),
        (Corrections((-90, 0, 60, 120)), (-90, 0, 60, 120), 2),
        (Corrections((10, 70, 130, 190)), (10, 70, 130, 190), 1),
        (Corrections(injection_s=-20), (-30, 70, 170, 270), 1),
        (Corrections(injection_s=80), (-130, -30, 70, 170), 2),
        (Corrections(baseline_frames=2), (-150, -50, 50, 150), 2),
        (Corrections(baseline_frames=2, dropped=(0,)), (-50, 50, 150), 1),
        (Corrections(dropped=(1,)), (-50, 150, 250), 1),
    ],
)
def test_times_and_baseline_follow_each_other(corrections, times_s, baseline):
    timing = apply_corrections(EXAM, corrections).timing
    assert (timing.phases, timing.times_s, timing.baseline_frames) == (
        len(times_s),
        times_s,
        baseline,
    )


def test_in_a_fast_series_the_baseline_lasts_until_the_contrast_arrives():
    timing = corrected_timing(Timing(20, None, 6), Corrections(tuple(range(0, 100, 5))))
    assert timing.baseline_frames == 6


def test_corrections_replace_each_other():
    first = apply_corrections(EXAM, Corrections(injection_s=10, dropped=(1, 2)))
    second = apply_corrections(first, Corrections(dropped=(3,)))
    undone = apply_corrections(second, Corrections())
    assert np.array_equal(first.signal, SIGNAL[[0, 3]])
    assert np.array_equal(second.signal, SIGNAL[:3])
    assert np.array_equal(undone.signal, SIGNAL)
    assert undone.timing == TIMING
    assert apply_corrections(EXAM, Corrections(injection_s=5)).signal is SIGNAL


def test_an_unaligned_phase_is_not_put_among_aligned_ones():
    aligned = replace(apply_corrections(EXAM, Corrections(dropped=(2,))), motion_corrected=True)
    assert apply_corrections(aligned, Corrections(dropped=(2, 3))).motion_corrected
    with pytest.raises(InputError, match="motion"):
        apply_corrections(aligned, Corrections())


@pytest.mark.parametrize(
    ("corrections", "cause"),
    [
        (Corrections((0, 1)), "but 2 times"),
        (Corrections((0, 60, 60, 90)), "phase 3 is not after phase 2"),
        (Corrections((0, 60, np.nan, 90)), "must be numbers"),
        (Corrections((-4, -3, -2, -1)), "after the injection"),
        (Corrections(dropped=(0,)), "before the contrast"),
        (Corrections(dropped=(1, 2, 3)), "after the injection"),
        (Corrections(dropped=(4,)), "no phase 5"),
        (Corrections(baseline_frames=4), "after the injection"),
    ],
)
def test_corrections_that_do_not_fit(corrections, cause):
    with pytest.raises(InputError, match=cause):
        apply_corrections(EXAM, corrections)
