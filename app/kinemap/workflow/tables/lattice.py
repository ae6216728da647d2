"""The lattice of a table: a mesh of prototype rows, and the tile of each row."""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.arrays import Array, Bytes
from kinemap.drawing.lattice.tiles import Tiles
from kinemap.learning.gcs.mesh import STEPS_PER_CELL
from kinemap.learning.gcs.training import train_gcs
from kinemap.learning.nearest.search import nearest
from kinemap.learning.projection.deterministic import training_rows
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.progress import Steps
from kinemap.workflow.tables.projecting import ProjectedTable

_ROWS_PER_TILE = 4
_MOST_TILES = 64
_MOST_BARS = 40
_HEAVIEST = 6
_TILE_BRIGHTNESS = 0.62


@dataclass(frozen=True, eq=False)
class TableLattice:
    """`tiles` holds the nearest prototype of each placed row, with the test rows last."""

    map: PrototypeMap
    tiles: Array


def grow_lattice(projected: ProjectedTable) -> Steps[TableLattice]:
    rows, seed = projected.placed.rows, projected.plan.settings.seed if projected.plan else 0
    cells = int(np.clip(len(rows) // _ROWS_PER_TILE, 3, _MOST_TILES))
    steps = cells * (STEPS_PER_CELL if rows.shape[1] < 500 else STEPS_PER_CELL // 6)
    grown = yield from train_gcs(training_rows(rows, seed), cells, steps=steps, seed=seed)
    parts = filter(None, (projected.placed, projected.test))
    return TableLattice(grown, np.concatenate([nearest(p.rows, grown.weights) for p in parts]))


def table_tiles(projected: ProjectedTable, lattice: TableLattice, colours: Bytes) -> Tiles:
    """Each tile has the mean of its rows' `colours` (n, 4). Spectra are shown unscaled."""
    count, along, shown = len(lattice.map), projected.spectrum_axis, lattice.map
    tiles = lattice.tiles[: len(colours)]
    counts = np.bincount(tiles, minlength=count)
    sums = np.column_stack([np.bincount(tiles, each, count) for each in colours.T])
    means = (sums / np.maximum(counts, 1)[:, None] * _TILE_BRIGHTNESS).astype(np.uint8)
    means[counts > 0, 3] = 255
    projector, features = projected.projector, shown.weights.shape[1]
    preparation = projector.preparation
    if along is None or projected.discovery is not None:
        unit = " SD" * (preparation.recipe.scaling == "standard")
        across = "around the mean"
        if features > _MOST_BARS:
            order = np.argsort(-np.abs(projector.projection.axes), axis=1, kind="stable")
            heaviest = order[:2, :_HEAVIEST].ravel()
            shown = replace(shown, weights=shown.weights[:, heaviest])
            across = f"in the {len(heaviest)} heaviest features"
        return Tiles(shown, np.arange(float(shown.weights.shape[1])), means, unit, across, True)
    spread, centre = preparation.spread[projector.chosen], preparation.centre[projector.chosen]
    spectra = shown.weights * spread + centre
    # Undoing the scaling leaves rounding error where the table has zeros.
    spectra[np.abs(spectra) < 1e-5 * spread] = 0
    # A tile has room for few points, and its axis should fit what is drawn.
    runs = np.array_split(np.argsort(along, kind="stable"), min(features, _MOST_BARS))
    weights = np.column_stack([spectra[:, run].mean(axis=1) for run in runs]).astype(np.float32)
    x = np.array([along[run].mean() for run in runs])
    across = f"over {along.min():g}–{along.max():g}"
    return Tiles(replace(shown, weights=weights), x, means, "", across)
