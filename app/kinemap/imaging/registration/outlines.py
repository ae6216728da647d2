"""Outlines were drawn on a phase that correction moves, so they move with it."""

from dataclasses import replace

import numpy as np

from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.lesions.crops import with_margin
from kinemap.imaging.lesions.lesion import Lesion, corner_of
from kinemap.imaging.registration.displacement import Displacement
from kinemap.imaging.registration.motion_correction import MotionCorrection
from kinemap.progress import Progress, Steps

_VOXELS_PER_STEP = 1_000_000


def carried(lesion: Lesion, correction: MotionCorrection, back: bool = False) -> Steps[Lesion]:
    """A lesion of the original exam on the corrected one, or `back`, as the early phase moved."""
    grid = correction.exam.grid
    field = correction.fields.get(correction.exam.timing.early().stop - 1)
    if field is None or not lesion.voxels:
        return lesion
    moved = yield from _read_through(lesion, field, grid, back)
    if lesion.seed_mm is None:
        return moved
    seed = grid.to_index([lesion.seed_mm]) * grid.spacing_mm
    seed = seed + field.at(seed) if back else field.undone_at(seed)
    return replace(moved, seed_mm=grid.point(seed[0] / grid.spacing_mm))


def _read_through(lesion: Lesion, field: Displacement, grid: Grid, back: bool) -> Steps[Lesion]:
    spacing_mm = np.array(grid.spacing_mm)
    some = lesion.indices()[:: 1 + lesion.voxels // 500] * spacing_mm
    crop = with_margin(lesion.crop, 2 + 1.5 * float(np.abs(field.at(some)).max()), grid)
    axes = [np.arange(p.start, p.stop) * mm for p, mm in zip(crop, spacing_mm, strict=True)]
    places = np.ogrid[tuple(slice(part.stop - part.start) for part in crop)]
    old = lesion.mask_in(crop)
    mask = np.empty_like(old)
    # The field is so smooth that its negative undoes it to well within a voxel.
    per_mm = ((-1 if back else 1) / spacing_mm).astype(np.float32)[:, None, None, None]
    slab = max(1, _VOXELS_PER_STEP // old[0].size)
    for first in range(0, len(old), slab):
        yield Progress("Moving the outlines", first / len(old))
        part = slice(first, first + slab)
        shifts = np.rint(field.on([axes[0][part], *axes[1:]]) * per_mm).astype(np.intp)
        z, y, x = places[0][part] + shifts[0], places[1] + shifts[1], places[2] + shifts[2]
        mask[part] = old.take(np.ravel_multi_index((z, y, x), old.shape, mode="clip"))
    return lesion.with_mask(mask, corner_of(crop)) if mask.any() else lesion
