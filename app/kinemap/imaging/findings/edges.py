"""Where exactly an outline's edge lies: at a share of its core's enhancement."""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import find_components
from kinemap.imaging.filters.morphology import distance_to_mm, filled
from kinemap.imaging.findings.rules import RULES, FindingRules
from kinemap.imaging.lesions.crops import mean_signal, widened, with_margin
from kinemap.imaging.lesions.lesion import Crop, Lesion, Origin, corner_of
from kinemap.imaging.preprocessing import Preprocessing

LEVEL_PERCENT = 50.0
_CORE_PERCENTILE = 75
_MM_PER_PERCENT = 0.25
"""How much farther an edge may move for each point by which the level is lowered."""


def subtraction(exam: Exam, signal: Array, frames: slice, crop: Crop) -> Floats:
    """Some frames of `signal` less its baseline, in a block."""
    before = mean_signal(signal, slice(exam.timing.baseline_frames), crop)
    return mean_signal(signal, frames, crop) - before


def outlined(
    exam: Exam,
    preprocessing: Preprocessing,
    body: Lesion,
    late: bool,
    level_percent: float = LEVEL_PERCENT,
    rules: FindingRules = RULES,
) -> Lesion:
    """`body` with the edge of each of its pieces at `level_percent` of that piece's core.

    An edge moves outward by a fringe at most, so that it cannot run off along a vessel or into the
    gland. Holes, such as a necrotic centre, are filled.
    """
    from scipy.ndimage import find_objects

    grid, frames = exam.grid, exam.timing.late() if late else exam.timing.early()
    reach_mm = max(rules.fringe_mm, min(grid.spacing_mm))
    reach_mm += _MM_PER_PERCENT * max(LEVEL_PERCENT - level_percent, 0)
    crop = with_margin(body.crop, reach_mm, grid)
    rise = subtraction(exam, preprocessing.denoised, frames, crop)
    labels = find_components(body.mask_in(crop), corners=True).labels()
    mask, margin = np.zeros(labels.shape, np.bool_), np.ceil(reach_mm / np.array(grid.spacing_mm))
    for number, tight in enumerate(find_objects(labels), 1):
        part = widened(tight, margin, labels.shape)
        own = labels[part] == number
        level = level_percent / 100 * np.percentile(rise[part][own], _CORE_PERCENTILE)
        near = distance_to_mm(own, grid.spacing_mm, reach_mm) <= reach_mm
        mask[part] |= near & (rise[part] >= level)
    edged = body.with_mask(filled(mask), corner_of(crop)) if mask.any() else body
    origin = Origin("grown", exam.timing.label(frames), late=late)
    return replace(edged, origin=origin, level_percent=level_percent)
