"""Figures for each tile of a map, and orders to visit the tiles in."""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.kinetics.classes import enhancement_at
from kinemap.progress import Progress, Steps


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
