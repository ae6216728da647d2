"""One exam of a series, with all that following a lesion through it needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.case.case import Case
from kinemap.imaging.findings.areas import EnhancingAreas
from kinemap.imaging.follow_up.alignment import Alignment
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.series.model import StudySeries

MOST_VISITS = 4
_MOST_PLACES = 3000
_LEAST_SEEN = 0.5
"""The share of a lesion's site that an exam must hold."""


@dataclass(frozen=True, eq=False)
class Visit:
    """`case` has the lesions that the reader marked at this visit, and the settings of that time.

    The current visit has no `alignment`. `picks_mm` holds the points of a prior exam that the
    reader chose, by the id of a current lesion or else by a key of their own.
    """

    case: Case
    areas: EnhancingAreas
    study: StudySeries
    alignment: Alignment | None = None
    picks_mm: Mapping[str, Point] = field(default_factory=dict)

    @property
    def aligned(self) -> bool:
        return self.alignment is None or self.alignment.found

    def places_mm(self, lesion: Lesion) -> Doubles:
        """(n, 3) points that fill one of its lesions, in its own exam."""
        return self.case.exam.grid.to_mm(lesion.indices()[:: 1 + lesion.voxels // _MOST_PLACES])

    def to_current(self, places_mm: Doubles) -> Doubles:
        return self.alignment.to_current(places_mm) if self.alignment else places_mm

    def from_current(self, places_mm: Doubles) -> Doubles:
        return self.alignment.to_prior(places_mm) if self.alignment else places_mm

    def holds(self, places_mm: Doubles) -> bool:
        grid = self.case.exam.grid
        from_middle = np.abs(grid.to_index(places_mm) - (np.array(grid.shape) - 1) / 2)
        inside = (from_middle <= np.array(grid.shape) / 2).all(axis=1)
        return bool(inside.mean() >= _LEAST_SEEN)
