"""How well a map's tiles and habitats show a lesion: their dust, and their stability in noise."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from kinemap.learning.nearest.search import nearest
from kinemap.progress import finish
from kinemap.workflow.analysis import prepare_case

SPECK_MM3 = 5


def dust(case, labels, lesion):
    """Of what the lesion's eight fullest labels light up, the share that lies in specks."""
    lit = case.region.mask & case.enhancing
    (box,) = ndimage.find_objects(lit.view(np.uint8))
    labels = np.where(lit[box], labels[box], 0)
    counts = np.bincount(labels[lesion[box]])[1:]
    fullest = np.argsort(-counts)[: min(8, np.count_nonzero(counts))]
    shares = []
    for label in fullest + 1:
        parts, _ = ndimage.label(labels == label, np.ones((3, 3, 3)))
        sizes = np.bincount(parts[parts > 0])
        shares.append(sizes[sizes * case.exam.grid.voxel_mm3 < SPECK_MM3].sum() / sizes.sum())
    return float(np.average(shares, weights=counts[fullest]))


def with_noise_again(case):
    """The case, with no map, of the same exam after its own noise is added once more."""
    random, signal = np.random.default_rng(0), case.exam.signal.copy()
    for frame in signal:
        noise = case.preprocessing.noise * random.standard_normal(frame.shape, np.float32)
        frame[:] = np.maximum(np.rint(frame + noise), 0)
    return finish(prepare_case(replace(case.exam, signal=signal)))


def kept_share(case, noisier, lesion):
    """The share of a lesion's voxels that keep their habitat on the case's map."""
    voxels = np.flatnonzero(lesion & case.preprocessing.tissue)
    tiles = case.labels.take(voxels) - 1, nearest(noisier.curves(voxels), case.map.weights)
    return float(np.mean(np.equal(*(case.habitats.of_tile[each] for each in tiles))))
