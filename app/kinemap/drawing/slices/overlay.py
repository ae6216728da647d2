"""The pixels of a slice: its grey values, and the colours and highlight over them."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtGui import QColor

from kinemap.arrays import Array, Bytes, Floats
from kinemap.drawing.primitives.ink import HIGHLIGHT
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import BRIGHT, Selection, strength_of, strengths
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Voxel
from kinemap.imaging.geometry.slice_plane import SlicePlane
from kinemap.imaging.mappings.base import Key, Legend

OUTSIDE_OPACITY = 0.35
UNDER_SELECTION_OPACITY = 0.3
HIGHLIGHT_ALPHAS = np.array([0, 60, 255, 140], np.uint8)
"""By strength: none, faint, bright, soft."""

_WHITE_SAMPLES = 10_007
_FAR_POINTS = 40
_NEAR_TO_FAR = ((40, 20, 90), (190, 50, 160), (255, 225, 245))
_DISTANCE_LEGEND = Legend(
    "Distance to the map",
    (Key("", _NEAR_TO_FAR, ("0", f"{_FAR_POINTS} points or more")),),
    "RMS difference between a voxel's curve and its tile's, in points of % enhancement",
)


@dataclass(frozen=True)
class SliceStyle:
    """`phase` None is the early one. `level` and `width` are in units of `white_level`.

    With `slab_mm`, the grey image is the maximum over a slab about so thick.
    """

    phase: int | None = None
    subtraction: bool = False
    level: float = 0.5
    width: float = 1.0
    show_colours: bool = True
    opacity: float = 0.8
    show_distance: bool = False
    show_region: bool = False
    outside_in_full: bool = False
    slab_mm: float = 0.0

    def phase_in(self, exam: Exam) -> int:
        return min(_early_phase(exam) if self.phase is None else self.phase, len(exam.signal) - 1)

    def subtracts(self, exam: Exam) -> bool:
        return self.subtraction and len(exam.signal) > 1


def white_level(
    exam: Exam, subtraction: bool, case: Case | None = None, frame: int | None = None
) -> float:
    """The value that shows as white by default, in all phases or in one `frame` alone.

    In a breast it is that of the brightest tissue, so that a lesion's inside can be read.
    """
    if case is not None and (shown := case.preprocessing.presentation):
        return shown.subtraction_white if subtraction else shown.white
    flat = exam.signal.reshape(len(exam.signal), -1)
    some = np.linspace(0, flat.shape[1] - 1, min(flat.shape[1], _WHITE_SAMPLES)).astype(np.intp)
    frames = [*range(exam.timing.baseline_frames), _early_phase(exam) if frame is None else frame]
    values = _values(exam, flat[np.array(frames)[:, None], some], -1, subtraction)
    top = float(np.max(np.percentile(values, (99.7, 99.97)) * (1.3, 1)))
    return top if top > 0 else max(float(values.max()), 1.0)


def value_at(exam: Exam, style: SliceStyle, voxel: Voxel) -> float:
    signal = exam.signal[:, *voxel, None]
    return float(_values(exam, signal, style.phase_in(exam), style.subtracts(exam))[0])


def shown_values(exam: Exam, section: SlicePlane, style: SliceStyle) -> Floats:
    """(rows, columns): the signal or the subtraction; of a slab, its maximum."""
    phase, subtraction, axis = style.phase_in(exam), style.subtracts(exam), section.axis
    reach = round((style.slab_mm / section.grid.spacing_mm[0] - 1) / 2)
    if reach <= 0:
        return _values(exam, section.take(exam.signal), phase, subtraction)
    middle = section.in_slice_order(np.arange(exam.grid.shape[axis]))[section.index]
    across = (slice(None),) * (axis + 1)
    slab = exam.signal[(*across, slice(max(middle - reach, 0), middle + reach + 1))]
    values = _values(exam, slab, phase, True) if subtraction else slab[phase]
    greatest = section.reorientation.view(values.max(axis=axis, keepdims=True))[0]
    return np.array(greatest, np.float32, order="C")


def grey_pixels(exam: Exam, section: SlicePlane, style: SliceStyle, white: float) -> Bytes:
    values = shown_values(exam, section, style)
    values -= (style.level - style.width / 2) * white
    values *= 255 / (style.width * white)
    return np.clip(values, 0, 255, out=values).astype(np.uint8)


def overlay_pixels(
    case: Case, section: SlicePlane, style: SliceStyle, selection: Selection
) -> Bytes:
    """(rows, columns, 4) RGBA."""
    rgba = np.zeros((*section.grid.shape[1:], 4), np.uint8)
    flat = rgba.reshape(-1, 4)
    if style.show_colours:
        by_distance = style.show_distance and case.training is not None
        pixels, voxels, colours = _coloured(case, section, by_distance)
        alpha = colours[:, 3] * (style.opacity * (UNDER_SELECTION_OPACITY if selection else 1))
        if not style.outside_in_full:
            alpha[~case.in_view.reshape(-1)[voxels]] *= OUTSIDE_OPACITY
        flat.view(np.uint32)[pixels, 0] = np.ascontiguousarray(colours).view(np.uint32)[:, 0]
        flat[pixels, 3] = alpha
    if selection:
        strength = highlight_strength(case, section, style, selection).reshape(-1)
        pixels = np.flatnonzero(strength > 0)
        highlight = np.empty((len(HIGHLIGHT_ALPHAS), 4), np.uint8)
        colour = QColor(HIGHLIGHT)
        highlight[:, :3] = colour.red(), colour.green(), colour.blue()
        highlight[:, 3] = HIGHLIGHT_ALPHAS
        flat.view(np.uint32)[pixels, 0] = highlight.view(np.uint32)[strength[pixels], 0]
    return rgba


def legend_of(case: Case, style: SliceStyle) -> Legend:
    """All that the overlay's colours mean."""
    legend = _DISTANCE_LEGEND if style.show_distance and case.training else case.colouring.legend
    if style.outside_in_full or case.in_view is case.preprocessing.tissue:
        return legend
    where = "breast" if case.region.kind == "breast" else "region"
    where = where if case.in_view is case.region.mask else "subdivided area"
    return replace(legend, note=f"{legend.note} Fainter outside the {where}.".strip())


def highlight_strength(
    case: Case, section: SlicePlane, style: SliceStyle, selection: Selection
) -> Array:
    if selection.mask is not None:
        return np.asarray(section.take(selection.mask) * np.uint8(BRIGHT))
    table = strengths(case, selection, style.outside_in_full)
    # Across the acquired slices each read misses the cache, so read only where a tile is selected.
    pixels, voxels = section.voxels(np.take(table.any(axis=(1, 2)), section.take(case.labels)))
    volumes = (case.labels, case.region.mask, case.enhancing)
    strength = np.zeros(section.grid.shape[1:], np.uint8)
    strength.reshape(-1)[pixels] = strength_of(table, *(each.take(voxels) for each in volumes))
    return strength


_Coloured = tuple[Array, Array, Bytes]


def _coloured(case: Case, section: SlicePlane, by_distance: bool) -> _Coloured:
    """Pixels, their voxels and colours. The latest of each axis are kept: most actions stay on
    the slice, and the curves of a long series take more than a frame to gather.
    """
    kept, key = case.slice_colours, (section.index, by_distance)
    if (found := kept.get(section.axis)) is None or found[0] != key:
        pixels, voxels = section.voxels(section.take(case.colourable))
        colours = _distance_colours(case, voxels) if by_distance else case.colours(voxels)
        kept[section.axis] = found = key, (pixels, voxels, colours)
    coloured: _Coloured = found[1]
    return coloured


def _distance_colours(case: Case, voxels: Array) -> Bytes:
    labels = case.labels.reshape(-1)[voxels].astype(np.intp)
    apart = np.sqrt(np.mean((case.curves(voxels) - case.map.weights[labels - 1]) ** 2, axis=1))
    stops = np.linspace(0, _FAR_POINTS, len(_NEAR_TO_FAR))
    channels = [np.interp(apart, stops, channel) for channel in zip(*_NEAR_TO_FAR, strict=True)]
    return np.column_stack([*channels, 255 * (labels > 0)]).astype(np.uint8)


def _early_phase(exam: Exam) -> int:
    return exam.timing.early().stop - 1 if len(exam.signal) > 1 else 0


def _values(exam: Exam, signal: Array, phase: int, subtraction: bool) -> Floats:
    values: Floats = signal[phase].astype(np.float32, order="C")
    if subtraction:
        baseline = signal[: exam.timing.baseline_frames]
        values -= baseline[0] if len(baseline) == 1 else baseline.mean(axis=0, dtype=np.float32)
    return values
