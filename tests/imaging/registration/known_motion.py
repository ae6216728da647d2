"""Known deformations, made and applied without any of the code under test.

Points and displacements are in mm along the volume's axes (z, y, x), from its first voxel.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from kinemap.imaging.exam import Exam
from kinemap.imaging.phantom.synthetic_exam import make_phantom
from kinemap.imaging.timing.phase_times import Timing
from kinemap.io.exams.opening import read_exam
from kinemap.io.masks.reading import read_mask
from kinemap.progress import finish
from tests.cases import small_phantom
from tests.samples import data_file, sample

SHIFT_MM = (4.0, -2.0, 0.0)


class Waves:
    """A sum of plane waves 12 to 25 cm long, whose largest displacement in `grid` is `most_mm`."""

    def __init__(self, grid, seed, most_mm=5.0):
        random = np.random.default_rng(seed)
        thick = np.array(grid.shape) > 1
        directions = random.normal(size=(6, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        self.numbers = 2 * np.pi * directions / random.uniform(120, 250, (6, 1))
        self.offsets = random.uniform(0, 2 * np.pi, 6)
        self.heights = random.normal(size=(6, 3)) * thick
        probes = random.uniform(size=(20_000, 3)) * (np.array(grid.shape) - 1) * grid.spacing_mm
        self.heights *= most_mm / np.linalg.norm(self(probes), axis=1).max()

    def __call__(self, points_mm):
        return np.sin((points_mm @ self.numbers.T + self.offsets).astype("f4")) @ self.heights


def deformed(volume, grid, deformation, order=3):
    """`volume` read at p + deformation(p), by splines of an `order`, in its own type."""
    spline = volume.astype(np.float32)
    if order > 1:
        spline = ndimage.spline_filter(spline, order, np.float32, mode="nearest")
    out = np.empty_like(volume)
    for z in range(len(volume)):
        indices = np.indices((1, *volume.shape[1:])).reshape(3, -1).T + np.array([z, 0, 0])
        places = indices + deformation(indices * grid.spacing_mm) / grid.spacing_mm
        values = ndimage.map_coordinates(
            spline, places.T, order=order, prefilter=False, mode="nearest"
        )
        values = values if volume.dtype.kind == "f" else np.rint(values)
        out[z] = np.maximum(values, 0).reshape(volume.shape[1:])
    return out


def with_motion(exam, deformations):
    """The exam with some phases deformed; `deformations` is by phase."""
    signal = exam.signal.copy()
    for phase, deformation in deformations.items():
        signal[phase] = deformed(signal[phase], exam.grid, deformation)
    return replace(exam, signal=signal)


def points_around(mask, grid, margin_mm=10.0):
    """Points spread evenly over a mask and a margin around it."""
    inside = np.argwhere(mask) * grid.spacing_mm
    last = (np.array(grid.shape) - 1) * grid.spacing_mm
    low, high = inside.min(axis=0) - margin_mm, inside.max(axis=0) + margin_mm
    box = np.random.default_rng(0).uniform(np.maximum(low, 0), np.minimum(high, last), (4000, 3))
    return box[KDTree(inside).query(box)[0] <= margin_mm]


def found_at(correction, phase, points_mm):
    field = correction.fields.get(phase)
    return np.zeros_like(points_mm) if field is None else field.at(points_mm)


def removed_percent(points_mm, deformation, found_mm, found_unwarped_mm=0.0):
    """How much of a deformation is gone, against what the same method finds without it."""
    left = found_mm + deformation(points_mm + found_mm) - found_unwarped_mm
    applied = deformation(points_mm)
    return 100 * (1 - np.linalg.norm(left, axis=1).mean() / np.linalg.norm(applied, axis=1).mean())


def jacobian(field, axes):
    """(nz, ny, nx): the volume that was read for each unit of volume. A fold is below 0."""
    return np.linalg.det(np.moveaxis(field.gradient(axes), (0, 1), (-2, -1)) + np.eye(3))


def mean_jacobian(field, mask, grid):
    inside = np.argwhere(mask)
    box = tuple(map(slice, inside.min(axis=0), inside.max(axis=0) + 1))
    axes = [np.arange(s.start, s.stop) * mm for s, mm in zip(box, grid.spacing_mm, strict=True)]
    return 1.0 if field is None else float(jacobian(field, axes)[mask[box]].mean())


def real_exam(name):
    """One of the breast exams, and its tumour."""
    exam = finish(read_exam([sample(name)]))
    return exam, read_mask(data_file(f"lesions/{name}.nii.gz"), exam.grid)


def first_two(exam, second=None):
    """The pre-contrast phase and the next, or `second` in its place."""
    signal = exam.signal[:2] if second is None else np.stack([exam.signal[0], second])
    return Exam(signal, exam.grid, Timing(2, exam.times_s[:2]))


def roughness(exam, mask, first=20):
    """The RMS second difference of a region's mean curve."""
    return np.sqrt(np.mean(np.diff(exam.signal[first:, mask].mean(axis=1), 2) ** 2))


def breathing_exam():
    """A liver in 75 frames, and its tumour."""
    exam = finish(read_exam([sample("madym") / "dynamic"]))
    return exam, read_mask(sample("madym") / "roi" / "tumour.hdr", exam.grid)


@cache
def moved_phantom():
    """The small phantom, whose patient shifts by 4.5 mm once the contrast is in."""
    still = small_phantom()
    moved = make_phantom(still.exam.grid, shift_mm=SHIFT_MM)
    signal = np.concatenate([still.exam.signal[:1], moved.exam.signal[1:]])
    return replace(moved, exam=replace(still.exam, signal=signal))
