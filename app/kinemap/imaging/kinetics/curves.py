"""A voxel's curve: its enhancement in % of its baseline."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.exam import Exam
from kinemap.jit import kernel


def to_curves(signal: Array, baseline_frames: int, floor: float) -> Floats:
    """Signals (t, n) as curves (n, t): 100 (S - S0) / max(S0, floor), S0 the baseline's mean.

    The result is stored phase by phase, so its transpose is C-contiguous.
    """
    curves = np.array(signal, np.float32, order="C")
    relate_to_baseline(curves, baseline_frames, float(floor))
    return curves.T


def curves_at(exam: Exam, floor: float, voxels: Array) -> Floats:
    """The measured curves (n, t) of the voxels with these flat indices, with no denoising."""
    signal = exam.signal.reshape(len(exam.signal), -1)
    return to_curves(signal.take(voxels, axis=1), exam.timing.baseline_frames, floor)


@kernel()
def relate_to_baseline(columns: Floats, baseline_frames: int, floor: float) -> None:
    """Turn signals (t, n) into enhancement in place."""
    count = columns.shape[1]
    baseline = np.zeros(count, np.float32)
    scale = np.empty(count, np.float32)
    for phase in range(baseline_frames):
        for voxel in range(count):
            baseline[voxel] += columns[phase, voxel]
    for voxel in range(count):
        baseline[voxel] /= np.float32(baseline_frames)
        scale[voxel] = np.float32(100) / max(baseline[voxel], np.float32(floor))
    for phase in range(len(columns)):
        for voxel in range(count):
            columns[phase, voxel] = (columns[phase, voxel] - baseline[voxel]) * scale[voxel]
