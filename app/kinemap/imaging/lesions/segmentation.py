"""The outline of the enhancement at one voxel.

The outline lies halfway between the enhancement of the lesion's core and that of its surroundings,
on the smoothed subtraction. Whatever hangs on by a neck no thicker than a vessel is cut off, and a
lesion that starts in the breast stays in it.
"""

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import find_components
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.filters.morphology import distance_to_mm, filled, part_at
from kinemap.imaging.geometry.grid import Grid, Point, Voxel
from kinemap.imaging.lesions.crops import (
    block_around,
    mean_signal,
    union,
    widened,
    with_margin,
)
from kinemap.imaging.lesions.lesion import Crop, Lesion, corner_of, overlap, relative
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import Progress, Steps

LEVEL_PERCENT = 50.0
VESSEL_RADIUS_MM = 2.5

SMOOTHING_MM = 0.7
_REACH_MM = 20.0
_FARTHEST_MM = 120.0
_RIM_MM = 60.0
"""The widest lesion whose thin rim is followed round."""
_RIM_CUT_MM2 = 70.0
"""More than a vessel leaves a block by."""
_FIRST_SHARE = 0.7
_SETTLED = 0.04
_SMALL_RISE = 0.12
_PROBE_SHARE, _PROBE_GAIN, _PROBE_ALIKE = 0.52, 1.6, 0.85
_PROBE_FLOOD = 10
"""A probe that gains more than this has run into the gland."""
CREDIBLE_NOISES = 3.0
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
_SEED_SLACK_MM = 2.0
_MOST_ROUNDS = 6


def subtraction(exam: Exam, frames: slice, crop: Crop, sigma_mm: float) -> Floats:
    """Some frames less the baseline in a block, smoothed."""
    rise = mean_signal(exam.signal, frames, crop)
    rise -= mean_signal(exam.signal, slice(exam.timing.baseline_frames), crop)
    return smooth(rise, exam.grid.spacing_mm, sigma_mm)


def region_at(preprocessing: Preprocessing, voxel: Voxel) -> Mask:
    """Where a lesion that starts at a voxel may reach."""
    return (
        preprocessing.breast
        if preprocessing.breast is not None and preprocessing.breast[voxel]
        else preprocessing.tissue
    )


def is_thin(body: Lesion, grid: Grid) -> bool:
    """Whether a body is long and hardly thicker than a vessel, as skin and movement are too."""
    crop = widened(body.crop, 1, grid.shape)
    inside = body.mask_in(crop)
    depth_mm = distance_to_mm(~inside, grid.spacing_mm, 2 * VESSEL_RADIUS_MM)[inside]
    radius_mm = float(np.percentile(np.minimum(depth_mm, 2 * VESSEL_RADIUS_MM), 95))
    length_mm = float(np.ptp(grid.to_mm(body.indices()), axis=0).max())
    return radius_mm <= VESSEL_RADIUS_MM and length_mm > _LONGEST_THIN * 2 * radius_mm


class Growth:
    """The subtraction in a block around a seed, which widens as the outline needs it."""

    def __init__(
        self, exam: Exam, preprocessing: Preprocessing, frames: slice, seed: Voxel
    ) -> None:
        self._exam, self.frames, self._seed = exam, frames, seed
        self.body = Lesion.empty()
        self._least = CREDIBLE_NOISES * preprocessing.noise
        self._region = region_at(preprocessing, seed)
        self._read(block_around(seed, _REACH_MM, exam.grid))

    def _read(self, crop: Crop) -> None:
        self._window = crop
        self._rise = subtraction(self._exam, self.frames, crop, SMOOTHING_MM)

    def _around(self, body: Lesion, margin_mm: float) -> Crop:
        return with_margin(body.crop, margin_mm, self._exam.grid)

    def grow(self) -> Steps[None]:
        """Find `body`. The first threshold is high, as an outline in the gland would stay there.

        It may then settle on a hot spot, with the rest of the lesion for its surroundings. So a
        lower one is tried, and kept if it gains much that enhances about as strongly.
        """
        threshold = _FIRST_SHARE * self._seed_rise()
        self.body = yield from self._outline(threshold)
        threshold = yield from self._settle(threshold)
        core = self.core(self.body)
        lower = _PROBE_SHARE * core
        if threshold <= lower * (1 + _SMALL_RISE) or lower <= self._least:
            return
        if np.count_nonzero(self._joined(lower)) < _PROBE_FLOOD * self.body.voxels:
            wider = yield from self._outline(lower)
            gains = wider.voxels > _PROBE_GAIN * self.body.voxels
            if gains and self.core(wider) > _PROBE_ALIKE * core:
                self.body = wider
                yield from self._settle(lower, fell=True)

    def relevel(self, percent: float) -> Steps[None]:
        yield from self._move_to(self._level(percent))

    def may_reach(self, voxel: Voxel) -> bool:
        """A quick test before growing: whether the seed's enhancement joins or encloses a voxel."""
        self._read(union(self._window, block_around(voxel, _RIM_MM / 2, self._exam.grid)))
        joined = filled(self._joined(_PROBE_SHARE * _FIRST_SHARE * self._seed_rise()))
        return bool(joined[_within(voxel, self._window)])

    def _seed_rise(self) -> float:
        return float(self._rise[_within(self._seed, self._window)])

    def _settle(self, threshold: float, fell: bool = False) -> Steps[float]:
        """Outline and threshold depend on each other, so take turns until they agree.

        Once the threshold has fallen it makes no small rise, or lobes could join and part by turns.
        """
        for _ in range(_MOST_ROUNDS):
            wanted = max(self._level(LEVEL_PERCENT), min(self._least, threshold))
            if -_SETTLED < wanted / threshold - 1 < (_SMALL_RISE if fell else _SETTLED):
                break
            threshold, fell = wanted, fell or wanted < threshold
            yield from self._move_to(threshold)
        return threshold

    def _values(self, body: Lesion) -> Floats:
        return np.asarray(self._rise[relative(body.crop, self._window)][body.mask])

    def core(self, body: Lesion) -> float:
        """The enhancement of a body's stronger parts."""
        return float(np.percentile(self._values(body), _CORE_PERCENTILE))

    def _move_to(self, threshold: float) -> Steps[None]:
        """If the seed drops out at that threshold, the body's strongest voxel takes its place."""
        if not (moved := (yield from self._outline(threshold))).voxels:
            values = self._values(self.body)
            z, y, x = self.body.indices()[values.argmax()].tolist()
            self._seed = z, y, x
            moved = yield from self._outline(min(threshold, float(values.max())))
        self.body = moved

    def _level(self, percent: float) -> float:
        """The enhancement that lies `percent` of the way from the surroundings to the core."""
        body = self.body
        spacing_mm, (near_mm, far_mm) = self._exam.grid.spacing_mm, _SURROUNDINGS_MM
        far_mm = max(far_mm, 2 * min(spacing_mm))
        crop = overlap(self._around(body, far_mm), self._window)
        inside, rise = body.mask_in(crop), self._rise[relative(crop, self._window)]
        apart_mm = distance_to_mm(inside, spacing_mm, far_mm)
        shell = rise[(apart_mm > near_mm) & (apart_mm <= far_mm) & self._region[crop]]
        core = self.core(body)
        around = float(np.percentile(shell, _SURROUNDINGS_PERCENTILE)) if shell.size else 0.0
        around = min(max(around, 0), _MOST_SURROUNDINGS * core)
        return around + (core - around) * percent / 100

    def _outline(self, threshold: float) -> Steps[Lesion]:
        """The body at the seed, which is empty if the seed is neither above nor enclosed."""
        grid = self._exam.grid
        limit, rim_limit = (block_around(self._seed, mm, grid) for mm in (_FARTHEST_MM, _RIM_MM))
        while True:
            yield Progress("Growing", 0.0)
            joined = self._joined(threshold)
            body = Lesion.from_mask("", joined, corner_of(self._window))
            if not body.voxels:
                return body
            # A rim that the block cuts open encloses nothing, and would be taken for vessels.
            wanted = overlap(self._around(body, _REACH_MM), rim_limit)
            if self._holds(wanted) or _on_faces_mm2(joined, self._window, grid) < _RIM_CUT_MM2:
                body = self._solid(body)
                needed = overlap(self._around(body, _SURROUNDINGS_MM[1]), limit)
                if self._holds(needed) or is_thin(body, grid):
                    return body
                wanted = overlap(self._around(body, _REACH_MM), limit)
            self._read(union(self._window, wanted))

    def _holds(self, crop: Crop) -> bool:
        return overlap(crop, self._window) == crop

    def _joined(self, threshold: float) -> Mask:
        above = (self._rise >= threshold) & self._region[self._window]
        seed = _within(self._seed, self._window)
        return part_at(above if above[seed] else filled(above), seed)

    def _solid(self, joined: Lesion) -> Lesion:
        crop = widened(joined.crop, 1, self._exam.grid.shape)
        solid = filled(joined.mask_in(crop))
        body = _without_vessels(solid, _within(self._seed, crop), self._exam.grid.spacing_mm)
        return joined.with_mask(body, corner_of(crop))


def _on_faces_mm2(mask: Mask, crop: Crop, grid: Grid) -> float:
    """The largest patch of a mask on those faces of its block beyond which the grid goes on."""
    patches_mm2 = (
        find_components(np.moveaxis(mask, axis, 0)[[end]]).sizes.max(initial=0)
        * grid.voxel_mm3
        / grid.spacing_mm[axis]
        for axis, part in enumerate(crop)
        for end, inner in ((0, part.start > 0), (-1, part.stop < grid.shape[axis]))
        if inner
    )
    return float(max(patches_mm2, default=0))


def _within(voxel: Voxel, crop: Crop) -> Voxel:
    z, y, x = np.subtract(voxel, corner_of(crop)).tolist()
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
        found = apart_mm2.min() <= (reach_mm + _SEED_SLACK_MM) ** 2
        z, y, x = map(int, np.unravel_index(apart_mm2.argmin(), mask.shape))
        swept = distance_to_mm(
            part_at(centres, (z, y, x)) if found else centres, spacing_mm, reach_mm
        )
        if found:
            return part_at(mask & (swept <= reach_mm), (z, y, x))
        mask = part_at(mask & (swept > reach_mm), seed)
