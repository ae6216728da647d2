"""The enhancing areas of an exam, in the order in which to look at them. This is no diagnosis."""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.lesions.blocks import widened, with_margin
from kinemap.imaging.lesions.growing import grow_lesion, is_thin, subtraction
from kinemap.imaging.lesions.lesion import Lesion, Window, corner_of
from kinemap.imaging.lesions.morphology import distance_to_mm
from kinemap.imaging.lesions.uptake import measure_uptake
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.survey import Survey
from kinemap.progress import Progress, Steps

MOST_CANDIDATES = 20
LEAST_MM3 = 30.0
"""A ball of about 4 mm."""

_STAGE = "Finding candidates"
_MOST_TRIES = 60
_PEAK_SCALE_MM = 2.0
"""Smoothing by this much dims vessels, so that thicker things are tried first."""
_SLAB_VOXELS = 2**21
_CLEARANCE_MM = 3.0
_MOST_BEYOND = 0.15
"""An area whose enhancement goes on outside the breast over more of its border is an organ's edge."""
_FULL_RISE_PERCENT = 150.0
_CONCERN = (1.0, 2.0, 3.0)
"""Of persistent, plateau and wash-out voxels."""


def find_candidates(exam: Exam, survey: Survey, enhancing: Mask) -> Steps[tuple[Lesion, ...]]:
    """Grow a lesion at each peak of the `enhancing` voxels (the colour gate) in the breasts.

    They are ranked by √volume × early rise (up to 150%) × the mean concern of their voxels.
    """
    region = survey.tissue if survey.breast is None else survey.breast
    peaks = yield from _peaks(exam, enhancing, region)
    grid, found = exam.grid, list[Lesion]()
    for attempt in range(_MOST_TRIES):
        if not len(peaks):
            break
        yield Progress(_STAGE, 0.2 + 0.8 * attempt / _MOST_TRIES)
        peak, peaks = peaks[0], peaks[1:]
        try:
            area = grow_lesion(exam, survey, grid.point(peak))
        except InputError:  # The gate was set so low that it passes what is too weak to grow.
            continue
        window = with_margin(area.window, _CLEARANCE_MM, grid)
        apart_mm = distance_to_mm(area.mask_in(window), grid.spacing_mm, _CLEARANCE_MM)
        peaks = peaks[~_among(peaks, apart_mm <= _CLEARANCE_MM, window)]
        shell = (apart_mm > 0) & (apart_mm <= _CLEARANCE_MM)
        beyond = np.count_nonzero(shell & enhancing[window] & ~region[window])
        gated_mm3 = np.count_nonzero(enhancing[area.window] & area.mask) * grid.voxel_mm3
        if (
            gated_mm3 >= LEAST_MM3
            and beyond <= _MOST_BEYOND * np.count_nonzero(shell)
            and not is_thin(area, grid)
            and not any(_repeats(area, other) for other in found)
        ):
            found.append(area)
    found.sort(key=lambda area: -_priority(exam, survey, area))
    ranked = enumerate(found[:MOST_CANDIDATES], 1)
    return tuple(replace(area, name=f"Candidate {rank}") for rank, area in ranked)


def _peaks(exam: Exam, enhancing: Mask, region: Mask) -> Steps[Array]:
    """(n, 3) the voxels that top their enhancing neighbours in the region, strongest first."""
    grid, early = exam.grid, exam.timing.early()
    margin = np.ceil(3 * _PEAK_SCALE_MM / np.array(grid.spacing_mm))
    slab = max(_SLAB_VOXELS // enhancing[0].size, 4 * int(margin[0]))
    voxels, heights = [np.empty((0, 3), int)], [np.empty(0)]
    for start in range(0, grid.shape[0], slab):
        yield Progress(_STAGE, 0.2 * start / grid.shape[0])
        slices = slice(start, start + slab)
        part = Lesion.from_mask("", enhancing[slices] & region[slices], (start, 0, 0))
        if not part.voxels:
            continue
        window = widened(part.window, margin, grid.shape)
        rise = subtraction(exam, early, window, _PEAK_SCALE_MM)
        rise = np.pad(rise * (enhancing[window] & region[window]), 1)
        tops = part.indices() - corner_of(window) + 1
        for step in np.argwhere(np.ones((3, 3, 3))) - 1:
            tops = tops[rise[*tops.T] >= rise[*(tops + step).T]]
        voxels.append(tops + corner_of(window) - 1)
        heights.append(rise[*tops.T])
    return np.concatenate(voxels)[np.argsort(-np.concatenate(heights), kind="stable")]


def _among(voxels: Array, mask: Mask, window: Window) -> Mask:
    """Which of (n, 3) voxels are set in the mask of a block."""
    # Voxels beyond the block are moved onto an empty frame around it.
    local = np.clip(voxels - corner_of(window) + 1, 0, np.array(mask.shape) + 1)
    return np.asarray(np.pad(mask, 1)[*local.T])


def _repeats(area: Lesion, other: Lesion) -> bool:
    shared = np.count_nonzero(area.mask & other.mask_in(area.window))
    return bool(3 * shared > min(area.voxels, other.voxels))


def _priority(exam: Exam, survey: Survey, area: Lesion) -> float:
    uptake = measure_uptake(exam, survey.floor, area, ColourSettings())
    concern = np.dot(uptake.shares_percent, _CONCERN) / 100 if uptake.shares_percent else 1.0
    return float(
        np.sqrt(area.voxels) * min(uptake.mean.early_percent, _FULL_RISE_PERCENT) * concern
    )
