"""Positions for a mesh's cells, such that distances agree with the number of edges between them.

The stress sum w_ij (|p_i - p_j| - hops_ij)^2, with w = 1 / hops^2, is lowered by stress
majorisation (Gansner, Koren and North 2004) from a start by pivot MDS (Brandes and Pich 2007).
Only edges and the distances to pivots count, so
the cost grows with the number of cells, not its square. The oldest cells are the pivots: growth has
spread them over the whole mesh.
"""

import math

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.jit import kernel
from kinemap.learning.gcs.mesh import Mesh
from kinemap.learning.principal_axes import principal_axes


@kernel()
def count_hops(neighbours: Array, degrees: Array, pivots: int) -> Doubles:
    """The graph distances (cells, pivots) to each of the first cells, by breadth-first search."""
    hops = np.full((len(degrees), pivots), -1.0)
    queue = np.empty(len(degrees), np.int64)
    for pivot in range(pivots):
        queue[0], hops[pivot, pivot] = pivot, 0
        head, tail = 0, 1
        while head < tail:
            cell = queue[head]
            head += 1
            for place in range(degrees[cell]):
                other = neighbours[cell, place]
                if hops[other, pivot] < 0:
                    hops[other, pivot] = hops[cell, pivot] + 1
                    queue[tail] = other
                    tail += 1
    return hops


@kernel(fastmath=True)
def relax(places: Doubles, hops: Doubles, neighbours: Array, degrees: Array, sweeps: int) -> None:
    """Lower the stress of `places` (dims, cells), one cell at a time."""
    dims, cells = places.shape
    pivots = hops.shape[1]
    stands_for = cells / pivots
    push, weight, moved = np.empty(pivots), np.empty(pivots), np.empty(dims)
    for _ in range(sweeps):
        for cell in range(cells):
            push[:] = 1e-12
            for axis in range(dims):
                for j in range(pivots):
                    push[j] += (places[axis, cell] - places[axis, j]) ** 2
            total = 0.0
            for j in range(pivots):
                far = hops[cell, j]
                weight[j] = stands_for / (far * far) if far > 1 else 0.0
                push[j] = far / math.sqrt(push[j])
                total += weight[j]
            for axis in range(dims):
                here, wanted = places[axis, cell], 0.0
                for j in range(pivots):
                    wanted += weight[j] * (places[axis, j] + push[j] * (here - places[axis, j]))
                moved[axis] = wanted
            for place in range(degrees[cell]):
                other, length = neighbours[cell, place], 1e-12
                for axis in range(dims):
                    length += (places[axis, cell] - places[axis, other]) ** 2
                for axis in range(dims):
                    gap = places[axis, cell] - places[axis, other]
                    moved[axis] += places[axis, other] + gap / math.sqrt(length)
            for axis in range(dims):
                places[axis, cell] = moved[axis] / (total + degrees[cell])


def lay_out(mesh: Mesh, dims: int = 2, *, pivots: int = 128, sweeps: int = 30) -> Doubles:
    """The cells' positions (cells, dims), centred, in edge lengths. The rotation is arbitrary."""
    places = np.zeros((dims, len(mesh)))
    if len(mesh) > 1:
        hops = count_hops(mesh.neighbours, mesh.degrees, min(pivots, len(mesh)))
        squares = hops[:, : max(24, 2 * dims)] ** 2
        squares -= squares.mean(axis=0)
        squares -= squares.mean(axis=1, keepdims=True)
        axes = principal_axes(squares, dims)
        places[: len(axes)] = axes @ squares.T
        places *= hops.std() / places.std()
        # Cells that no pivot tells apart would otherwise never part.
        places += 0.01 * np.sin(np.arange(places.size) ** 2).reshape(places.shape)
        relax(places, hops, mesh.neighbours, mesh.degrees, sweeps)
    return np.asarray(places.T - places.mean(axis=1))
