"""More like this: an exam's enhancing areas, in order of their fingerprints' likeness to one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.fingerprint import Fingerprint, fingerprint_of
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.learning.principal_axes import leading_eigenvectors

FEWEST_VOXELS = 8
_MOST_FOR_THE_AXIS = 20_000


@dataclass(frozen=True, eq=False)
class LikeArea:
    area: Lesion
    likeness: float


@dataclass(frozen=True, eq=False)
class LikeAreas:
    """`halves` is the likeness of the source's two halves: the yardstick for that of `areas`."""

    source: Lesion
    halves: float
    areas: tuple[LikeArea, ...]


def more_like(case: Case, source: Lesion, areas: Iterable[Lesion]) -> LikeAreas:
    """Compare `areas` with `source`, but for any that lies mostly in it or in an earlier area."""
    own = fingerprint_of(case, source)
    if own.voxels < FEWEST_VOXELS:
        raise InputError(f"To find more like it, choose at least {FEWEST_VOXELS} voxels of tissue.")
    kept: list[Lesion] = []
    for area in areas:
        if all(2 * area.shared_voxels(other) < area.voxels for other in (source, *kept)):
            kept.append(area)
    found = [LikeArea(area, own.likeness(fingerprint_of(case, area))) for area in kept]
    found.sort(key=lambda each: -each.likeness)
    return LikeAreas(source, halves_likeness(case, source), tuple(found))


def halves_likeness(case: Case, lesion: Lesion) -> float:
    """The likeness of a lesion's two halves, when it is cut across its longest axis."""
    indices = lesion.indices()
    places_mm = indices * case.exam.grid.spacing_mm
    spread = np.cov(places_mm[:: len(indices) // _MOST_FOR_THE_AXIS + 1].T)
    order = np.argsort(places_mm @ leading_eigenvectors(spread, 1)[1][0])
    one, other = (
        Fingerprint.of_counts(case, "", np.bincount(labels, minlength=len(case.map) + 1)[1:])
        for labels in np.array_split(case.labels[*indices[order].T], 2)
    )
    return one.likeness(other)
