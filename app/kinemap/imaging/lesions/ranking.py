"""How soon a candidate should be looked at. It is an order of reading, not a probability."""

from collections.abc import Iterable, Mapping

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.morphology import distance_to_mm, part_at
from kinemap.imaging.lesions.crops import mean_signal, with_margin
from kinemap.imaging.lesions.lesion import Lesion, corner_of
from kinemap.imaging.lesions.lesion_kinetics import LesionKinetics, akin
from kinemap.imaging.lesions.segmentation import SMOOTHING_MM, subtraction

_FULL_RISE_PERCENT = 150.0
_CONCERN = (1.0, 2.0, 3.0)
"""Of persistent, plateau and wash-out voxels."""
_DOUBT = 0.25
_FRINGE_MM, _FRINGE_RATIO = 2.0, 10
_MOVEMENT_MM = 3.0
_MOVEMENT_UNLESS_BRIGHTER = 0.15
_THICKEST_KNOT_MM = 4.5
"""As a radius."""
_VESSEL_FROM_MM, _VESSEL_TO_MM = 2.0, 10.0
_VESSEL_STRENGTH = 0.65
_VESSEL_VOLUME = 0.3


def in_order(exam: Exam, found: Mapping[Lesion, LesionKinetics]) -> list[Lesion]:
    """By √volume × early rise (up to 150%) × the mean concern of an area's voxels.

    What may be movement, a knot in a vessel or the fringe of a large area goes down the list, but
    is not dropped.
    """

    def priority(area: Lesion) -> float:
        shares, mean = found[area].shares_percent, found[area].mean
        concern = np.dot(shares, _CONCERN) / 100 if shares else 1.0
        rise_percent = min(mean.early_percent, _FULL_RISE_PERCENT)
        doubted = (
            _is_fringe(exam, area, found)
            or _may_be_movement(exam, area)
            or _may_be_vessel(exam, area)
        )
        return float(np.sqrt(area.voxels) * rise_percent * concern * (_DOUBT if doubted else 1))

    return sorted(found, key=priority, reverse=True)


def _is_fringe(exam: Exam, area: Lesion, others: Iterable[Lesion]) -> bool:
    near = with_margin(area.crop, _FRINGE_MM, exam.grid)
    larger = (other for other in others if other.voxels > _FRINGE_RATIO * area.voxels)
    return any(other.mask_in(near).any() and akin(exam, area, other) for other in larger)


def _may_be_movement(exam: Exam, area: Lesion) -> bool:
    """Whether nearly all of it is no brighter than something close by was before the contrast."""
    from scipy.ndimage import maximum_filter

    crop = with_margin(area.crop, _MOVEMENT_MM, exam.grid)
    before = mean_signal(exam.signal, slice(exam.timing.baseline_frames), crop)
    reach = np.ceil(_MOVEMENT_MM / np.array(exam.grid.spacing_mm)).astype(int)
    nearby = maximum_filter(before, tuple(2 * reach + 1))
    brighter = mean_signal(exam.signal, exam.timing.early(), crop) > nearby
    return bool(brighter[area.mask_in(crop)].mean() < _MOVEMENT_UNLESS_BRIGHTER)


def _may_be_vessel(exam: Exam, area: Lesion) -> bool:
    """Whether it is slim, and runs on into much more that enhances almost as strongly."""
    grid = exam.grid
    crop = with_margin(area.crop, _VESSEL_TO_MM, grid)
    inside = area.mask_in(crop)
    if distance_to_mm(~inside, grid.spacing_mm, _THICKEST_KNOT_MM).max() > _THICKEST_KNOT_MM:
        return False
    rise = subtraction(exam, exam.timing.early(), crop, SMOOTHING_MM)
    z, y, x = np.argwhere(inside)[0].tolist()
    joined = part_at(inside | (rise >= _VESSEL_STRENGTH * rise[inside].mean()), (z, y, x))
    apart = distance_to_mm(inside, grid.spacing_mm, _VESSEL_FROM_MM) > _VESSEL_FROM_MM
    rest = Lesion("", corner_of(crop), joined & apart)
    return rest.voxels > _VESSEL_VOLUME * area.voxels and akin(exam, area, rest)
