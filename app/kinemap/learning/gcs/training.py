"""A growing cell structure as a map of tiles."""

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.learning.gcs.mesh import grow_mesh
from kinemap.learning.gcs.mesh_layout import lay_out
from kinemap.learning.gcs.tile_layout import lay_tiles
from kinemap.learning.principal_axes import procrustes_rotation
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.progress import Progress, Steps


def train_gcs(
    samples: Array, cells: int, *, steps: int | None = None, seed: int = 0
) -> Steps[PrototypeMap]:
    """Grow a mesh of `cells` cells on `samples` (n, d). Snapshots are the maps on the way."""
    places = np.empty((0, 2))
    for fraction, mesh in grow_mesh(samples, cells, steps=steps, seed=seed):
        if len(mesh) > len(places):
            places = _turned_like(lay_out(mesh, pivots=48, sweeps=12), places)
            positions, edges = lay_tiles(mesh, places), mesh.edges
        grown = PrototypeMap(mesh.weights, positions, edges, "gcs")
        yield Progress("Training", fraction, grown)
    return grown


def _turned_like(places: Doubles, earlier: Doubles) -> Doubles:
    """Rotate or mirror `places`, so that the cells that were there before move least.

    Movement across counts for more, which lays a long mesh from left to right, as the wall lies.
    """
    return places @ procrustes_rotation(places[: len(earlier)], earlier * (8, 1))
