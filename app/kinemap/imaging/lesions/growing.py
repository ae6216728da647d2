"""One click to a lesion in 3-D.

The outline lies halfway between the enhancement of the lesion's core and that of its surroundings,
on the smoothed subtraction. Whatever hangs on by a neck no thicker than a vessel is cut off, and a
lesion that starts in the breast stays in it.
"""

from dataclasses import replace

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters import smooth
from kinemap.imaging.grid import Grid, Point, Voxel
from kinemap.imaging.lesions.blocks import (
    block_around,
    distances_mm,
    mean_signal,
    union,
    widened,
    with_margin,
)
from kinemap.imaging.lesions.lesion import Lesion, Window, corner_of, overlap, relative
from kinemap.imaging.lesions.morphology import distance_to_mm, filled, part_at
from kinemap.imaging.lesions.uptake import ENHANCING_FROM_PERCENT
from kinemap.imaging.survey import Survey

LEVEL_PERCENT = 50.0
VESSEL_RADIUS_MM = 2.5

SMOOTHING_MM = 0.7
_AIM_MM = 2.0
"""A click means the strongest enhancement this near to it."""
_REACH_MM = 20.0
_FARTHEST_MM = 120.0
_FIRST_SHARE = 0.7
_SETTLED = 0.04
_SMALL_RISE = 0.12
_PROBE_SHARE, _PROBE_GAIN, _PROBE_ALIKE = 0.52, 1.6, 0.85
_CREDIBLE_NOISES = 3.0
_CORE_PERCENTILE = 75
_SURROUNDINGS_MM = (2.0, 5.0)
_SURROUNDINGS_PERCENTILE = 65
_MOST_SURROUNDINGS = 0.5
"""Of the core. Anything stronger is more of the lesion, not the tissue around it."""
_NECK_SHARE = 0.7
"""Of a small lesion's thickness. A thinner neck is cut."""
_LONGEST_THIN = 3.0
"""Thicknesses."""
_MARGIN_MM = 1.5
"""Kept beyond the lesion's smooth body, for lobules and the roots of spicules."""
_MOST_ROUNDS = 6


def grow_lesion(
    exam: Exam,
    survey: Survey,
    point_mm: Point,
    name: str = "Lesion",
    level_percent: float = LEVEL_PERCENT,
) -> Lesion:
    """`level_percent` moves the outline between the surroundings (0) and the core (100)."""
    grid = exam.grid
    if grid.voxel_at(point_mm) is None:
        raise InputError("That point lies outside the exam.")
    frames, seed = _aim(exam, survey, point_mm)
    growth = _Growth(exam, survey, frames, seed)
    body = growth.grow()
    if level_percent != LEVEL_PERCENT:
        body = growth.moved_to(growth.level(body, level_percent), body)
    origin = f"Grown at {level_percent:g}% of its enhancement at {exam.timing.label(frames)}"
    return replace(body, name=name, origin=origin, seed_mm=point_mm, level_percent=level_percent)


def _aim(exam: Exam, survey: Survey, point_mm: Point) -> tuple[slice, Voxel]:
    """The frames to grow on, early unless only the late ones enhance, and the voxel to start at."""
    grid, timing = exam.grid, exam.timing
    aim_mm = max(_AIM_MM, min(grid.spacing_mm))
    clicked = grid.nearest_voxel(point_mm)
    window = block_around(clicked, 2 * aim_mm, grid)
    near = (distances_mm(grid.point(clicked), grid, window) <= aim_mm) & survey.tissue[window]
    if survey.breast is not None and survey.breast[clicked]:
        near &= survey.breast[window]
    before = mean_signal(exam.signal, slice(timing.baseline_frames), window)
    before = np.maximum(smooth(before, grid.spacing_mm, SMOOTHING_MM), survey.floor)
    for frames in (timing.early(), timing.late()):
        rise = subtraction(exam, frames, window, SMOOTHING_MM)
        enhancing = near & (rise > _CREDIBLE_NOISES * survey.noise)
        enhancing &= 100 * rise >= ENHANCING_FROM_PERCENT * before
        if enhancing.any():
            strongest = np.unravel_index(np.where(enhancing, rise, 0).argmax(), rise.shape)
            z, y, x = np.add(strongest, corner_of(window)).tolist()
            return frames, (z, y, x)
    raise InputError("Nothing enhances at that point. Choose an enhancing area, or draw a mask.")


def subtraction(exam: Exam, frames: slice, window: Window, sigma_mm: float) -> Floats:
    """Some frames less the baseline in a block, smoothed."""
    rise = mean_signal(exam.signal, frames, window)
    rise -= mean_signal(exam.signal, slice(exam.timing.baseline_frames), window)
    return smooth(rise, exam.grid.spacing_mm, sigma_mm)


def is_thin(body: Lesion, grid: Grid) -> bool:
    """Whether a body is long and hardly thicker than a vessel, as skin and movement are too."""
    window = widened(body.window, 1, grid.shape)
    inside = body.mask_in(window)
    depth_mm = distance_to_mm(~inside, grid.spacing_mm, 2 * VESSEL_RADIUS_MM)[inside]
    radius_mm = float(np.percentile(np.minimum(depth_mm, 2 * VESSEL_RADIUS_MM), 95))
    length_mm = float(np.ptp(grid.to_mm(body.indices()), axis=0).max())
    return radius_mm <= VESSEL_RADIUS_MM and length_mm > _LONGEST_THIN * 2 * radius_mm


class _Growth:
    """The subtraction in a block around a seed, which widens as the outline needs it."""

    def __init__(self, exam: Exam, survey: Survey, frames: slice, seed: Voxel) -> None:
        self._exam, self._frames, self._seed = exam, frames, seed
        self._least = _CREDIBLE_NOISES * survey.noise
        breast = survey.breast
        self._region = breast if breast is not None and breast[seed] else survey.tissue
        self._read(block_around(seed, _REACH_MM, exam.grid))

    def _read(self, window: Window) -> None:
        self._window = window
        self._rise = subtraction(self._exam, self._frames, window, SMOOTHING_MM)

    def _around(self, body: Lesion, margin_mm: float) -> Window:
        return with_margin(body.window, margin_mm, self._exam.grid)

    def grow(self) -> Lesion:
        """The first threshold is high, as an outline that has run into the gland would stay there.

        It may then settle on a hot spot, with the rest of the lesion for its surroundings. So a
        lower one is tried, and kept if it gains much that enhances about as strongly.
        """
        threshold = _FIRST_SHARE * float(self._rise[_within(self._seed, self._window)])
        body, threshold = self._settle(self.outline(threshold), threshold)
        core = self._core(body)
        if threshold > (lower := _PROBE_SHARE * core) * (1 + _SMALL_RISE) and lower > self._least:
            wider = self.outline(lower)
            if wider.voxels > _PROBE_GAIN * body.voxels and self._core(wider) > _PROBE_ALIKE * core:
                return self._settle(wider, lower)[0]
        return body

    def _settle(self, body: Lesion, threshold: float) -> tuple[Lesion, float]:
        """Outline and threshold depend on each other, so take turns until they agree.

        Once the threshold has fallen it makes no small rise, or lobes could join and part by turns.
        """
        fell = False
        for _ in range(_MOST_ROUNDS):
            wanted = max(self.level(body, LEVEL_PERCENT), min(self._least, threshold))
            if -_SETTLED < wanted / threshold - 1 < (_SMALL_RISE if fell else _SETTLED):
                break
            threshold, fell = wanted, fell or wanted < threshold
            body = self.moved_to(threshold, body)
        return body, threshold

    def _values(self, body: Lesion) -> Floats:
        return np.asarray(self._rise[relative(body.window, self._window)][body.mask])

    def _core(self, body: Lesion) -> float:
        return float(np.percentile(self._values(body), _CORE_PERCENTILE))

    def moved_to(self, threshold: float, body: Lesion) -> Lesion:
        """A body at another threshold. If the seed drops out, its strongest voxel seeds it."""
        if (moved := self.outline(threshold)).voxels:
            return moved
        values = self._values(body)
        z, y, x = body.indices()[values.argmax()].tolist()
        self._seed = z, y, x
        return self.outline(min(threshold, float(values.max())))

    def level(self, body: Lesion, percent: float) -> float:
        """The enhancement that lies `percent` of the way from a body's surroundings to its core."""
        spacing_mm, (near_mm, far_mm) = self._exam.grid.spacing_mm, _SURROUNDINGS_MM
        far_mm = max(far_mm, 2 * min(spacing_mm))
        window = overlap(self._around(body, far_mm), self._window)
        inside, rise = body.mask_in(window), self._rise[relative(window, self._window)]
        apart_mm = distance_to_mm(inside, spacing_mm, far_mm)
        shell = rise[(apart_mm > near_mm) & (apart_mm <= far_mm) & self._region[window]]
        core = self._core(body)
        around = float(np.percentile(shell, _SURROUNDINGS_PERCENTILE)) if shell.size else 0.0
        around = min(max(around, 0), _MOST_SURROUNDINGS * core)
        return around + (core - around) * percent / 100

    def outline(self, threshold: float) -> Lesion:
        """The body at the seed, which is empty if the seed is neither above nor enclosed."""
        grid = self._exam.grid
        limit = block_around(self._seed, _FARTHEST_MM, grid)
        while (body := self._outline_in_block(threshold)).voxels:
            needed = overlap(self._around(body, _SURROUNDINGS_MM[1]), limit)
            if overlap(needed, self._window) == needed or is_thin(body, grid):
                break
            self._read(union(self._window, overlap(self._around(body, _REACH_MM), limit)))
        return body

    def _outline_in_block(self, threshold: float) -> Lesion:
        above = (self._rise >= threshold) & self._region[self._window]
        seed, grid = _within(self._seed, self._window), self._exam.grid
        part = part_at(above if above[seed] else filled(above), seed)
        joined = Lesion.from_mask("", part, corner_of(self._window))
        if not joined.voxels:
            return joined
        window = widened(joined.window, 1, grid.shape)
        solid = filled(joined.mask_in(window))
        body = _without_vessels(solid, _within(self._seed, window), grid.spacing_mm)
        return joined.with_mask(body, corner_of(window))


def _within(voxel: Voxel, window: Window) -> Voxel:
    z, y, x = np.subtract(voxel, corner_of(window)).tolist()
    return z, y, x


def _without_vessels(mask: Mask, seed: Voxel, spacing_mm: Point) -> Mask:
    """The part that a ball can sweep near the seed. The ball fits the lesion but not a vessel.

    If the seed lies on something thinner than the mask's thickest parts, those are set aside, and
    a smaller ball is tried on the rest.
    """
    limit_mm = VESSEL_RADIUS_MM / _NECK_SHARE
    offsets = zip(np.ogrid[tuple(map(slice, mask.shape))], seed, spacing_mm, strict=True)
    from_seed_mm2 = sum(((at - own) * step).astype(np.float32) ** 2 for at, own, step in offsets)
    while True:
        depth_mm = distance_to_mm(~mask, spacing_mm, limit_mm)
        radius_mm = _NECK_SHARE * min(float(depth_mm.max()), limit_mm)
        centres = depth_mm > radius_mm
        reach_mm = radius_mm + max(_MARGIN_MM, min(spacing_mm))
        apart_mm2 = np.where(centres, from_seed_mm2, np.inf)
        found = apart_mm2.min() <= (reach_mm + _AIM_MM) ** 2
        z, y, x = map(int, np.unravel_index(apart_mm2.argmin(), mask.shape))
        swept = distance_to_mm(
            part_at(centres, (z, y, x)) if found else centres, spacing_mm, reach_mm
        )
        if found:
            return part_at(mask & (swept <= reach_mm), (z, y, x))
        mask = part_at(mask & (swept > reach_mm), seed)
