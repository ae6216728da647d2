"""The curves that a map is trained on. Prototypes follow the density of this sample."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import find_runs
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.parallel import in_parallel

SAMPLE_SIZE = 40_000
MAGNIFY_STRENGTH = 0.8
_MOST_PATCHES = 200_000
_VOXELS_AT_ONCE = 2**20


@dataclass(frozen=True)
class SamplingRule:
    """The numbers of a balanced sample.

    plain_share: this much is drawn evenly, so that fat and gland keep their tiles.
    strata: the rest is shared equally among this many levels of enhancement, however rare each is.
    strongest_mm3: the top level is set by this much tissue, so that no speck sets it.
    least_noises: a patch counts if it rises by this many times the noise of a frame.
    reach_mm: a patch takes in the neighbouring voxels that lie within this.
    """

    plain_share: float = 0.25
    strata: int = 8
    strongest_mm3: float = 100.0
    least_noises: float = 2.0
    reach_mm: float = 3.0


RULE = SamplingRule()


def draw_sample(
    exam: Exam,
    preprocessing: Preprocessing,
    region: Mask,
    *,
    balanced: bool = True,
    seed: int = 0,
    magnify: Mask | None = None,
    strength: float = MAGNIFY_STRENGTH,
    rule: SamplingRule = RULE,
) -> Floats:
    """`SAMPLE_SIZE` denoised curves (n, t) from `region`, in random order and with repeats.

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
        strong = round((1 - rule.plain_share) * count)
        parts.append(_by_enhancement(exam, preprocessing, region, strong, random, rule))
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
    exam: Exam,
    preprocessing: Preprocessing,
    region: Mask,
    count: int,
    random: np.random.Generator,
    rule: SamplingRule,
) -> Array:
    """`count` voxels by strata of coherent early enhancement, or none if nothing enhances.

    A patch of 3 x 3 x 3 voxels is as strong as the weakest of its middle and its corners, which
    discounts noise, vessels and moving edges. Patches are drawn, then a voxel from each, so that
    a lesion's rim is drawn too.
    """
    grid, inside = exam.grid, region.ravel()
    signal = preprocessing.denoised.reshape(len(exam.signal), -1)
    early = exam.timing.early()
    before, after = signal[0], signal[(early.start + early.stop) // 2]
    least = rule.least_noises * preprocessing.noise

    def rise(voxels: Array | slice) -> Floats:
        return np.asarray(np.subtract(after[voxels], before[voxels], dtype=np.float32))

    def rising(start: int, stop: int) -> Array:
        part = slice(start, stop)
        return start + np.flatnonzero(inside[part] & (rise(part) >= least))

    centres = np.concatenate(in_parallel(rising, len(inside), _VOXELS_AT_ONCE // 8))
    thinning = len(centres) // _MOST_PATCHES + 1
    centres = centres[::thinning]
    reach = np.array([step_mm <= rule.reach_mm for step_mm in grid.spacing_mm], np.intp)
    reach *= np.array(grid.shape) > 1
    steps = reach * (grid.shape[1] * grid.shape[2], grid.shape[2], 1)
    weakest = rise(centres)
    for corner in np.unique(np.array(list(product((-1, 1), repeat=3))) @ steps):
        np.minimum(weakest, rise(np.clip(centres + corner, 0, len(inside) - 1)), out=weakest)
    centres, weakest = centres[weakest >= least], weakest[weakest >= least]
    if not len(centres):
        return centres
    strongest = min(int(rule.strongest_mm3 / grid.voxel_mm3 / thinning) + 1, len(weakest))
    top = np.partition(weakest, -strongest)[-strongest]
    strata = np.minimum(weakest / top * rule.strata, rule.strata - 1).astype(np.intp)
    chances = np.cumsum(1 / np.bincount(strata)[strata])
    centres = centres[np.searchsorted(chances, np.sort(random.random(count)) * chances[-1])]
    offsets = random.integers(-1, 2, (3, count)) * reach[:, None]
    moved = np.unravel_index(centres, grid.shape) + offsets
    voxels = np.ravel_multi_index(tuple(moved), grid.shape, mode="clip")
    return np.asarray(np.where(inside[voxels], voxels, centres))
