"""A lesion's fingerprint: how its voxels spread over the tiles of a map."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.imaging.case.case import Case
from kinemap.imaging.habitats.clustering import curve_features
from kinemap.imaging.lesions.lesion import Lesion

SMOOTHING = 0.08
"""The width over which a share is spread to like tiles: about 8% of signal at every phase."""
_TILES_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """`shares` (prototypes,) sum to 1 over the lesion's `voxels` of tissue, or are 0 with none.

    `features` (prototypes, d) holds the tiles' `curve_features`.
    """

    name: str
    voxels: int
    shares: Doubles
    features: Doubles

    @classmethod
    def of_counts(cls, case: Case, name: str, counts: Array) -> "Fingerprint":
        """From a number of voxels on each of a case's tiles."""
        features = curve_features(case.map.weights[:, case.exam.timing.baseline_frames :])
        return cls(name, int(counts.sum()), counts / max(counts.sum(), 1), features)

    @property
    def curve_types(self) -> float:
        """exp(−Σ p ln p): how many evenly filled tiles of this map would be as varied."""
        shares = self.shares[self.shares > 0]
        return float(np.exp(-shares @ np.log(shares))) if len(shares) else 0.0

    def likeness(self, other: "Fingerprint") -> float:
        """The histogram intersection Σ min(p, q) (Swain and Ballard 1991) of the smoothed shares.

        It is 1 for the same spread, and 0 for no like curves. Without the smoothing, a small
        lesion would seem unlike its own twin, as its few voxels fall on other tiles by chance.
        """
        return float(np.minimum(self._smoothed, other._smoothed).sum())

    @cached_property
    def _smoothed(self) -> Doubles:
        points = self.features / (SMOOTHING * self.features.shape[1] ** 0.5)
        lengths, used = np.square(points).sum(axis=1), np.flatnonzero(self.shares)
        smoothed = np.zeros(len(points))
        for tiles in np.array_split(used, len(used) // _TILES_AT_ONCE + 1):
            bells = np.exp(points[tiles] @ points.T - (lengths[tiles, None] + lengths) / 2)
            smoothed += (self.shares[tiles] / bells.sum(axis=1)) @ bells
        return smoothed


def fingerprint_of(case: Case, lesion: Lesion) -> Fingerprint:
    return Fingerprint.of_counts(case, lesion.name, case.trained.tile_counts(lesion))
