"""The curves that a map is trained on."""

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.imaging.curves import curves_at
from kinemap.imaging.exam import Exam
from kinemap.imaging.survey import Survey

SAMPLE_SIZE = 40_000
MAGNIFY_STRENGTH = 0.8


def draw_sample(
    exam: Exam,
    survey: Survey,
    region: Mask,
    *,
    balanced: bool = True,
    seed: int = 0,
    magnify: Mask | None = None,
    strength: float = MAGNIFY_STRENGTH,
) -> Floats:
    """Curves (n, t) from `region`; a share `strength` of them comes from `magnify`, if given."""
    random = np.random.default_rng(seed)
    voxels = np.flatnonzero(region)
    if balanced and len(voxels):
        signal = exam.signal.reshape(len(exam.signal), -1)
        voxels = random.choice(voxels, 10 * SAMPLE_SIZE)
        rise = signal[exam.timing.early().start, voxels] - signal[0, voxels].astype(np.float64)
        weights = np.maximum(rise / survey.noise, 2) ** 2
        voxels = random.choice(voxels, SAMPLE_SIZE, p=weights / weights.sum())
    elif len(voxels):
        voxels = random.choice(voxels, SAMPLE_SIZE)
    if magnify is not None:
        count = int(strength * len(voxels))
        voxels[:count] = random.choice(np.flatnonzero(magnify), count)
    return np.ascontiguousarray(curves_at(exam, survey.floor, random.permutation(voxels)))
