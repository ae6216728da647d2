"""Registration of one volume to another: rigid, then deformable, from coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.grid import Grid
from kinemap.imaging.motion.blocks import FAINT, Match, brightness, free_axes, match_blocks
from kinemap.imaging.motion.field import Displacement, voxel_axes
from kinemap.imaging.motion.pyramid import Level
from kinemap.imaging.motion.resampling import warped
from kinemap.imaging.motion.solver import rigid_step, smooth_step
from kinemap.progress import Progress, Steps

STAGE = "Measuring motion"
STEEPEST = 0.6
"""A field whose gradient stays below 1 in norm cannot fold. This leaves room between samples."""


@dataclass(frozen=True)
class Scale:
    """One round of the search: the size of its voxels, the distance between controls, its steps."""

    voxel_mm: float
    control_mm: float
    steps: int


SCALES = (Scale(6.4, 72, 5), Scale(3.2, 36, 5), Scale(1.6, 18, 5))


class Pair:
    """Two images at one resolution."""

    def __init__(self, fixed: Level, moving: Level) -> None:
        self.fixed, self.moving = fixed, moving
        self.free = free_axes(fixed)
        self._faint = FAINT * brightness(fixed.image) or 1.0

    def match(self, field: Displacement) -> Match:
        return match_blocks(self.fixed, warped(self.moving, field, self.fixed), self._faint)


def pairs_at(fixed: Level, moving: Level, scales: Sequence[Scale]) -> list[Pair]:
    """A pair for each scale, from the images of the last and finest."""
    pairs = [Pair(fixed, moving)]
    for scale in scales[-2::-1]:
        fixed, moving = fixed.coarser(scale.voxel_mm), moving.coarser(scale.voxel_mm)
        pairs.insert(0, Pair(fixed, moving))
    return pairs


def align_rigidly(pair: Pair, grid: Grid, matrix: Doubles, steps: int = 8) -> Doubles:
    """Improve a 4 x 4 motion from the fixed image's millimetres to the moving image's."""
    field = Displacement.zero(grid, 1e6)
    for _ in range(steps):
        step = rigid_step(pair.match(field.with_affine(matrix)), pair.free)
        matrix = matrix @ step
        if np.abs(field.with_affine(step).on(voxel_axes(grid, 50))).max() < 0.1:
            break
    return matrix


def register(pairs: Sequence[Pair], grid: Grid, scales: Sequence[Scale]) -> Steps[Displacement]:
    """The displacement that lays the moving image on the fixed one. It has no folds."""
    field = Displacement.zero(grid, 1e6).with_affine(align_rigidly(pairs[0], grid, np.eye(4)))
    work = sum(pair.fixed.image.size * s.steps for pair, s in zip(pairs, scales, strict=True))
    done = 0
    for pair, scale in zip(pairs, scales, strict=True):
        field = Displacement.zero(grid, scale.control_mm).fitted_to(field)
        probes = voxel_axes(grid, scale.control_mm / 2)
        stiffness = 1.0
        for _ in range(scale.steps):
            yield Progress(STAGE, done / work)
            done += pair.fixed.image.size
            change = smooth_step(pair.match(field), field, pair.free, stiffness)
            changed = field.with_controls(field.controls_mm + change)
            if np.square(changed.gradient(probes)).sum(axis=(0, 1)).max() < STEEPEST**2:
                field = changed
            else:
                stiffness *= 4
    return field
