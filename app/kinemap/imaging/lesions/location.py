"""Where a lesion lies, in the words of a breast report."""

import math
from dataclasses import dataclass

import numpy as np

from kinemap.imaging.anatomy.labels import Part
from kinemap.imaging.anatomy.landmarks import LEFT
from kinemap.imaging.geometry.grid import Grid, Point
from kinemap.imaging.lesions.crops import innermost_point
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.preprocessing import Preprocessing

CENTRAL_WITHIN_MM = 5.0
"""So near to the line straight back from the nipple, a clock position would be chance."""


@dataclass(frozen=True)
class Location:
    """Whatever cannot be known is None. The distance runs from the nipple to the lesion's centre.

    The clock is seen from in front: 12 is toward the head and 3 toward the patient's left, in both
    breasts. `quadrant` is such as "upper outer", or "central" with no clock position.
    """

    centre_mm: Point
    side: str | None = None
    clock: int | None = None
    quadrant: str | None = None
    nipple_mm: Point | None = None
    nipple_distance_mm: float | None = None
    nipple: str | None = None
    """Whether its marker is "estimated", or was "placed" by the reader."""
    part: Part | None = None
    """Only a lesion in a breast has a clock position. None if the exam is not of the breast."""

    @property
    def within_side(self) -> str:
        """Such as "2 o'clock", "central" or "axilla". It may be empty."""
        if self.part in ("axilla", "chest"):
            return self.part
        return f"{self.clock} o'clock" if self.clock else self.quadrant or ""

    @property
    def words(self) -> str:
        parts = filter(None, [self.side, self.within_side])
        return ", ".join(parts).capitalize() or "Side unknown"


def locate(
    lesion: Lesion, grid: Grid, preprocessing: Preprocessing, placed_mm: dict[str, Point]
) -> Location:
    """`placed_mm` holds the nipple markers that the reader moved, by side."""
    centre = grid.point(lesion.indices().mean(axis=0))
    landmarks, anatomy = preprocessing.landmarks, preprocessing.anatomy
    side = landmarks.side(centre)
    part = anatomy.place(innermost_point(lesion, grid)).part if anatomy else None
    if part in ("axilla", "chest"):
        return Location(centre, side, part=part)
    nipple = (landmarks.nipples_mm | placed_mm).get(side or "")
    if nipple is None:
        return Location(centre, side, part=part)
    left, _, up = np.subtract(centre, nipple).tolist()
    clock, quadrant = None, "central"
    if math.hypot(left, up) >= CENTRAL_WITHIN_MM:
        clock = round(math.atan2(left, up) / math.tau * 12) % 12 or 12
        outer = (left > 0) == (side == LEFT)
        quadrant = f"{'upper' if up > 0 else 'lower'} {'outer' if outer else 'inner'}"
    distance_mm = math.dist(centre, nipple)
    how = "placed" if side in placed_mm else "estimated"
    return Location(centre, side, clock, quadrant, nipple, distance_mm, how, part)
