"""The curves that a map is trained on. Prototypes follow the density of this sample."""

import numpy as np

from kinemap.arrays import Array, Bytes, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import find_runs
from kinemap.imaging.geometry.grid import Grid, Voxel
from kinemap.imaging.kinetics.early_enhancement import STEPS_PER_DOUBLING
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

SAMPLE_SIZE = 40_000
MAGNIFY_STRENGTH = 0.8
PLAIN_SHARE = 0.25
"""Of a balanced sample, this much is drawn evenly, so that fat and gland keep their tiles."""
STRATA = 8
"""The rest is shared equally among this many levels of enhancement, however rare each is."""
_STRONGEST_MM3 = 100.0
_LEAST_RISE = STEPS_PER_DOUBLING
"""Twice the subtraction's noise."""
_NEIGHBOURS_WITHIN_MM = 3.0
_VOXELS_AT_ONCE = 2**20


def draw_sample(
    exam: Exam,
    preprocessing: Preprocessing,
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
    region = np.ascontiguousarray(region)
    parts = []
    count = SAMPLE_SIZE
    if magnify is not None:
        parts.append(_evenly(magnify & preprocessing.tissue, round(strength * count), random))
        count -= len(parts[-1])
    if balanced:
        strong = round((1 - PLAIN_SHARE) * count)
        parts.append(
            _by_enhancement(preprocessing.enhancement.rise, exam.grid, region, strong, random)
        )
        count -= len(parts[-1])
    parts.append(_evenly(region, count, random))
    voxels = random.permutation(np.concatenate(parts))
    return np.ascontiguousarray(preprocessing.curves(exam, voxels))


def _evenly(mask: Mask, count: int, random: np.random.Generator) -> Array:
    """The flat indices of `count` voxels, each as likely as any other."""
    flat = mask.ravel()
    found = in_parallel(lambda a, b: find_runs(flat[a:b]) + a, len(flat), _VOXELS_AT_ONCE)
    starts, stops = np.concatenate(found).T
    if not len(starts):
        raise InputError("The chosen voxels hold no tissue of this exam.")
    through = np.cumsum(stops - starts)
    ranks = np.sort(random.integers(through[-1], size=count))
    runs = np.searchsorted(through, ranks, side="right")
    return np.asarray(stops[runs] - (through[runs] - ranks))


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
        weakest = _weakest_around(rise, region[start:stop], start, reach).ravel()
        centres = np.flatnonzero(weakest >= _LEAST_RISE)
        return centres + start * rise[0].size, weakest[centres]

    found = in_parallel(patches, len(rise), max(1, _VOXELS_AT_ONCE // rise[0].size))
    centres, steps = (np.concatenate(part) for part in zip(*found, strict=True))
    if not len(centres):
        return np.empty(0, np.intp)
    chances = np.cumsum(_step_weights(np.bincount(steps), grid.voxel_mm3)[steps])
    centres = centres[np.searchsorted(chances, np.sort(random.random(count)) * chances[-1])]
    offsets = random.integers(-1, 2, (3, count)) * np.array(reach)[:, None]
    moved = np.unravel_index(centres, grid.shape) + offsets
    voxels = np.ravel_multi_index(tuple(moved), grid.shape, mode="clip")
    return np.asarray(np.where(region.ravel()[voxels], voxels, centres))


def _step_weights(counts: Array, voxel_mm3: float) -> Array:
    """The weight of one patch at each step of `Uptake.rise`, from the number of patches there."""
    strongest = np.cumsum(counts[::-1])[::-1] >= min(_STRONGEST_MM3 / voxel_mm3, counts.sum())
    of_strongest = 2 ** (
        (np.arange(len(counts)) - np.flatnonzero(strongest)[-1]) / STEPS_PER_DOUBLING
    )
    stratum = np.minimum(of_strongest * STRATA, STRATA - 1).astype(np.intp)
    return np.asarray(1 / np.maximum(np.bincount(stratum, counts), 1)[stratum])


@kernel()
def _weakest_around(rise: Bytes, region: Mask, first: int, reach: Voxel) -> Bytes:
    """The least of the patch around each voxel of `region`, a slab from slice `first`; else 0."""
    depth, height, width = rise.shape
    weakest = np.zeros(region.shape, np.uint8)
    padded = np.empty(width + 2, np.uint8)
    line, left, right = padded[1:-1], padded[1 - reach[2] :], padded[1 + reach[2] :]
    for layer in range(len(region)):
        z = first + layer
        for y in range(height):
            inside, result = region[layer, y], weakest[layer, y]
            line[:] = 255
            for near_z in range(max(z - reach[0], 0), min(z + reach[0] + 1, depth)):
                for near_y in range(max(y - reach[1], 0), min(y + reach[1] + 1, height)):
                    near = rise[near_z, near_y]
                    for x in range(width):
                        line[x] = min(line[x], near[x])
            padded[0], padded[-1] = line[0], line[-1]
            for x in range(width):
                result[x] = min(left[x], line[x], right[x]) * inside[x]
    return weakest
