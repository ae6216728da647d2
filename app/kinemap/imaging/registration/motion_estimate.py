"""A quick, rough measure of motion, to tell whether correcting it would change curves."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.registration.displacement import Displacement, voxel_axes
from kinemap.imaging.registration.motion_correction import FEWEST_VOXELS
from kinemap.imaging.registration.multiresolution import SCALES
from kinemap.imaging.registration.tracking import runs_of, track
from kinemap.progress import Steps

MATTERS_MM = 1.5
"""Less than this, or than a voxel, mixes a lesion's edge with little that it did not hold."""
MOST_RUNS = 8
FRAMES_PER_RUN = 3


@dataclass(frozen=True)
class Motion:
    """The phase that moved farthest and how far, by `reach_mm`."""

    phase: int
    distance_mm: float
    matters: bool


def estimate_motion(exam: Exam, region: Mask) -> Steps[Motion]:
    """The largest motion of the tissue in `region`, from coarse images of some of the phases."""
    if min(exam.grid.shape[1:]) < FEWEST_VOXELS:
        return Motion(0, 0.0, False)
    runs = runs_of(exam.timing)
    chosen = np.unique(np.linspace(0, len(runs) - 1, MOST_RUNS).round().astype(int))
    fields = yield from track(exam, SCALES[:-1], [runs[i][:FRAMES_PER_RUN] for i in chosen])
    return largest_motion(fields, exam.grid, region)


def largest_motion(fields: dict[int, Displacement], grid: Grid, region: Mask) -> Motion:
    distances_mm = {0: 0.0} | {phase: reach_mm(f, grid, region) for phase, f in fields.items()}
    phase = max(distances_mm, key=distances_mm.__getitem__)
    limit_mm = max(MATTERS_MM, *grid.spacing_mm[1:])
    return Motion(phase, distances_mm[phase], distances_mm[phase] >= limit_mm)


def reach_mm(field: Displacement, grid: Grid, region: Mask) -> float:
    """The distance that a fifth of a region moved by, or more: one breast of two is enough."""
    axes = voxel_axes(grid, every_mm=5)
    pairs = zip(axes, grid.spacing_mm, strict=True)
    inside = region[np.ix_(*(np.rint(positions / mm).astype(int) for positions, mm in pairs))]
    distances_mm = np.linalg.norm(field.on(axes), axis=0)[inside]
    return float(np.percentile(distances_mm, 80)) if len(distances_mm) else 0.0
