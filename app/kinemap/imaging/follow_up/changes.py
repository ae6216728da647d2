"""A lesion at two visits, outlined and measured by one rule at the same times."""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.arrays import Doubles
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.findings.edges import outlined
from kinemap.imaging.follow_up.common_times import Times, block_at_times, carrying
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions.crops import innermost_point, with_margin
from kinemap.imaging.lesions.ftv import measure_ftv
from kinemap.imaging.lesions.lesion import Lesion, corner_of
from kinemap.imaging.lesions.lesion_kinetics import LesionKinetics, measure_kinetics
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.learning.nearest.search import nearest

MARGIN_MM = 12.0
"""Room for an outline to differ at other times."""


@dataclass(frozen=True, eq=False)
class VisitLesion:
    """A lesion at one visit. `lesion` lies on that exam's grid, and `tiles_cc` is by tile.

    The curves of `kinetics` are at `times_s`.
    """

    lesion: Lesion
    centre_mm: Point
    volume_cc: float
    ftv_cc: float
    ftv_rule: str
    kinetics: LesionKinetics
    times_s: Times
    tiles_cc: Doubles


@dataclass(frozen=True, eq=False)
class Change:
    """A visit's finding is None if nothing enhances there, or if that place is not `seen`."""

    name: str
    prior: VisitLesion | None
    current: VisitLesion | None
    seen: bool = True
    note: str = ""
    lesion_id: str | None = None
    """Of the current exam's lesion; None for a lesion that was picked in the prior exam alone."""

    def amounts(self, quantity: str) -> tuple[float, float]:
        """`volume_cc` or `ftv_cc` at the prior visit and at the current one."""
        before, now = (getattr(each, quantity, 0.0) for each in (self.prior, self.current))
        return before, now

    def percent(self, quantity: str) -> float | None:
        """The change of a quantity, or None if there was none of it before."""
        before, now = self.amounts(quantity)
        return 100 * (now / before - 1) if before and self.seen else None

    @property
    def tiles_cc(self) -> tuple[Doubles, Doubles]:
        """The volume on each tile at the prior visit and at the current one."""
        either = self.prior or self.current
        none = np.zeros(len(either.tiles_cc) if either else 0)
        before, now = (each.tiles_cc if each else none for each in (self.prior, self.current))
        return before, now


def is_regrown(lesion: Lesion) -> bool:
    """Whether a rule made the outline, so that it can be made again at other times."""
    return lesion.origin.method == "grown" and not lesion.origin.corrected


def measure_visit(case: Case, lesion: Lesion, times_s: Times, current: Case) -> VisitLesion:
    """Measure a lesion of either visit at `times_s`, with the `current` case's rules and tiles."""
    crop = with_margin(lesion.crop, MARGIN_MM, case.exam.grid)
    corner = np.array(corner_of(crop))
    block, preprocessing = block_at_times(case.exam, case.preprocessing, crop, times_s)
    inner = _shifted(lesion, -corner)
    if is_regrown(lesion) and lesion.level_percent:
        inner = outlined(block, preprocessing, inner, lesion.origin.late, lesion.level_percent)
    # A box that was drawn at one visit would cut off a lesion that was larger at the other.
    ftv = measure_ftv(block, replace(inner, ftv=replace(lesion.ftv, box=None, omit=())))
    voxel_cc = block.grid.voxel_mm3 / 1000
    return VisitLesion(
        _shifted(inner, corner),
        innermost_point(inner, block.grid),
        inner.voxels * voxel_cc,
        ftv.volume_cc,
        ftv.rule,
        measure_kinetics(block, preprocessing.floor, inner, current.colour_settings.kinetics),
        (0.0, *times_s),
        _tile_counts(block, preprocessing, inner, current) * voxel_cc,
    )


def _tile_counts(
    block: Exam, preprocessing: Preprocessing, lesion: Lesion, current: Case
) -> Doubles:
    if current.training is None:
        return np.zeros(0)
    voxels = np.ravel_multi_index(tuple(lesion.indices().T), block.grid.shape)
    weights = current.map.weights @ carrying(current.exam.timing, block.timing)
    tiles = nearest(preprocessing.curves(block, voxels), weights)
    return np.bincount(tiles, minlength=len(weights)).astype(np.float64)


def _shifted(lesion: Lesion, voxels: Doubles) -> Lesion:
    z, y, x = np.add(lesion.corner, voxels).astype(int).tolist()
    return replace(lesion, corner=(z, y, x))
