"""What a lattice shows, and where each tile lies in a rectangle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from kinemap.arrays import Array, Bytes, Doubles, Floats
from kinemap.imaging.case.case import Case
from kinemap.imaging.timing.phase_times import minutes_and_seconds
from kinemap.learning.prototype_map import PrototypeMap


@dataclass(frozen=True, eq=False)
class Tiles:
    """A map's weights, plotted against `x` (d,) on `colours` (n, 4); alpha 0 is a neutral grey.

    `unit` follows the numbers of the vertical axis, and `across` describes the horizontal one.
    The layers are `counts` (n,), `spread` (n, d) to either side of the curve, and the U-matrix.
    """

    map: PrototypeMap
    x: Doubles
    colours: Bytes
    unit: str = ""
    across: str = ""
    bars: bool = False
    counts: Array | None = None
    spread: Floats | None = None
    u_matrix: bool = False

    @cached_property
    def y_range(self) -> tuple[float, float]:
        """Shared by all tiles. Extreme prototypes are clipped, or they would flatten the rest."""
        peaks, dips = self.map.weights.max(axis=1), self.map.weights.min(axis=1)
        high = max(0.0, min(float(peaks.max()), 1.35 * float(np.percentile(peaks, 85))))
        low = min(0.0, max(float(dips.min()), 1.35 * float(np.percentile(dips, 2))))
        return (low, high) if high > low else (0.0, 1.0)

    @property
    def caption(self) -> str:
        low, high = (f"{end:.0f}" if abs(end) >= 10 else f"{end:.2g}" for end in self.y_range)
        clipped = "; ▲ goes higher" * bool(self.map.weights.max() > self.y_range[1] * 1.02)
        return f"Each tile: {low.replace('-', '−')} to {high}{self.unit} {self.across}{clipped}"


def case_tiles(case: Case, growing: PrototypeMap | None = None) -> Tiles:
    """The lattice of a case, or of a map that is still being trained on it."""
    shown, timing = growing or case.map, case.exam.timing
    colours = case.colouring.colours(shown.weights, None) if growing else case.tile_colours
    span = (
        f"{timing.phases} phases"
        if timing.times_s is None
        else f"{minutes_and_seconds(timing.times_s[-1])} min"
    )
    return Tiles(shown, timing.axis_s, colours, "% enhancement", f"over {span}")


class TileLayout:
    """Tiles fill the rectangle, as far as they can without growing too wide or too tall."""

    def __init__(self, prototype_map: PrototypeMap, rect: QRectF) -> None:
        positions = prototype_map.positions.astype(np.float64)
        first = positions.min(axis=0)
        extent = positions.max(axis=0) - first + 1
        across, down = np.array([rect.width(), rect.height()]) / extent
        pitch = np.array([min(across, 1.7 * down), min(down, 1.15 * across)])
        corner = np.array([rect.center().x(), rect.center().y()]) - pitch * extent / 2
        # A mesh needs room between its tiles for its edges.
        gap = pitch.min() * 0.14 if prototype_map.kind == "gcs" else np.clip(pitch.min() / 20, 1, 3)
        self.pitch: Doubles = pitch
        self.size: Doubles = np.maximum(pitch - gap, 1)
        self.centres: Doubles = corner + (positions - first + 0.5) * pitch

    def rect(self, tile: int) -> QRectF:
        return QRectF(*(self.centres[tile] - self.size / 2), *self.size)

    def tile_at(self, position: QPointF) -> int | None:
        apart = np.abs((self.centres - (position.x(), position.y())) / self.pitch).max(axis=1)
        return int(apart.argmin()) if apart.min() <= 0.5 else None

    def beside(self, tile: int, direction: tuple[int, int]) -> int:
        """The nearest tile that way, or the same one at the edge."""
        offsets = (self.centres - self.centres[tile]) / self.pitch
        ahead = offsets @ direction
        aside = np.abs(offsets @ (direction[1], direction[0]))
        cost = np.where(ahead > 0.4, ahead + 2 * aside, np.inf)
        return int(cost.argmin()) if np.isfinite(cost.min()) else tile
