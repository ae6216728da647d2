"""Enhancing masses at the edges of the breast: the chest's organs, and tumours that invade."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Doubles, Floats, Mask
from kinemap.imaging.anatomy.overview import Overview
from kinemap.imaging.filters.connected_components import find_components
from kinemap.imaging.filters.morphology import dilate, erode


@dataclass(frozen=True)
class MassRule:
    """Depths are behind the front of the chest wall, and enhancement is a share of the signal."""

    organ_enhancement: float = 0.35
    """Half as much will do deep in the thorax, where the signal is faint."""
    thorax_mm: float = 120.0
    """How far the thorax reaches from the midline."""
    central_mm: float = 80.0
    """An organ comes this near to the midline. Bulky nodes behind the pectoral muscle do not."""
    wall_mm: float = 14.0
    """The core of an organ lies deeper than this, behind muscle, sternum and mammary nodes."""
    organ_reach_mm: float = 28.0
    """An organ reaches this deep, or out of the view. A metastasis in a rib does not."""
    least_organ_mm3: float = 2000.0
    """Of its core."""
    tumour_enhancement: float = 0.6
    over_muscle: float = 1.6
    """A tumour, and an organ near the wall, also enhance this many times as much as the wall."""
    least_in_breast: float = 0.25
    """The share of a mass that must lie before the wall, for all of it to be the breast's."""


RULE = MassRule()


def find_masses(
    overview: Overview, rise: Floats, wall: Doubles, body: Mask, midline_mm: float
) -> tuple[Mask, Mask]:
    """The blocks of the organs, and those of the breast's tumours with their parts beyond it.

    Organs are thick enhancing masses that reach deep into the chest. Tumours are thick, strongly
    enhancing masses that lie largely before the wall.
    """
    grid = overview.grid
    chest, within, inner, far = (
        _deeper(overview, wall, depth_mm)
        for depth_mm in (0, RULE.wall_mm / 2, RULE.wall_mm, RULE.organ_reach_mm)
    )
    muscle = rise[chest & ~within & body]
    over_muscle = RULE.over_muscle * float(np.median(muscle)) if muscle.size else 0.0
    row = [(grid.shape[0] / 2, wall.mean(), x) for x in range(grid.shape[2])]
    aside_mm = np.abs(grid.to_mm(row)[:, 0] - midline_mm)

    enhancing = (rise > max(RULE.organ_enhancement, over_muscle)) | (
        far & (rise > RULE.organ_enhancement / 2)
    )
    # Erosion parts an organ from the vessels and nodes that touch it.
    thorax = inner & (aside_mm < RULE.thorax_mm)
    cores = find_components(erode(enhancing & overview.solid, 2) & thorax)
    deep = far | (overview.rows >= grid.shape[1] - 5)  # Scanners pad the last rows.
    large = cores.sizes * grid.voxel_mm3 >= RULE.least_organ_mm3
    organs = dilate(cores.mask(large & cores.touching(deep & (aside_mm < RULE.central_mm))), 3)

    strong = (rise > max(RULE.tumour_enhancement, over_muscle)) & body
    # Skin and vessels are too thin to have a core.
    thick = erode(strong) & ~(organs & far)
    masses = find_components(thick)
    before = np.bincount(masses.labels()[thick & ~chest], minlength=len(masses.sizes) + 1)[1:]
    tumours = dilate(dilate(masses.mask(before >= RULE.least_in_breast * masses.sizes)) & strong)
    return organs & within & ~tumours, tumours


def _deeper(overview: Overview, wall: Doubles, depth_mm: float) -> Mask:
    row = np.ceil(wall + depth_mm / overview.grid.spacing_mm[1]).astype(np.int16)
    return np.asarray(overview.rows >= row[:, None])
