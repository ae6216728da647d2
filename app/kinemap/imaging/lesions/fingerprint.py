"""A lesion's fingerprint: how its voxels spread over the tiles of a map."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary, ref

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.case.case import Case
from kinemap.imaging.lesions.lesion import Lesion


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """`shares` (prototypes,) sum to 1 over the lesion's `voxels` of tissue, or are 0 with none."""

    name: str
    voxels: int
    shares: Doubles

    @property
    def curve_types(self) -> float:
        """exp(−Σ p ln p): how many evenly filled tiles of this map would be as varied."""
        shares = self.shares[self.shares > 0]
        return float(np.exp(-shares @ np.log(shares))) if len(shares) else 0.0

    def overlap(self, other: "Fingerprint") -> float:
        """Σ min(p, q): 1 for the same spread, and 0 for no tile in common."""
        return float(np.minimum(self.shares, other.shares).sum())


_latest: WeakKeyDictionary[Lesion, tuple[object, Fingerprint]] = WeakKeyDictionary()


def fingerprint_of(case: Case, lesion: Lesion) -> Fingerprint:
    """The same object for as long as the lesion and the map are."""
    training, known = _latest.get(lesion, (None, None))
    if known is None or training != ref(case.trained):
        labels = case.labels[lesion.crop][lesion.mask]
        counts = np.bincount(labels, minlength=len(case.map) + 1)[1:]
        known = Fingerprint(lesion.name, int(counts.sum()), counts / max(counts.sum(), 1))
        _latest[lesion] = ref(case.trained), known
    return known
