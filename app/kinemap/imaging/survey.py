"""What is learned about an exam once, before any map: its noise, its tissue and its breasts."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters import smooth
from kinemap.progress import Progress, Steps


@dataclass(frozen=True, eq=False)
class Survey:
    """`noise` is one frame's standard deviation, and `floor` the least divisor of a curve."""

    noise: float
    floor: float
    tissue: Mask
    breast: Mask | None


def survey_exam(exam: Exam) -> Steps[Survey]:
    yield Progress("Finding the tissue", 0.0)
    first, last = exam.signal[0], exam.signal[-1]
    change = last[::2, ::2].astype(np.float32) - first[::2, ::2]
    steps = np.abs(np.diff(change))[first[::2, ::2, 1:] > first.mean()]
    noise = max(float(np.median(steps)) * 0.74 if steps.size else 0.0, 1e-3)
    tissue = smooth(np.maximum(first, last), exam.grid.spacing_mm, 0.8) > 3.5 * noise
    return Survey(noise, 4 * noise, tissue, None)
