"""The curves that a map is trained on. Prototypes follow the density of this sample."""

import numpy as np

from kinemap.arrays import Array, Bytes, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.curves import curves_at
from kinemap.imaging.exam import Exam
from kinemap.imaging.grid import Grid, Voxel
from kinemap.imaging.survey import Survey
from kinemap.imaging.uptake import STEPS_PER_DOUBLING
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

SAMPLE_SIZE = 40_000
MAGNIFY_STRENGTH = 0.8
PLAIN_SHARE = 0.25
"""Of a balanced sample, this much is drawn evenly, so that fat and gland keep their tiles."""
STRATA = 8
POWER = 1.0
JITTER = 1
_STRONGEST_MM3 = 100.0
_LEAST_RISE = STEPS_PER_DOUBLING
"""Twice the subtraction's noise."""
_NEIGHBOURS_WITHIN_MM = 3.0
_VOXELS_AT_ONCE = 2**20


def draw_sample(
    exam: Exam,
    survey: Survey,
    region: Mask,
    *,
    balanced: bool = True,
    seed: int = 0,
    magnify: Mask | None = None,
    strength: float = MAGNIFY_STRENGTH,
) -> Floats:
    """`SAMPLE_SIZE` curves (n, t) from `region`, in random order and with repeats.

    With `magnify`, a share `strength` (0 to 1) comes from that mask instead, wherever it lies.
    """
    random = np.random.default_rng(seed)
    parts = []
    count = SAMPLE_SIZE
    if magnify is not None:
        parts.append(_evenly(magnify & survey.tissue, round(strength * count), random))
        count -= len(parts[-1])
    if balanced:
        strong = round((1 - PLAIN_SHARE) * count)
        parts.append(_by_enhancement(survey.uptake.rise, exam.grid, region, strong, random))
        count -= len(parts[-1])
    parts.append(_evenly(region, count, random))
    # The signal is read in order, for the cache's sake, and shuffled afterwards.
    curves = curves_at(exam, survey.floor, np.concatenate(parts))
    return np.ascontiguousarray(curves).take(random.permutation(SAMPLE_SIZE), axis=0)


def _evenly(mask: Mask, count: int, random: np.random.Generator) -> Array:
    """The flat indices of `count` voxels, each as likely as any other."""
    flat = mask.ravel()
    sizes = in_parallel(lambda a, b: np.count_nonzero(flat[a:b]), len(flat), _VOXELS_AT_ONCE)
    before = np.cumsum([0, *sizes])
    if not before[-1]:
        raise InputError("The chosen voxels hold no tissue of this exam.")
    ranks = np.sort(random.integers(before[-1], size=count))

    def pick(start: int, stop: int) -> Array:
        chunk = start // _VOXELS_AT_ONCE
        first, last = np.searchsorted(ranks, before[chunk : chunk + 2])
        return np.asarray(
            np.flatnonzero(flat[start:stop])[ranks[first:last] - before[chunk]] + start
        )

    return np.concatenate(in_parallel(pick, len(flat), _VOXELS_AT_ONCE))


def _by_enhancement(
    rise: Bytes, grid: Grid, region: Mask, count: int, random: np.random.Generator
) -> Array:
    """`count` voxels by strata of coherent enhancement, or none if nothing enhances.

    A patch of 3 x 3 x 3 voxels is as strong as its weakest, which discounts noise, vessels and
    moving edges. Patches are drawn, then a voxel from each, so that a lesion's rim is drawn too.
    """
    z, y, x = (int(step_mm <= _NEIGHBOURS_WITHIN_MM) for step_mm in grid.spacing_mm)
    reach = z, y, x

    def patches(start: int, stop: int) -> tuple[Array, Bytes]:
        rising = rise.ravel()[start:stop] >= _LEAST_RISE
        centres = np.flatnonzero(rising & inside[start:stop]) + start
        weakest = _weakest_around(rise, centres, reach)
        return centres[weakest >= _LEAST_RISE], weakest[weakest >= _LEAST_RISE]

    inside = region.ravel()
    found = in_parallel(patches, rise.size, _VOXELS_AT_ONCE)
    centres, steps = (np.concatenate(part) for part in zip(*found, strict=True))
    if not len(centres):
        return centres
    chances = np.cumsum(_step_weights(np.bincount(steps), grid.voxel_mm3)[steps])
    centres = centres[np.searchsorted(chances, np.sort(random.random(count)) * chances[-1])]
    offsets = random.integers(-1, 2, (3, count)) * np.array(reach)[:, None] * JITTER
    moved = np.unravel_index(centres, grid.shape) + offsets
    voxels = np.ravel_multi_index(tuple(moved), grid.shape, mode="clip")
    return np.where(inside[voxels], voxels, centres)


def _step_weights(counts: Array, voxel_mm3: float) -> Array:
    """The weight of one patch at each step of `Uptake.rise`, from the number of patches there."""
    strongest = np.cumsum(counts[::-1])[::-1] >= min(_STRONGEST_MM3 / voxel_mm3, counts.sum())
    of_strongest = 2 ** (
        (np.arange(len(counts)) - np.flatnonzero(strongest)[-1]) / STEPS_PER_DOUBLING
    )
    stratum = np.minimum(of_strongest * STRATA, STRATA - 1).astype(np.intp)
    return np.asarray((stratum + 1) ** POWER / np.maximum(np.bincount(stratum, counts), 1)[stratum])


@kernel()
def _weakest_around(rise: Bytes, centres: Array, reach: Voxel) -> Bytes:
    """The least of each patch, or any value of it that is under `_LEAST_RISE`."""
    depth, height, width = rise.shape
    weakest = np.empty(len(centres), np.uint8)
    for index, centre in enumerate(centres):
        row, x = divmod(centre, width)
        z, y = divmod(row, height)
        left, right = max(x - reach[2], 0), min(x + reach[2], width - 1)
        least = rise[z, y, x]
        for near_z in range(max(z - reach[0], 0), min(z + reach[0] + 1, depth)):
            for near_y in range(max(y - reach[1], 0), min(y + reach[1] + 1, height)):
                line = rise[near_z, near_y]
                least = min(least, line[left], line[x], line[right])
            if least < _LEAST_RISE:
                break
        weakest[index] = least
    return weakest
