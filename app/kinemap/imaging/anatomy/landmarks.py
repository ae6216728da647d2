"""The body's midline and the nipples, from the outline of the front of the body."""

from dataclasses import dataclass, field
from itertools import product
from typing import Protocol

import numpy as np

from kinemap.arrays import Doubles, Mask
from kinemap.errors import InputError
from kinemap.imaging.filters.connected_components import drop_small
from kinemap.imaging.geometry.grid import Grid, Point

RIGHT, LEFT = "right", "left"

_STEP_MM = 1.5
_BIN_MM = 5.0
_BODY_MM3 = 20_000.0
"""Anything smaller in the air is a ghost or a marker."""
_BREASTS_APART_MM = (90.0, 320.0)
_CLEFT_MM = 10.0
_LEAST_RELATIVE_HEIGHT = 0.4
"""Of the smaller breast. A lower mound beside a breast may be an arm."""
_OFF_CENTRE_MM = (30.0, 200.0)
"""How far from the scanner's centre a single breast lies, if that centre is the body's."""
_BOTH_SIDES_MM = 240.0
_ON_MIDLINE_MM = 3.0
_TIP_MM = 2.0


@dataclass(frozen=True)
class Landmarks:
    """`midline_mm` is the L coordinate between right and left, or None if it cannot be known."""

    midline_mm: float | None = None
    nipples_mm: dict[str, Point] = field(default_factory=dict)
    axillae_mm: dict[str, Point] = field(default_factory=dict)

    def side(self, point_mm: Point) -> str | None:
        if self.midline_mm is None or abs(point_mm[0] - self.midline_mm) < _ON_MIDLINE_MM:
            return None
        return LEFT if point_mm[0] > self.midline_mm else RIGHT

    def in_axilla(self, point_mm: Point) -> bool:
        """Whether a point before the chest wall lies in its side's axilla."""
        side = self.side(point_mm)
        if side not in self.axillae_mm:
            return False
        start_mm = self.axillae_mm[side]
        outward = 1 if side == LEFT else -1
        return outward * (point_mm[0] - start_mm[0]) >= 0 and point_mm[1] >= start_mm[1]

    def placed_nipple(self, point_mm: Point) -> dict[str, Point]:
        """A marker of the reader's, by its side."""
        side = self.side(point_mm)
        if side is None:
            raise InputError(
                "The exam does not show which side that is, so a nipple cannot be marked."
            )
        return {side: point_mm}


class _Found(Protocol):
    @property
    def landmarks(self) -> Landmarks: ...


def find_landmarks(grid: Grid, preprocessing: _Found) -> Landmarks:
    return preprocessing.landmarks


def known_landmarks(preprocessing: _Found) -> Landmarks:
    return preprocessing.landmarks


def placed_nipple(grid: Grid, preprocessing: _Found, point_mm: Point) -> dict[str, Point]:
    return preprocessing.landmarks.placed_nipple(point_mm)


def locate_landmarks(grid: Grid, tissue: Mask, breast: bool) -> Landmarks:
    """With two breasts in view the midline lies between them, wherever the scanner's centre is."""
    if not grid.oriented:
        return Landmarks()
    body = _body_mm(grid, tissue)
    if not len(body):
        return Landmarks()
    # The edge of a flat or a close mound can stand for it, so each search is centred once more.
    tips = [_tip(body, _tip(body, left)[0]) for left in _mounds(body)]
    if len(tips) == 2:
        midline_mm = (tips[0][0] + tips[1][0]) / 2
    elif _origin_in_corner(grid):
        return Landmarks()
    elif not breast:
        return Landmarks(0.0)
    elif _OFF_CENTRE_MM[0] <= abs(tips[0][0]) <= _OFF_CENTRE_MM[1]:
        midline_mm = 0.0
    else:
        both_sides = min(-body[:, 0].min(), body[:, 0].max()) > _BOTH_SIDES_MM / 2
        return Landmarks(0.0 if both_sides else None)
    seen = [tip for tip in tips if _in_full_view(tip, grid)]
    return Landmarks(midline_mm, {LEFT if tip[0] > midline_mm else RIGHT: tip for tip in seen})


def _body_mm(grid: Grid, tissue: Mask) -> Doubles:
    """(n, 3) points on the surfaces of the body that face forward."""
    steps = np.maximum(np.rint(_STEP_MM / np.array(grid.spacing_mm)), 1).astype(int)
    tissue = tissue[:: steps[0], :: steps[1], :: steps[2]]
    body = drop_small(tissue, min(_BODY_MM3 / grid.voxel_mm3 / steps.prod(), tissue.sum() / 10))
    backward = int(np.abs(grid.affine[1, :3] / grid.spacing_mm).argmax())
    changes = np.diff(body, axis=backward, prepend=False, append=False)
    edges = np.delete(changes, -1 if grid.affine[1, backward] > 0 else 0, backward) & body
    return grid.to_mm(np.argwhere(edges) * steps)


def _mounds(body: Doubles) -> list[float]:
    """The L coordinate of the foremost mound, and of a second if it looks like the other breast."""
    start_mm = body[:, 0].min()
    bins = ((body[:, 0] - start_mm) / _BIN_MM).astype(int)
    height = np.full(bins.max() + 1, -np.inf)
    np.maximum.at(height, bins, -body[:, 1])
    left = start_mm + (np.arange(len(height)) + 0.5) * _BIN_MM
    left, height = left[np.isfinite(height)], height[np.isfinite(height)]
    first = int(height.argmax())
    cleft = np.concatenate(
        [np.minimum.accumulate(height[first::-1])[:0:-1], np.minimum.accumulate(height[first:])]
    )
    apart = np.abs(left - left[first])
    rise = (height - cleft) * ((apart >= _BREASTS_APART_MM[0]) & (apart <= _BREASTS_APART_MM[1]))
    second = int(rise.argmax())
    paired = rise[second] >= max(
        _CLEFT_MM, _LEAST_RELATIVE_HEIGHT * (height[first] - cleft[second])
    )
    return [left[first], left[second]] if paired else [left[first]]


def _tip(body: Doubles, near_mm: float) -> Point:
    """The foremost point near an L coordinate."""
    points = body[np.abs(body[:, 0] - near_mm) < 4 * _BIN_MM]
    front = points[:, 1].min()
    left, _, superior = np.median(points[points[:, 1] <= front + _TIP_MM], axis=0).tolist()
    return left, float(front), superior


def _in_full_view(tip_mm: Point, grid: Grid) -> bool:
    """A foremost point on the edge of the images is where they end, not where the breast does."""
    index = grid.to_index(tip_mm)
    return bool(np.all((index >= 0.5) & (index <= np.array(grid.shape) - 1.5)))


def _origin_in_corner(grid: Grid) -> bool:
    corners = grid.to_mm(list(product(*((0, size - 1) for size in grid.shape))))
    return bool(np.linalg.norm(corners, axis=1).min() <= 2 * max(grid.spacing_mm))
