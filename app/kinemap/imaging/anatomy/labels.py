"""The anatomy of a breast exam: each voxel's tissue, and where a point or a lesion lies in it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from kinemap.arrays import Array, Bytes, Mask
from kinemap.imaging.anatomy.landmarks import Landmarks
from kinemap.imaging.geometry.grid import Grid, Point

Part = Literal["breast", "axilla", "chest"]


class TissueLabel(IntEnum):
    """The values of `Anatomy.labels`. `CHEST` is the chest wall and all that lies behind it."""

    AIR = 0
    SKIN = 1
    FAT = 2
    GLAND = 3
    CHEST = 4


@dataclass(frozen=True)
class Place:
    """Where a point lies. `side` is "right" or "left", or None on the midline or if unknown."""

    part: Part
    side: str | None


@dataclass(frozen=True)
class Gap:
    """The shortest line from a lesion's edge, at `start_mm`, to a tissue, at `end_mm`."""

    length_mm: float
    start_mm: Point
    end_mm: Point


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The tissues of a breast exam. All volumes are (z, y, x) on `grid`.

    labels: a `TissueLabel` for each voxel. Lesions, vessels and nodes count as gland. Skin and
    chest wall run on through a tumour that invades them.
    region: the breasts and axillae without skin or muscle, but with the whole of such a tumour.
    organs: the heart, great vessels and liver.
    """

    grid: Grid
    labels: Bytes
    region: Mask
    organs: Mask
    landmarks: Landmarks

    def place(self, point_mm: Point) -> Place:
        """Whether a point is in a breast, an axilla or the chest, and on which side."""
        voxel, side = self.grid.nearest_voxel(point_mm), self.landmarks.side(point_mm)
        if self.labels[voxel] == TissueLabel.CHEST and not self.region[voxel]:
            return Place("chest", side)
        return Place("axilla" if self.landmarks.in_axilla(point_mm) else "breast", side)

    def to_skin(self, voxels: Array) -> Gap | None:
        """From the nearest of `voxels` (n, 3) to the skin's inner face; None if there is none."""
        return self._gap(voxels, TissueLabel.SKIN)

    def to_chest_wall(self, voxels: Array) -> Gap | None:
        """From the nearest of `voxels` (n, 3) to the chest wall; None if it is out of view."""
        return self._gap(voxels, TissueLabel.CHEST)

    def _gap(self, voxels: Array, label: TissueLabel) -> Gap | None:
        from scipy.spatial import KDTree

        from kinemap.imaging.filters.morphology import erode

        target = self.labels == label
        inside = target[tuple(voxels.T)]
        if inside.any():
            point = self.grid.point(voxels[inside.argmax()])
            return Gap(0.0, point, point)
        edge = np.argwhere(target & ~erode(target))
        if not len(edge):
            return None
        tree = KDTree(self.grid.to_mm(edge))
        lengths, nearest = map(np.asarray, tree.query(self.grid.to_mm(voxels)))
        best = int(lengths.argmin())
        ends = self.grid.point(voxels[best]), self.grid.point(edge[nearest[best]])
        return Gap(float(lengths[best]), *ends)
