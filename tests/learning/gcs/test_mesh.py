from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, pdist, squareform

from kinemap.learning.gcs import mesh as meshes
from kinemap.learning.gcs.mesh import grow_mesh
from kinemap.learning.gcs.mesh_layout import count_hops, lay_out
from kinemap.learning.gcs.training import train_gcs
from kinemap.learning.nearest.best_matching_unit import from_blocks, read_only, to_blocks
from kinemap.progress import finish

SQUARE = np.random.default_rng(0).random((4000, 2), np.float32)


@st.composite
def samples(draw):
    """From one row to many, in any units, and often with rows that coincide."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    rows = random.standard_normal((draw(st.integers(1, 200)), draw(st.integers(1, 12))))
    rows = rows.round(draw(st.sampled_from((-2, 0, 6))))
    return np.float32(rows * draw(st.sampled_from((1e-6, 1, 1e6))))


def hops(edges, count):
    graph = csr_array((np.ones(len(edges)), edges.T), (count, count))
    return shortest_path(graph, directed=False)


def simplices(joined, corners):
    found = [(cell,) for cell in range(len(joined))]
    for _ in range(corners - 1):
        found = [(*s, c) for s in found for c in joined[s[-1]] if c > s[-1] and joined[c] >= set(s)]
    return found


@given(samples(), st.integers(5, 50), st.integers(1, 4), st.sampled_from((1, 40, 3000)))
def test_it_stays_one_mesh_of_simplices_as_it_grows(rows, cells, dims, steps):
    sizes = []
    for _, mesh in grow_mesh(rows, cells, dims=dims, steps=steps):
        sizes.append(len(mesh))
        joined = [set(mesh.neighbours[c, : mesh.degrees[c]].tolist()) for c in range(len(mesh))]
        assert [len(each) for each in joined] == mesh.degrees.tolist()
        assert all(c != o and c in joined[o] for c, each in enumerate(joined) for o in each)
        assert np.isfinite(hops(mesh.edges, len(mesh))).all()
        whole = simplices(joined, dims + 1)
        assert {edge for s in whole for edge in combinations(s, 2)} == set(map(tuple, mesh.edges))
        assert not simplices(joined, dims + 2)
        # Euler's characteristic of a ball: no split has made a hole.
        assert sum((-1) ** k * len(simplices(joined, k + 1)) for k in range(dims + 1)) == 1
        slack = 1e-5 * np.abs(rows).max()
        assert (mesh.weights >= rows.min(axis=0) - slack).all()
        assert (mesh.weights <= rows.max(axis=0) + slack).all()
    assert sizes == sorted(sizes)
    assert sizes[-1] == cells


@given(samples(), st.integers(1, 130))
def test_tiles_never_overlap(rows, cells):
    snapshots = []
    last = finish(train_gcs(rows, cells, steps=500), lambda step: snapshots.append(step.snapshot))
    assert len(last) == cells
    for grown in snapshots:
        assert (pdist(grown.positions, "chebyshev") >= 1).all()
        assert grown.edges.max(initial=0) < len(grown) == len(grown.positions)


def test_the_steps_are_fritzkes():
    rows, picks = read_only(SQUARE), np.arange(3, 60)
    blocks = to_blocks(np.zeros((3, 2), np.float32))
    neighbours, degrees = np.zeros((3, 3), np.int32), np.zeros(3, np.int32)
    meshes.start(blocks, neighbours, degrees, rows, np.arange(3))
    meshes.learn(blocks, neighbours, degrees, np.zeros(3), 3, rows, picks, 0, 1000, 3)
    expected = SQUARE[:3].astype(float)
    for row in SQUARE[picks]:
        wins = np.arange(3) == cdist([row], expected).argmin()
        expected += np.where(wins, 0.06, 0.002)[:, None] * (row - expected)
    assert from_blocks(blocks, 3) == pytest.approx(expected, abs=1e-5)


def test_cells_cover_the_data_nearly_as_well_as_a_grid():
    grown = finish(train_gcs(SQUARE, 100))
    grid = (np.indices((10, 10)).reshape(2, -1).T + 0.5) / 10
    errors = [cdist(SQUARE, cells).min(axis=1).mean() for cells in (grown.weights, grid)]
    assert errors[0] < 1.1 * errors[1]


def test_the_layout_follows_the_mesh_and_the_tiles_follow_the_layout():
    *_, (_, mesh) = grow_mesh(SQUARE, 100)
    apart = hops(mesh.edges, 100)
    assert (count_hops(mesh.neighbours, mesh.degrees, 100) == apart).all()
    assert np.corrcoef(pdist(lay_out(mesh)), squareform(apart))[0, 1] > 0.9
    assert (
        np.corrcoef(pdist(finish(train_gcs(SQUARE, 100)).positions), squareform(apart))[0, 1] > 0.8
    )


def test_the_seed_alone_decides():
    first, again, other = (finish(train_gcs(SQUARE, 30, seed=seed)) for seed in (1, 1, 2))
    assert (first.weights == again.weights).all()
    assert (first.positions == again.positions).all()
    assert (first.weights != other.weights).any()
