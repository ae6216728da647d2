"""The enhancing areas of an exam, in the order in which to look at them. This is no diagnosis."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.morphology import distance_to_mm
from kinemap.imaging.geometry.grid import Voxel
from kinemap.imaging.kinetics.settings import KineticSettings
from kinemap.imaging.lesions.crops import spot_at, with_margin
from kinemap.imaging.lesions.lesion import Crop, Lesion, corner_of
from kinemap.imaging.lesions.lesion_kinetics import (
    OTHER_COURSE,
    LesionKinetics,
    akin,
    course,
    measure_kinetics,
)
from kinemap.imaging.lesions.peaks import STAGE, find_peaks
from kinemap.imaging.lesions.ranking import in_order
from kinemap.imaging.lesions.region_growing import as_lesion, growth_near, widest
from kinemap.imaging.lesions.segmentation import LEVEL_PERCENT, is_thin
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import Steps, relay, span

MOST_CANDIDATES = 12
LEAST_MM3 = 30.0
"""A ball of about 4 mm."""

_MOST_TRIES = 48
_HOT_SPOTS = 16
"""Only so many of the first peaks are tried as the hot spot of something larger."""
_CLEARANCE_MM = 3.0
_MOST_BEYOND = 0.15
"""Of an area's border, how much may go on enhancing outside the breast. More is an organ's edge."""
_SMALL_MM3 = 400.0
"""A smaller area with that much border outside, enhancing or not, is skin or chest wall."""
_ALIKE = 0.85


def find_candidates(
    exam: Exam, preprocessing: Preprocessing, enhancing: Mask
) -> Steps[tuple[Lesion, ...]]:
    """Grow a lesion at each peak of the `enhancing` voxels (the colour gate) in the breasts."""
    return relay(_search(exam, preprocessing, enhancing), lambda step: replace(step, stage=STAGE))


def _search(exam: Exam, preprocessing: Preprocessing, enhancing: Mask) -> Steps[tuple[Lesion, ...]]:
    region = preprocessing.tissue if preprocessing.breast is None else preprocessing.breast
    peaks = yield from span(find_peaks(exam, enhancing, region), 0, 0.2)
    grid, found = exam.grid, dict[Lesion, LesionKinetics]()
    for attempt in range(_MOST_TRIES):
        if not len(peaks):
            break
        peak, peaks = peaks[0], peaks[1:]
        done = 0.2 + 0.8 * attempt / _MOST_TRIES
        steps = _area_at(exam, preprocessing, tuple(peak.tolist()), found, attempt < _HOT_SPOTS)
        if (area := (yield from span(steps, done, done))) is None:
            continue  # The gate was set so low that it passes what is too weak to grow.
        crop = with_margin(area.crop, _CLEARANCE_MM, grid)
        inside = area.mask_in(crop)
        close = distance_to_mm(inside, grid.spacing_mm, _CLEARANCE_MM) <= _CLEARANCE_MM
        peaks = _still_open(exam, peaks, area, _among(peaks, close, crop))
        if np.count_nonzero(enhancing[crop] & inside) * grid.voxel_mm3 < LEAST_MM3:
            continue
        border = close & ~inside
        beyond = border & ~region[crop]
        if area.voxels * grid.voxel_mm3 > _SMALL_MM3:
            beyond &= enhancing[crop]
        if beyond.sum() <= _MOST_BEYOND * border.sum() and not is_thin(area, grid):
            _admit(
                exam,
                found,
                area,
                measure_kinetics(exam, preprocessing.floor, area, KineticSettings()),
            )
    ranked = in_order(exam, found)[:MOST_CANDIDATES]
    return tuple(replace(area, name=f"Candidate {rank}") for rank, area in enumerate(ranked, 1))


def _area_at(
    exam: Exam,
    preprocessing: Preprocessing,
    peak: Voxel,
    found: Iterable[Lesion],
    may_be_hot_spot: bool,
) -> Steps[Lesion | None]:
    """What a click would give, except that the lobules of an area do not each grow it again."""
    if (growth := growth_near(exam, preprocessing, peak)) is None:
        return None
    yield from growth.grow()
    near = with_margin(growth.body.crop, _CLEARANCE_MM, exam.grid)
    sizeable = growth.body.voxels * exam.grid.voxel_mm3 >= LEAST_MM3
    if may_be_hot_spot and sizeable and not any(other.mask_in(near).any() for other in found):
        growth = (yield from widest(exam, preprocessing, peak, growth)) or growth
    return as_lesion(exam, growth, exam.grid.point(peak), LEVEL_PERCENT)


def _still_open(exam: Exam, peaks: Array, area: Lesion, covered: Mask) -> Array:
    """Without the peaks that an area covers, but for a focus that washes out within the gland."""
    least, still = course(exam, area) - OTHER_COURSE, ~covered
    for place in np.flatnonzero(covered)[:_MOST_TRIES]:
        still[place] = course(exam, spot_at(tuple(peaks[place]), exam.grid)) < least
    return np.asarray(peaks[still])


def _among(voxels: Array, mask: Mask, crop: Crop) -> Mask:
    """Which of (n, 3) voxels are set in the mask of a block."""
    # Voxels beyond the block are moved onto an empty frame around it.
    local = np.clip(voxels - corner_of(crop) + 1, 0, np.array(mask.shape) + 1)
    return np.asarray(np.pad(mask, 1)[*local.T])


def _admit(
    exam: Exam, found: dict[Lesion, LesionKinetics], area: Lesion, uptake: LesionKinetics
) -> None:
    """Of areas that overlap, keep the earlier, unless the later is more of the same enhancement."""
    rivals = [
        other
        for other in found
        if 3 * area.shared_voxels(other) > min(area.voxels, other.voxels)
        and akin(exam, area, other)
    ]
    if rivals:
        chief = max(rivals, key=lambda other: other.voxels)
        alike = uptake.mean.early_percent >= _ALIKE * found[chief].mean.early_percent
        if area.voxels <= chief.voxels or not alike:
            return
    for other in rivals:
        del found[other]
    found[area] = uptake
