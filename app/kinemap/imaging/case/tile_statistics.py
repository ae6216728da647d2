"""Figures for each tile of a map, and orders to visit the tiles in."""

import numpy as np

from kinemap.arrays import Array, Bytes, Doubles, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.kinetics.classes import enhancement_at
from kinemap.imaging.kinetics.curves import to_curves
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.mappings.fitting import evenly
from kinemap.progress import Progress, Steps

_MOST_AVERAGED = 50_000


def tile_voxels(case: Case) -> Array:
    """(prototypes,) the number of voxels that a click on each tile lights brightly."""
    failing, passing = case.label_counts.along(0)[:, :, 1].sum(axis=0).T
    held_to_gate = case.colour_settings.gated & (case.tile_colours[:, 3] > 0)
    return np.asarray(passing + failing * ~held_to_gate)


def habitat_voxels(case: Case) -> Array:
    """(habitats,) the voxels that each one lights brightly or, if magnified, has of the lesion."""
    counts = case.trained.magnified_counts
    return case.habitats.totals(tile_voxels(case) if counts is None else counts)


def habitat_map(case: Case) -> Bytes:
    """(z, y, x) the habitat, from 1, of each voxel that passes the colour gate; 0 elsewhere."""
    numbers = np.zeros(case.labels.shape, np.uint8)
    numbers[case.enhancing] = case.habitats.numbers[case.labels[case.enhancing]]
    return numbers


def habitat_shares(case: Case, where: Lesion | Mask) -> Doubles:
    """(habitats,) the share, from 0 to 1, of a lesion's or a (z, y, x) mask's tissue in each.

    Entry 0 is habitat 1. On a saved scale, an entry means the same curves in every exam.
    """
    lesion = where if isinstance(where, Lesion) else Lesion.from_mask("", where)
    totals = case.habitats.totals(case.trained.tile_counts(lesion))
    return np.asarray(totals / max(totals.sum(), 1))


def sub_region_curves(case: Case) -> Floats:
    """(sub-regions, t) the curve of the mean measured signal in each of a magnified lesion's."""
    magnification, habitats, exam = case.trained.magnification, case.habitats, case.exam
    if magnification is None:
        return np.empty((0, exam.timing.phases), np.float32)
    voxels = evenly(np.flatnonzero(magnification.mask), _MOST_AVERAGED)
    numbers = np.arange(1, 1 + len(habitats) - habitats.has_background)
    members = habitats.numbers[case.labels.take(voxels), None] == numbers
    signal = exam.signal.reshape(exam.timing.phases, -1).take(voxels, axis=1)
    means = signal @ (members / np.maximum(members.sum(axis=0), 1))
    return to_curves(means, exam.timing.baseline_frames, case.preprocessing.floor)


def tile_spread(case: Case) -> Steps[Floats]:
    """(prototypes, t) RMS difference between each prototype and its voxels in the region."""
    weights, labels = case.map.weights, case.labels.reshape(-1)
    squares = np.zeros(weights.shape)
    region = case.region.mask.reshape(-1)
    chunk = max(1_000_000 // weights.shape[1], 1)
    for start in range(0, len(region), chunk):
        voxels = start + np.flatnonzero(region[start : start + chunk])
        tiles = labels[voxels].astype(np.intp) - 1
        for phase, apart in enumerate((case.curves(voxels) - weights[tiles]).T):
            squares[:, phase] += np.bincount(tiles, apart**2, len(weights))
        yield Progress("Measuring the spread", start / len(region))
    return np.sqrt(squares / np.maximum(case.label_counts.in_region, 1)[:, None]).astype(np.float32)


def by_peak(case: Case) -> Array:
    """The tiles with enhancing voxels in the region, highest peak first."""
    return _ranked(case, case.map.weights.max(axis=1))


def by_wash_out(case: Case) -> Array:
    """The same tiles, greatest loss of enhancement from the early to the late point first."""
    points = case.colour_settings.points(case.exam)
    if not points.delayed:
        raise InputError("This exam has no delayed phase, so wash-out cannot be told.")
    early, late = (enhancement_at(case.map.weights, at) for at in (points.early, points.late))
    return _ranked(case, early - late)


def _ranked(case: Case, scores: Array) -> Array:
    """Noise can have any curve, so tiles whose voxels mostly fail the gate come after the rest."""
    failing, passing = case.label_counts.along(0)[:, :, 1].sum(axis=0).T
    order = np.lexsort((-scores, failing > passing))
    return np.asarray(order[(passing[order] > 0) & (case.tile_colours[order, 3] > 0)])
