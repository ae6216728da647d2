"""Outlines were drawn on a phase that correction moves, so they move with it."""

from dataclasses import replace

import numpy as np

from kinemap.imaging.grid import Grid
from kinemap.imaging.lesions.blocks import with_margin
from kinemap.imaging.lesions.lesion import Lesion, corner_of
from kinemap.imaging.motion.correction import Correction
from kinemap.imaging.motion.field import Displacement


def carried(lesion: Lesion, correction: Correction, back: bool = False) -> Lesion:
    """A lesion of the original exam on the corrected one, or `back`, as the early phase moved."""
    grid = correction.exam.grid
    field = correction.fields.get(correction.exam.timing.early().stop - 1)
    if field is None or not lesion.voxels:
        return lesion
    moved = _read_through(lesion, field, grid, back)
    if lesion.seed_mm is None:
        return moved
    seed = grid.to_index([lesion.seed_mm]) * grid.spacing_mm
    seed = seed + field.at(seed) if back else field.undone_at(seed)
    return replace(moved, seed_mm=grid.point(seed[0] / grid.spacing_mm))


def _read_through(lesion: Lesion, field: Displacement, grid: Grid, back: bool) -> Lesion:
    spacing_mm = np.array(grid.spacing_mm)
    some = lesion.indices()[:: 1 + lesion.voxels // 500] * spacing_mm
    window = with_margin(lesion.window, 2 + 1.5 * float(np.abs(field.at(some)).max()), grid)
    axes = [np.arange(p.start, p.stop) * mm for p, mm in zip(window, spacing_mm, strict=True)]
    shifts = field.on(axes) / spacing_mm[:, None, None, None]
    old = lesion.mask_in(window)
    # The field is so smooth that its negative undoes it to well within a voxel.
    places = np.rint(np.indices(old.shape) + (-shifts if back else shifts)).astype(np.intp)
    mask = old.reshape(-1)[np.ravel_multi_index(tuple(places), old.shape, mode="clip")]
    return lesion.with_mask(mask, corner_of(window)) if mask.any() else lesion
