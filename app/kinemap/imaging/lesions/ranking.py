"""How soon a candidate should be looked at. It is an order of reading, not a probability."""

from collections.abc import Mapping

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.lesions.blocks import mean_signal, with_margin
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.morphology import distance_to_mm, part_at
from kinemap.imaging.lesions.outline import SMOOTHING_MM, subtraction
from kinemap.imaging.lesions.uptake import Uptake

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


def in_order(exam: Exam, found: Mapping[Lesion, Uptake]) -> list[Lesion]:
    """By `priority`. The fringes of a large area, which are seen with it, go down the list."""

    def rank(area: Lesion) -> float:
        near = with_margin(area.window, _FRINGE_MM, exam.grid)
        larger = (other for other in found if other.voxels > _FRINGE_RATIO * area.voxels)
        fringe = any(other.mask_in(near).any() for other in larger)
        return priority(exam, area, found[area]) * (_DOUBT if fringe else 1.0)

    return sorted(found, key=rank, reverse=True)


def priority(exam: Exam, area: Lesion, uptake: Uptake) -> float:
    """√volume × early rise (up to 150%) × the mean concern of its voxels.

    What may be movement or a knot in a vessel goes down the list, but is not dropped.
    """
    concern = np.dot(uptake.shares_percent, _CONCERN) / 100 if uptake.shares_percent else 1.0
    rise_percent = min(uptake.mean.early_percent, _FULL_RISE_PERCENT)
    doubt = _DOUBT if _may_be_movement(exam, area) or _may_be_vessel(exam, area) else 1.0
    return float(np.sqrt(area.volume_cc(exam.grid)) * rise_percent * concern * doubt)


def _may_be_movement(exam: Exam, area: Lesion) -> bool:
    """Whether nearly all of it is no brighter than something close by was before the contrast."""
    from scipy.ndimage import maximum_filter

    window = with_margin(area.window, _MOVEMENT_MM, exam.grid)
    before = mean_signal(exam.signal, slice(exam.timing.baseline_frames), window)
    reach = np.ceil(_MOVEMENT_MM / np.array(exam.grid.spacing_mm)).astype(int)
    nearby = maximum_filter(before, tuple(2 * reach + 1))
    brighter = mean_signal(exam.signal, exam.timing.early(), window) > nearby
    return bool(brighter[area.mask_in(window)].mean() < _MOVEMENT_UNLESS_BRIGHTER)


def _may_be_vessel(exam: Exam, area: Lesion) -> bool:
    """Whether it is slim, and runs on into much more that enhances almost as strongly."""
    grid = exam.grid
    window = with_margin(area.window, _VESSEL_TO_MM, grid)
    inside = area.mask_in(window)
    if distance_to_mm(~inside, grid.spacing_mm, _THICKEST_KNOT_MM).max() > _THICKEST_KNOT_MM:
        return False
    rise = subtraction(exam, exam.timing.early(), window, SMOOTHING_MM)
    z, y, x = np.argwhere(inside)[0].tolist()
    joined = part_at(inside | (rise >= _VESSEL_STRENGTH * rise[inside].mean()), (z, y, x))
    apart = distance_to_mm(inside, grid.spacing_mm, _VESSEL_FROM_MM) > _VESSEL_FROM_MM
    return bool(np.count_nonzero(joined & apart) > _VESSEL_VOLUME * area.voxels)
