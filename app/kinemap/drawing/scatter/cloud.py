"""Point clouds of up to millions: their projection to the screen, density, and hit tests."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from kinemap.arrays import Array, Bytes, Doubles, Floats, Mask
from kinemap.jit import kernel
from kinemap.parallel import in_parallel

_CHUNK = 2**20


@dataclass(frozen=True, eq=False)
class Cloud:
    """The coloured points of a scatter plot.

    points: (n, 2 or 3) float32. colours: (n, 4) RGBA; where points meet, alpha is their weight.
    keys: (n,) int64. A selection is a table of booleans, in which each point looks up its key.
    """

    points: Floats
    colours: Bytes
    keys: Array
    hollow: bool = False

    @staticmethod
    def of(points: Array, colours: Bytes) -> "Cloud":
        """A cloud of the first three axes of `points`. A lone axis gets a second of zeros."""
        shown = np.zeros((len(points), int(np.clip(points.shape[1], 2, 3))), np.float32)
        shown[:, : points.shape[1]] = points[:, :3]
        return Cloud(shown, np.ascontiguousarray(colours), np.arange(len(points)))

    def __len__(self) -> int:
        return len(self.points)


@dataclass(frozen=True, eq=False)
class View:
    """An orthographic view that takes in `size` (2,) around `centre` (3,).

    The first two rows of `turn` (3, 3) are the screen's right and up, and the third is depth.
    Both have the same scale, unless the view is `stretched` to fill its rectangle.
    """

    centre: Doubles
    size: Doubles
    turn: Doubles = field(default_factory=lambda: np.eye(3))
    stretched: bool = False

    @staticmethod
    def around(points: Array) -> "View":
        """A view that holds all `points` (n, 2 or 3); in 3-D, from a corner with room to turn."""
        low, high = (np.array([end(axis) for axis in points.T], float) for end in (np.min, np.max))
        size = (high - low) * 1.08 + (0.01 * (high - low).max() or 1)
        if points.shape[1] == 2:
            return View(np.append((low + high) / 2, 0), size)
        return View((low + high) / 2, np.full(2, 0.85 * np.linalg.norm(size))).turned(-0.5, 0.35)

    def scale(self, rect: QRectF) -> Doubles:
        """(2,): pixels for each unit, across and up."""
        fitting = np.array([rect.width(), rect.height()]) / self.size
        return fitting if self.stretched else np.full(2, fitting.min())

    def matrix(self, rect: QRectF) -> Doubles:
        """(2, 4): from (x, y, z, 1) to a place in `rect`."""
        linear = self.turn[:2] * (self.scale(rect) * (1, -1))[:, None]
        return np.column_stack([linear, rect.center().toTuple() - linear @ self.centre])

    def to_screen(self, points: Array, rect: QRectF) -> Doubles:
        matrix = self.matrix(rect)
        return np.asarray(points @ matrix[:, : points.shape[-1]].T + matrix[:, 3])

    def moved(self, by: QPointF, rect: QRectF) -> "View":
        shift = np.array([by.x(), -by.y()]) / self.scale(rect) @ self.turn[:2]
        return replace(self, centre=self.centre - shift)

    def zoomed(self, factor: float, at: QPointF, rect: QRectF) -> "View":
        """The view magnified by `factor` about the screen position `at`."""
        away = at - rect.center()
        return replace(self.moved(-away, rect), size=self.size / factor).moved(away, rect)

    def turned(self, right: float, down: float) -> "View":
        """The view rotated by angles in radians, as if the near side were dragged."""
        c, s, cos, sin = math.cos(right), math.sin(right), math.cos(down), math.sin(down)
        about_y = np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]])
        about_x = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        return replace(self, turn=about_x @ about_y @ self.turn)


@kernel(forceinline=True)
def _terms(matrix: Doubles) -> tuple[float, ...]:
    """A (2, 4) matrix as scalars, which a loop need not load again after each of its stores."""
    x, y = matrix[0], matrix[1]
    return x[0], x[1], x[2], x[3], y[0], y[1], y[2], y[3]


@kernel(forceinline=True)
def _cell(points: Floats, at: int, m: tuple[float, ...], rows: int, cols: int) -> int:
    """The flat index of a point's cell, or -1 outside. `m` holds a matrix's `_terms`."""
    row = np.uint64(at)
    x = m[0] * points[row, 0] + m[1] * points[row, 1] + m[3]
    y = m[4] * points[row, 0] + m[5] * points[row, 1] + m[7]
    if points.shape[1] > 2:
        x, y = x + m[2] * points[row, 2], y + m[6] * points[row, 2]
    return int(y) * cols + int(x) if (x >= 0) & (x < cols) & (y >= 0) & (y < rows) else -1


@kernel()
def _density(points: Floats, colours: Bytes, step: int, matrix: Doubles, image: Bytes) -> None:
    rows, cols, _ = image.shape
    sums, counts = np.zeros((rows * cols, 4), np.float32), np.zeros(rows * cols, np.int32)
    most = 1
    terms = _terms(matrix)
    for at in range(0, len(points), step):
        cell = _cell(points, at, terms, rows, cols)
        if cell >= 0:
            weight = np.float32(colours[at, 3])
            for channel in range(3):
                sums[cell, channel] += weight * np.float32(colours[at, channel])
            sums[cell, 3] += weight
            counts[cell] += 1
            most = max(most, counts[cell])
    for row in range(rows):
        for col in range(cols):
            cell = row * cols + col
            if counts[cell]:
                for channel in range(3):
                    image[row, col, channel] = sums[cell, channel] / sums[cell, 3] + 0.5
                share = math.log(counts[cell] * step + 0.5) / math.log(most * step + 0.5)
                least = 80 + 0.35 * sums[cell, 3] / counts[cell]
                image[row, col, 3] = least + (255 - least) * min(1.0, 1.15 * share)


@kernel()
def _marks(
    points: Floats, keys: Array, chosen: Mask, step: int, matrix: Doubles, marked: Mask
) -> None:
    rows, cols = marked.shape
    flat = marked.reshape(rows * cols)
    terms = _terms(matrix)
    for at in range(0, len(points), step):
        cell = _cell(points, at, terms, rows, cols) if chosen[keys[at]] else -1
        if cell >= 0:
            flat[cell] = True


@kernel()
def _inside(points: Floats, places: Array, matrix: Doubles, drawn: Bytes, found: Mask) -> None:
    rows, cols = drawn.shape
    flat = drawn.reshape(rows * cols)
    terms = _terms(matrix)
    for at in range(len(points)):
        cell = _cell(points, at, terms, rows, cols)
        if cell >= 0 and flat[np.uint64(cell)]:
            found[np.uint64(places[np.uint64(at)])] = True


@kernel()
def _closest(points: Floats, matrix: Doubles, reach: int) -> int:
    """The point nearest the middle of a square of 2 `reach` + 1 cells, or -1 if it holds none."""
    side, found, least = 2 * reach + 1, -1, reach * reach + 1
    terms = _terms(matrix)
    for at in range(len(points)):
        cell = _cell(points, at, terms, side, side)
        if cell >= 0:
            square = (cell // side - reach) ** 2 + (cell % side - reach) ** 2
            if square < least:
                found, least = at, square
    return found


def closest(points: Floats, matrix: Doubles, position: QPointF, reach: int) -> int | None:
    """The point that `matrix` takes nearest to `position`, if that is within `reach` pixels."""
    found = _closest(points, _from_corner(matrix, position - QPointF(reach, reach)), reach)
    return None if found < 0 else found


def _from_corner(matrix: Doubles, corner: QPointF) -> Doubles:
    return np.asarray(matrix - [[0, 0, 0, corner.x()], [0, 0, 0, corner.y()]])


def density(cloud: Cloud, matrix: Doubles, shape: tuple[int, int], step: int = 1) -> Bytes:
    """(rows, columns, 4): each cell's mean colour, opaque by its weight and log count.

    `matrix` takes points to cells. Only every `step`th point is looked at.
    """
    image = np.zeros((*shape, 4), np.uint8)
    _density(cloud.points, cloud.colours, step, matrix, image)
    return image


def marks(cloud: Cloud, chosen: Mask, matrix: Doubles, shape: tuple[int, int], step: int) -> Mask:
    """The cells that hold a chosen point."""
    marked = np.zeros(shape, np.bool_)
    _marks(cloud.points, cloud.keys, chosen, step, matrix, marked)
    return marked


def catch(points: Floats, places: Array, matrix: Doubles, lasso: QPolygonF, found: Mask) -> None:
    """Set `found[places[i]]` for each point that `matrix` takes to a pixel inside the lasso."""
    box = lasso.boundingRect().toAlignedRect()
    drawn = np.zeros((box.height() + 1, box.width() + 1), np.uint8)
    rows, cols = drawn.shape
    image = QImage(drawn.data, cols, rows, cols, QImage.Format.Format_Alpha8)
    with QPainter(image) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.black)
        painter.drawPolygon(lasso.translated(-box.topLeft()), Qt.FillRule.WindingFill)
    matrix = _from_corner(matrix, QPointF(box.topLeft()))
    in_parallel(
        lambda start, stop: _inside(points[start:stop], places[start:stop], matrix, drawn, found),
        len(points),
        _CHUNK,
    )
