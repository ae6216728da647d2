"""The front of the trunk, as it would lie without breasts, from the outline of the skin."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinemap.arrays import Array, Doubles, Floats, Mask
from kinemap.imaging.grid import Grid

RADIUS_ACROSS_MM = 200.0
RADIUS_ALONG_MM = 800.0
_SKIN_BEHIND_TRUNK = 0.12
"""The share of the skin that may lie behind the fitted trunk: flanks, and what the coil misses."""
_LEAST_HEIGHT_MM = 20.0
_LEAST_OFF_MIDLINE_MM = 30.0
_LEAST_WIDTH_MM = 40.0
_BOTH_SIDES_FROM_MM = 220.0


@dataclass(frozen=True, eq=False)
class Skin:
    """The body seen from the front. `depth` (z, x) is the index along y at which it begins, and
    `seen` is true where there is air in front of it. `points_mm` (z, x, 3) is LPS.
    """

    depth: Array
    seen: Mask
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
    return Skin(depth, (depth > 0) & (depth < body.shape[1]), points_mm)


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


def shows_breasts(skin: Skin, trunk_mm: Doubles, grid: Grid) -> bool:
    """Whether a broad mound stands on the trunk, to one side of the midline.

    A belly, a head or a test object is highest in the middle, and has no foot where it flares out.
    """
    x, y, _ = np.moveaxis(skin.points_mm, -1, 0)
    step_z_mm, _, step_x_mm = grid.spacing_mm
    mound = (trunk_mm - y >= _LEAST_HEIGHT_MM) & (skin.depth < grid.shape[1])
    width_mm = max(mound.sum(axis=0).max() * step_z_mm, mound.sum(axis=1).max() * step_x_mm)
    if width_mm < _LEAST_WIDTH_MM:
        return False
    across = x[skin.seen]
    if np.ptp(across) >= _BOTH_SIDES_FROM_MM:
        off_midline = np.abs(x - (across.min() + across.max()) / 2)
        middle = np.where(off_midline < _LEAST_OFF_MIDLINE_MM / 2, y, -np.inf).max(axis=1)
        sides = np.where(mound & (off_midline > _LEAST_OFF_MIDLINE_MM), y, np.inf).min(axis=1)
        return bool((middle - sides).max() >= _LEAST_HEIGHT_MM)
    # With one side in view, only the scanner's own midline can tell which side that is.
    if abs(np.median(x[mound])) < _LEAST_OFF_MIDLINE_MM:
        return False
    z, column = np.unravel_index(np.where(mound, trunk_mm - y, 0).argmax(), y.shape)
    profiles = y[z][skin.seen[z]], y[:, column][skin.seen[:, column]]
    return max(map(_hollow_mm, profiles)) >= _LEAST_HEIGHT_MM / 3


def _hollow_mm(profile_mm: Doubles) -> float:
    """How far a line of skin sinks behind the middle of any chord across it."""
    depths_mm = (
        (profile_mm[half:-half] - (profile_mm[: -2 * half] + profile_mm[2 * half :]) / 2).max()
        for half in range(1, (len(profile_mm) + 1) // 2)
    )
    return float(max(depths_mm, default=0.0))
