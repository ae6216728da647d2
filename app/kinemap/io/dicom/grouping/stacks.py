"""The grid that phases share, and how a phase departs from it."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from kinemap.arrays import Doubles, Mask
from kinemap.errors import InputError
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.frames import Frame
from kinemap.io.dicom.grouping.phases import SAME_PLACE_MM, Phase

_TOLERANCE = 0.25
"""In voxels. Positions are rounded, by some scanners to a tenth of a millimetre."""
_THINNEST_SLAB = 3
_WIDEST_LOSS = 10.5
"""Both in slices."""


def reference_of(phases: Sequence[Phase]) -> Phase:
    """The phase whose slices are taken as right: evenly spaced, and like those of most others."""
    if len(phases) == 1:
        return phases[0]

    def look(phase: Phase) -> tuple[object, ...]:
        layout, (first, last) = phase.series.layout, phase.positions_mm[[0, -1]]
        rough = np.rint([*first, *last, *layout.normal * 100, *np.multiply(layout.spacing_mm, 100)])
        return len(phase.frames), layout.rows, layout.columns, *rough.tolist()

    looks = [look(phase) for phase in phases]
    counts = Counter(looks)
    firsts = dict(zip(reversed(looks), reversed(phases), strict=True))
    best = max(counts, key=lambda seen: (_is_even(firsts[seen]), counts[seen], seen[0]))
    return firsts[best]


def grid_of(phase: Phase) -> Grid:
    """Raises `InputError` if the slices are not evenly spaced."""
    if not _is_even(phase):
        gaps = np.diff(phase.depths_mm)
        odd = int(np.abs(gaps - gaps.min()).argmax())
        after = odd + 1 if not phase.grid.reorientation().flips[0] else len(gaps) - odd
        raise InputError(
            f"The slices are not evenly spaced: {gaps[odd]:.3g} mm after slice {after}, and "
            f"{gaps.min():.3g} mm elsewhere. A slice may be missing from every phase."
        )
    return phase.grid


def misfit(phase: Phase, reference: Phase, grid: Grid) -> str:
    """How a phase fails to fill the grid of `reference`, in words that follow "Phase 3"."""
    layout, wanted = phase.series.layout, reference.series.layout
    if not layout.matches(wanted):
        if (layout.rows, layout.columns) == (wanted.rows, wanted.columns):
            return "is on another grid: its slices differ in angle or pixel size from the others"
        return (
            f"is on another grid: its slices have {layout.columns} × {layout.rows} pixels, the "
            f"others {wanted.columns} × {wanted.rows}"
        )
    indices = grid.to_index(phase.positions_mm)
    slices = np.rint(indices[:, 0])
    astray = _astray(indices, slices) | (slices < 0) | (slices >= grid.shape[0])
    if astray.any():
        first = int(astray.argmax())
        nearest = int(np.clip(slices[first], 0, grid.shape[0] - 1))
        apart_mm = np.linalg.norm(phase.positions_mm[first] - grid.to_mm((nearest, 0, 0)))
        return (
            f"is on another grid: a slice lies {apart_mm:.3g} mm from slice "
            f"{slice_number(nearest, grid)} of the others"
        )
    if len(slices) == grid.shape[0] == len(set(slices.tolist())):
        return ""
    absent = np.setdiff1d(np.arange(grid.shape[0]), slices)
    if not absent.size:
        return "holds a slice twice"
    first, *rest = sorted(slice_number(int(index), grid) for index in absent)
    if not rest:
        return f"lacks slice {first} of {grid.shape[0]}"
    return f"lacks {len(absent)} of its {grid.shape[0]} slices, from slice {first} to {rest[-1]}"


def slice_number(index: int, grid: Grid) -> int:
    """The number that the window gives a stored slice."""
    return grid.shape[0] - index if grid.reorientation().flips[0] else index + 1


def overlap(phase: Phase, other: Phase) -> bool:
    """Whether most slices of the shorter phase are also slices of the longer."""
    if not phase.series.layout.matches(other.series.layout):
        return False
    if [frame.position_mm for frame in phase.frames] == [f.position_mm for f in other.frames]:
        return True
    short, long = sorted((phase, other), key=lambda either: len(either.frames))
    nearest = np.searchsorted((long.depths_mm[:-1] + long.depths_mm[1:]) / 2, short.depths_mm)
    apart_mm = np.linalg.norm(short.positions_mm - long.positions_mm[nearest], axis=1)
    return bool(
        np.mean(apart_mm < max(0.11, _TOLERANCE * min(long.series.layout.spacing_mm))) >= 0.5
    )


def side_by_side(phase: Phase, other: Phase) -> bool:
    """Whether both are sagittal and one lies wholly to the left of the other."""
    if not all(either.series.layout.sagittal for either in (phase, other)):
        return False
    right, left = sorted((phase.sideways_mm, other.sideways_mm), key=np.mean)
    return bool(right.max() < left.min())


def slabs(frames: list[Frame]) -> list[list[Frame]]:
    """A sagittal series may hold a slab for each breast, with the breastbone left out between."""
    layout = frames[0].series.layout
    if not layout.sagittal:
        return [frames]
    positions = np.array([frame.position_mm for frame in frames])
    depths = positions @ layout.normal
    order = depths.argsort()
    firsts = order[np.diff(depths[order], prepend=-np.inf) > SAME_PLACE_MM]
    if len(firsts) < 2 * _THINNEST_SLAB:
        return [frames]
    steps = np.diff(positions[firsts], axis=0)
    usual = np.median(steps, axis=0)
    in_steps = steps @ usual / (usual @ usual)
    off_mm = np.linalg.norm(steps - np.rint(in_steps)[:, None] * usual, axis=1)
    shifted = off_mm > _TOLERANCE * np.linalg.norm(usual)
    # A gap of whole slices is more likely a loss, unless it is wide and spans the midline.
    across = np.diff(np.sign(positions[firsts, 0] + layout.centre_mm[0])) != 0
    (breaks,) = np.nonzero(shifted | (in_steps > _WIDEST_LOSS) | (across & (in_steps > 2.5)))
    if len(breaks) != 1 or not _THINNEST_SLAB <= breaks[0] + 1 <= len(firsts) - _THINNEST_SLAB:
        return [frames]
    beyond = (depths >= depths[firsts[breaks[0] + 1]]).tolist()
    return [list(compress(frames, [own == side for own in beyond])) for side in (False, True)]


def _is_even(phase: Phase) -> bool:
    indices = phase.grid.to_index(phase.positions_mm)
    gaps = np.diff(phase.depths_mm)
    even = not gaps.size or gaps.max() < 1.4 * gaps.min()
    return even and not _astray(indices, np.arange(len(indices), dtype=np.float64)).any()


def _astray(indices: Doubles, slices: Doubles) -> Mask:
    errors = np.column_stack([indices[:, 0] - slices, indices[:, 1:]])
    astray: Mask = np.abs(errors).max(1) > _TOLERANCE
    return astray
