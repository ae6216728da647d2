"""One click to a lesion in 3-D."""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.geometry.grid import Point, Voxel
from kinemap.imaging.lesions.crops import (
    block_around,
    distances_mm,
    mean_signal,
    spot_at,
    with_margin,
)
from kinemap.imaging.lesions.lesion import Crop, Lesion, Origin, corner_of
from kinemap.imaging.lesions.lesion_kinetics import ENHANCING_FROM_PERCENT, course
from kinemap.imaging.lesions.segmentation import (
    CREDIBLE_NOISES,
    LEVEL_PERCENT,
    SMOOTHING_MM,
    Growth,
    region_at,
    subtraction,
)
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import Steps, finish

_AIM_MM = 2.0
"""A click means the strongest enhancement this near to it."""
_BESIDE_MM = 20.0
_BULK_MM = 2.5
"""Smoothed over this, a vessel is faint and a mass is not."""
_BULK_SHARE = 0.85
_ALIKE, _KINDRED = 0.7, 0.45
"""Of the core: how strong the bulk beside it must be, with another course and with the same."""
_SAME_COURSE = 0.15
_GAIN = 1.3
_MOST_MOVES = 3


def grow_lesion(
    exam: Exam,
    preprocessing: Preprocessing,
    point_mm: Point,
    name: str = "Lesion",
    level_percent: float = LEVEL_PERCENT,
) -> Lesion:
    return finish(growing(exam, preprocessing, point_mm, name, level_percent))


def growing(
    exam: Exam,
    preprocessing: Preprocessing,
    point_mm: Point,
    name: str = "Lesion",
    level_percent: float = LEVEL_PERCENT,
) -> Steps[Lesion]:
    """`level_percent` moves the outline between the surroundings (0) and the core (100)."""
    if (clicked := exam.grid.voxel_at(point_mm)) is None:
        raise InputError("That point lies outside the exam.")
    growth = growth_near(exam, preprocessing, clicked)
    if growth is not None:
        yield from growth.grow()
    growth = yield from widest(exam, preprocessing, clicked, growth)
    if growth is None:
        raise InputError("Nothing enhances at that point. Choose an enhancing area, or draw it.")
    if level_percent != LEVEL_PERCENT:
        yield from growth.relevel(level_percent)
    return replace(as_lesion(exam, growth, point_mm, level_percent), name=name)


def as_lesion(exam: Exam, growth: Growth, point_mm: Point, level_percent: float) -> Lesion:
    origin = Origin("grown", exam.timing.label(growth.frames))
    return replace(growth.body, origin=origin, seed_mm=point_mm, level_percent=level_percent)


def growth_near(exam: Exam, preprocessing: Preprocessing, voxel: Voxel) -> Growth | None:
    """On the early frames unless only the late ones enhance there; None if neither do."""
    grid = exam.grid
    aim_mm = max(_AIM_MM, min(grid.spacing_mm))
    crop = block_around(voxel, 2 * aim_mm, grid)
    near = distances_mm(grid.point(voxel), grid, crop) <= aim_mm
    near &= region_at(preprocessing, voxel)[crop]
    before = mean_signal(exam.signal, slice(exam.timing.baseline_frames), crop)
    before = np.maximum(smooth(before, grid.spacing_mm, SMOOTHING_MM), preprocessing.floor)
    least = np.maximum(ENHANCING_FROM_PERCENT / 100 * before, CREDIBLE_NOISES * preprocessing.noise)
    for frames in (exam.timing.early(), exam.timing.late()):
        rise = subtraction(exam, frames, crop, SMOOTHING_MM)
        if seed := _strongest(rise, near & (rise >= least), crop):
            return Growth(exam, preprocessing, frames, seed)
    return None


def widest(
    exam: Exam, preprocessing: Preprocessing, voxel: Voxel, growth: Growth | None
) -> Steps[Growth | None]:
    """A voxel may lie in a lobule, a hot spot or a necrotic centre, so grow the bulk beside it too.

    That wins if it is larger, holds the voxel, and is about as strong. Half as strong will do if
    it follows the same course in time, as the rest of a tumour does and the gland does not.
    """
    for _ in range(_MOST_MOVES):
        if (wider := (yield from _wider(exam, preprocessing, voxel, growth))) is None:
            break
        growth = wider
    return growth


def _wider(
    exam: Exam, preprocessing: Preprocessing, clicked: Voxel, growth: Growth | None
) -> Steps[Growth | None]:
    grid = exam.grid
    body = growth.body if growth else Lesion("", clicked, np.ones((1, 1, 1), bool))
    core = growth.core(body) if growth else 0.0
    crop = with_margin(body.crop, _BESIDE_MM, grid)
    rise = subtraction(exam, exam.timing.early(), crop, SMOOTHING_MM)
    inside = body.mask_in(crop)
    bulk = smooth(rise * ~inside, grid.spacing_mm, _BULK_MM)
    beside = region_at(preprocessing, clicked)[crop] & ~inside & (rise >= _KINDRED * core)
    if (seed := _strongest(bulk, beside, crop)) is None:
        return None
    gap = abs(course(exam, body) - course(exam, spot_at(seed, grid)))
    least = core * (_KINDRED if gap < _SAME_COURSE else _ALIKE)
    other = (
        growth_near(exam, preprocessing, seed)
        if bulk[beside].max() >= _BULK_SHARE * least
        else None
    )
    if other is None or not other.may_reach(clicked):
        return None
    yield from other.grow()
    more = other.body.voxels >= _GAIN * body.voxels and other.body.holds(clicked)
    return other if more and other.core(other.body) >= least else None


def _strongest(values: Floats, allowed: Mask, crop: Crop) -> Voxel | None:
    if not allowed.any():
        return None
    place = np.unravel_index(np.where(allowed, values, -np.inf).argmax(), values.shape)
    z, y, x = np.add(place, corner_of(crop)).tolist()
    return z, y, x
