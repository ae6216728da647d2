"""The enhancing areas of an exam, in the order in which to look at them. This is no diagnosis."""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.lesions.blocks import mean_signal, widened, with_margin
from kinemap.imaging.lesions.growing import grow_lesion, is_thin, subtraction
from kinemap.imaging.lesions.lesion import Lesion, Window, corner_of
from kinemap.imaging.lesions.morphology import distance_to_mm
from kinemap.imaging.lesions.uptake import Uptake, measure_uptake
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.survey import Survey
from kinemap.progress import Progress, Steps

MOST_CANDIDATES = 12
LEAST_MM3 = 30.0
"""A ball of about 4 mm."""

_STAGE = "Finding candidates"
_MOST_TRIES = 48
_PEAK_SCALE_MM = 2.0
"""Smoothing by this much dims vessels, so that thicker things are tried first."""
_SLAB_VOXELS = 2**21
_CLEARANCE_MM = 3.0
_MOST_BEYOND = 0.15
"""Of an area's border, how much may go on enhancing outside the breast. More is an organ's edge."""
_SMALL_MM3 = 400.0
"""A smaller area with that much border outside, enhancing or not, is skin or chest wall."""
_ALIKE = 0.85
_MOVEMENT_MM, _MOVEMENT_UNLESS, _MOVEMENT_WEIGHT = 3.0, 0.15, 0.35
_FULL_RISE_PERCENT = 150.0
_CONCERN = (1.0, 2.0, 3.0)
"""Of persistent, plateau and wash-out voxels."""


def find_candidates(exam: Exam, survey: Survey, enhancing: Mask) -> Steps[tuple[Lesion, ...]]:
    """Grow a lesion at each peak of the `enhancing` voxels (the colour gate) in the breasts.

    They are ranked by √volume × early rise (up to 150%) × the mean concern of their voxels,
    and lower if a small movement could have made them.
    """
    region = survey.tissue if survey.breast is None else survey.breast
    peaks = yield from _peaks(exam, enhancing, region)
    grid, found = exam.grid, dict[Lesion, Uptake]()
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
        inside = area.mask_in(window)
        close = distance_to_mm(inside, grid.spacing_mm, _CLEARANCE_MM) <= _CLEARANCE_MM
        peaks = peaks[~_among(peaks, close, window)]
        if np.count_nonzero(enhancing[window] & inside) * grid.voxel_mm3 < LEAST_MM3:
            continue
        border = close & ~inside
        beyond = border & ~region[window]
        if area.voxels * grid.voxel_mm3 > _SMALL_MM3:
            beyond &= enhancing[window]
        if beyond.sum() <= _MOST_BEYOND * border.sum() and not is_thin(area, grid):
            _admit(found, area, measure_uptake(exam, survey.floor, area, ColourSettings()))
    ranked = sorted(found, key=lambda area: -_priority(exam, area, found[area]))[:MOST_CANDIDATES]
    return tuple(replace(area, name=f"Candidate {rank}") for rank, area in enumerate(ranked, 1))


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


def _admit(found: dict[Lesion, Uptake], area: Lesion, uptake: Uptake) -> None:
    """Of areas that overlap, keep the earlier, unless the later is more of the same enhancement."""
    rivals = [
        other
        for other in found
        if 3 * np.count_nonzero(area.mask & other.mask_in(area.window))
        > min(area.voxels, other.voxels)
    ]
    if rivals:
        chief = max(rivals, key=lambda other: other.voxels)
        alike = uptake.mean.early_percent >= _ALIKE * found[chief].mean.early_percent
        if area.voxels <= chief.voxels or not alike:
            return
    for other in rivals:
        del found[other]
    found[area] = uptake


def _priority(exam: Exam, area: Lesion, uptake: Uptake) -> float:
    concern = np.dot(uptake.shares_percent, _CONCERN) / 100 if uptake.shares_percent else 1.0
    rise_percent = min(uptake.mean.early_percent, _FULL_RISE_PERCENT)
    doubt = _MOVEMENT_WEIGHT if _may_be_movement(exam, area) else 1.0
    return float(np.sqrt(area.voxels) * rise_percent * concern * doubt)


def _may_be_movement(exam: Exam, area: Lesion) -> bool:
    """Whether nearly all of it is no brighter than something close by was before the contrast."""
    from scipy.ndimage import maximum_filter

    window = with_margin(area.window, _MOVEMENT_MM, exam.grid)
    before = mean_signal(exam.signal, slice(exam.timing.baseline_frames), window)
    reach = np.ceil(_MOVEMENT_MM / np.array(exam.grid.spacing_mm)).astype(int)
    brighter = mean_signal(exam.signal, exam.timing.early(), window) > maximum_filter(
        before, 2 * reach + 1
    )
    return bool(brighter[area.mask_in(window)].mean() < _MOVEMENT_UNLESS)
