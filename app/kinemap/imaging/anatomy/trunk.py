"""The front of the trunk, as it would lie without breasts, from the outline of the skin."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinemap.arrays import Array, Doubles, Floats, Mask
from kinemap.imaging.filters.connected_components import find_runs
from kinemap.imaging.geometry.grid import Grid

RADIUS_ACROSS_MM = 200.0
RADIUS_ALONG_MM = 800.0
_SKIN_BEHIND_TRUNK = 0.12
"""The share of the skin that may lie behind the fitted trunk: flanks, and what the coil misses."""
_LEAST_HEIGHT_MM = 20.0
_STERNUM_WITHIN_MM = 15.0
_LEAST_OFF_MIDLINE_MM = 45.0
_MOST_OFF_MIDLINE_MM = 160.0
_LEAST_WIDTH_MM = 40.0
_LEAST_FOOT_MM = 7.0
_LEAST_FILLED = 2 / 3
"""Seen from the front, a trunk fills a one-sided view; loose test objects do not."""
_BOTH_SIDES_FROM_MM = 220.0


@dataclass(frozen=True, eq=False)
class Skin:
    """The body seen from the front. `depth` (z, x) is the index along y at which it begins, and
    `seen` is true where there is air in front of it, and `sharp` where the signal leaps there.
    `points_mm` (z, x, 3) is LPS.
    """

    depth: Array
    seen: Mask
    sharp: Mask
    points_mm: Doubles


def find_skin(levels: Floats, solid: Mask, grid: Grid) -> Skin:
    """On an axial grid of blocks, with their mean signal and whether it is more than air's."""
    ahead = levels.copy()
    for step in range(1, 5):
        np.maximum(ahead[:, :-step], levels[:, step:], out=ahead[:, :-step])
    # Ringing and ghosts make a halo, which is much darker than the skin behind it.
    body = solid & (levels > 0.3 * ahead)
    depth = np.where(body.any(axis=1), body.argmax(axis=1), body.shape[1])
    around = sliding_window_view(np.pad(depth, 2, mode="edge"), (5, 5)).reshape(*depth.shape, -1)
    depth = np.sort(around, axis=-1)[..., 12]
    z, x = np.indices(depth.shape)
    points_mm = grid.to_mm(np.stack([z, depth, x], axis=-1))
    seen = (depth > 0) & (depth < body.shape[1])
    outside, inside = (np.clip(depth + step, 0, body.shape[1] - 1) for step in (-3, 0))
    return Skin(depth, seen, seen & (ahead[z, inside, x] > 2 * levels[z, outside, x]), points_mm)


def fit_trunk(skin: Skin) -> Doubles:
    """The y in mm (z, x) of a gently rounded surface that rests against the skin from behind.

    Its curvature is fixed. Its place and tilt minimise the quantile loss, so it follows the lowest
    skin (over the sternum and around the breasts) and passes under the mounds.
    """
    x, y, z = np.moveaxis(skin.points_mm, -1, 0)
    x, z = x - x[skin.seen].mean(), z - z[skin.seen].mean()
    rounding = x**2 / (2 * RADIUS_ACROSS_MM) + z**2 / (2 * RADIUS_ALONG_MM)
    terms = np.stack([np.ones_like(x), x, z], axis=-1)
    known, target = terms[skin.seen], (y - rounding)[skin.seen]
    weights = np.ones(len(target))
    # An axis that one slice leaves open gets no tilt.
    ridge = np.diag([0, 1e-3, 1e-3])
    for _ in range(40):
        weighted = known.T * weights
        plane = np.linalg.solve(weighted @ known + ridge, weighted @ target)
        behind = target - known @ plane
        side = np.where(behind > 0, 1 - _SKIN_BEHIND_TRUNK, _SKIN_BEHIND_TRUNK)
        weights = side / np.maximum(np.abs(behind), 1.0)
    return np.asarray(rounding + terms @ plane)


def breasts_in_view(skin: Skin, trunk_mm: Doubles, grid: Grid) -> Literal["one", "both"] | None:
    """Whether a broad mound stands on the trunk, to one side of the midline; "both" if the view
    spans the sternum. A belly, a head or a ball is highest in the middle, or has no foot.
    """
    x, y, _ = np.moveaxis(skin.points_mm, -1, 0)
    step_z_mm, _, step_x_mm = grid.spacing_mm
    body = skin.depth < grid.shape[1]
    mound = body & (trunk_mm - y >= _LEAST_HEIGHT_MM)
    width_mm = max(mound.sum(axis=0).max() * step_z_mm, mound.sum(axis=1).max() * step_x_mm)
    # Where the signal only fades, the header has front and back the wrong way round.
    if width_mm < _LEAST_WIDTH_MM or skin.sharp[mound].mean() < 0.5:
        return None

    def stands_beside(midline_mm: float) -> bool:
        aside_mm = np.abs(x - midline_mm)
        sternum = np.where(aside_mm < _STERNUM_WITHIN_MM, y, -np.inf).max(axis=1)
        sides = np.where(mound & (aside_mm > _LEAST_OFF_MIDLINE_MM), y, np.inf).min(axis=1)
        return bool((sternum - sides).max() >= _LEAST_HEIGHT_MM)

    right_mm, left_mm = x[skin.seen].min(), x[skin.seen].max()
    wide = left_mm - right_mm >= _BOTH_SIDES_FROM_MM
    if wide and stands_beside((right_mm + left_mm) / 2):
        return "both"
    # The view is to one side, if any, so only the scanner knows where the midline is.
    z, column = np.unravel_index(np.where(mound, trunk_mm - y, 0).argmax(), y.shape)
    outline = np.where(body, y, np.nan)
    foot_mm = max(_hollow_mm(outline[z], int(column)), _hollow_mm(outline[:, column], int(z)))
    if foot_mm < _LEAST_FOOT_MM or body.mean() < _LEAST_FILLED:
        return None
    if not _LEAST_OFF_MIDLINE_MM <= abs(np.median(x[mound])) <= _MOST_OFF_MIDLINE_MM:
        return None
    if not wide:
        return "one"
    return "both" if right_mm < 0 < left_mm and stands_beside(0) else None


def _hollow_mm(line_mm: Doubles, through: int) -> float:
    """How far the unbroken line of skin through a point sinks behind the middle of any chord."""
    runs = find_runs(~np.isnan(line_mm))
    start, stop = runs[np.searchsorted(runs[:, 1], through, side="right")]
    skin_mm = line_mm[start:stop]
    depths_mm = (
        (skin_mm[half:-half] - (skin_mm[: -2 * half] + skin_mm[2 * half :]) / 2).max()
        for half in range(1, (len(skin_mm) + 1) // 2)
    )
    return float(max(depths_mm, default=0.0))
