"""A lesion's ADC and T2 signal, each the mean in an ellipse on one slice of its series.

An outline is not carried over, since diffusion images are distorted and the patient may have
moved. A small ellipse starts in the lesion's middle, and the reader can move it.
"""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array
from kinemap.imaging.anatomy.labels import Anatomy, TissueLabel
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.geometry.shapes import Mark, voxels_in
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.imaging.lesions.crops import block_around, distances_mm, innermost_point
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.series.model import ADC_UNIT, OtherSeries, SeriesInfo, StudySeries

MEASURED_ROLES = ("adc", "t2")


@dataclass(frozen=True)
class EllipseRules:
    """How an ellipse is first placed, and when its mean is withheld."""

    widest_radius_mm: float = 5.0
    least_radius_pixels: float = 1.2
    least_pixels: int = 3
    least_share_with_signal: float = 0.5
    gland_reach_mm: float = 40.0
    """T2 signal is compared with gland this near, where the coil is about as sensitive."""
    gland_margin_mm: float = 2.0
    """So far within the gland, a pixel holds no fat even if the patient has moved a little."""
    gland_step_mm: float = 1.5
    """The gland is sampled about so far apart, which keeps a drag quick."""
    least_gland_pixels: int = 20


RULES = EllipseRules()


@dataclass(frozen=True)
class LesionSignal:
    """What `ellipse` holds on the series of a `role`. `mean` is None if that is too little.

    `moved` says that the reader placed it. `to_gland` is a T2 signal's ratio to the gland nearby.
    """

    role: str
    ellipse: Mark
    moved: bool
    mean: float | None
    deviation: float
    pixels: int
    to_gland: float | None
    series: SeriesInfo

    @property
    def name(self) -> str:
        return "ADC" if self.role == "adc" else "T2 signal"

    @property
    def text(self) -> str:
        """Such as "0.95 ± 0.12 ×10⁻³ mm²/s", or "412, 1.3 × the gland"."""
        if self.mean is None:
            return "too little signal"
        if self.role == "adc":
            return f"{self.mean:.2f} ± {self.deviation:.2f} {ADC_UNIT}"
        ratio = f", {self.to_gland:.1f} × the gland" if self.to_gland else ""
        return f"{self.mean:.0f}{ratio}"

    @property
    def method(self) -> str:
        """How it was measured, as a sentence."""
        placed = "that the reader placed" if self.moved else "placed automatically"
        source = "the scanner's map" if self.role == "adc" else "the T2 series"
        if self.series.computed:
            b_values = ", ".join(f"{b:g}" for b in self.series.b_values)
            source = f"a map computed from b = {b_values} s/mm²"
        source += f" (series {self.series.number})" * (self.series.number is not None)
        return f"{self.name}: mean of {self.pixels} pixels of {source}, in an ellipse {placed}."


def first_ellipse(lesion: Lesion, grid: Grid, series_grid: Grid) -> Mark | None:
    """A circle within the lesion's middle, on a slice of the series; None if none passes there."""
    centre_mm = innermost_point(lesion, grid)
    if series_grid.voxel_at(centre_mm) is None:
        return None
    crop = block_around(grid.nearest_voxel(centre_mm), RULES.widest_radius_mm, grid)
    outside_mm = distances_mm(centre_mm, grid, crop)[~lesion.mask_in(crop)]
    radius_mm = outside_mm.min(initial=RULES.widest_radius_mm)
    section = SlicePlane.through(series_grid, centre_mm)
    halves = np.maximum(radius_mm / np.array(section.grid.spacing_mm), RULES.least_radius_pixels)
    centre = section.grid.to_index(centre_mm)
    centre[0], halves[0] = section.index, 0
    corners = section.grid.point(centre - halves), section.grid.point(centre + halves)
    return Mark("ellipse", series_grid.plane, *corners)


def measure_signal(
    lesion: Lesion, grid: Grid, series: OtherSeries, anatomy: Anatomy | None = None
) -> LesionSignal | None:
    """For a lesion on `grid`, and an ADC or T2 series. None if the series does not reach it."""
    info = series.info
    moved = lesion.ellipses.get(info.role)
    ellipse = moved or (first_ellipse(lesion, grid, series.grid) if lesion.mask.size else None)
    if ellipse is None or series.grid.voxel_at(_centre_mm(ellipse)) is None:
        return None
    inside = series.values[-1].reshape(-1)[voxels_in(series.grid, ellipse)].astype(np.float64)
    values = inside[inside > 0]
    if len(values) < max(RULES.least_pixels, RULES.least_share_with_signal * len(inside)):
        mean, deviation, gland = None, 0.0, None
    else:
        mean, deviation = float(values.mean()), float(values.std(ddof=1))
        with_gland = anatomy if info.role == "t2" else None
        gland = with_gland and _gland_signal(lesion, ellipse, series, with_gland)
    ratio = mean / gland if mean and gland else None
    placed = moved is not None
    return LesionSignal(info.role, ellipse, placed, mean, deviation, len(values), ratio, info)


def _centre_mm(ellipse: Mark) -> tuple[float, ...]:
    return tuple(np.add(ellipse.start_mm, ellipse.end_mm) / 2)


def _gland_signal(
    lesion: Lesion, ellipse: Mark, series: OtherSeries, anatomy: Anatomy
) -> float | None:
    """The median signal of the gland around the lesion, on the ellipse's slice."""
    voxel = series.grid.nearest_voxel(_centre_mm(ellipse))
    _, rows, columns = block_around(voxel, RULES.gland_reach_mm, series.grid)
    step = max(1, round(RULES.gland_step_mm / min(series.grid.spacing_mm)))
    block = np.mgrid[voxel[0] : voxel[0] + 1, rows, columns]
    places = block[..., ::step, ::step].reshape(3, -1).T
    for shift_mm in RULES.gland_margin_mm * np.concatenate([np.eye(3), -np.eye(3)]):
        voxels = np.rint(anatomy.grid.to_index(series.grid.to_mm(places) + shift_mm)).astype(int)
        in_gland = _looked_up(anatomy.labels, voxels) == TissueLabel.GLAND
        places = places[in_gland & ~_looked_up(lesion.mask, voxels - lesion.corner)]
    if len(places) < RULES.least_gland_pixels:
        return None
    return float(np.median(series.values[-1][tuple(places.T)]))


def _looked_up(volume: Array, voxels: Array) -> Array:
    """The values of a volume at (n, 3) indices, and 0 for those outside it."""
    inside = ((voxels >= 0) & (voxels < volume.shape)).all(axis=1)
    values = np.zeros(len(voxels), volume.dtype)
    values[inside] = volume[tuple(voxels[inside].T)]
    return values


def lesion_signals(lesion: Lesion, case: Case, study: StudySeries) -> tuple[LesionSignal, ...]:
    """The lesion's ADC and its T2 signal, as far as the study has series that reach it."""
    found = (
        measure_signal(lesion, case.exam.grid, series, case.preprocessing.anatomy)
        for role in MEASURED_ROLES
        if (series := study.of(role))
    )
    return tuple(filter(None, found))
