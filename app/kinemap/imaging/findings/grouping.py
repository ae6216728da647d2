"""Pieces that lie close together and enhance alike are one area, unless one is a mass by itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.findings.block import FramedBlock
from kinemap.imaging.findings.component_tree import SKIRT, cut_pieces
from kinemap.imaging.findings.rules import FindingRules
from kinemap.imaging.findings.standing import Standing
from kinemap.imaging.findings.vessels import opened

_CELL_MM = 1.5
_MOST_PIECES = 1500
_MOST_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Piece:
    """Some voxels of a block, and their heights. `axes_mm` rise from the shortest."""

    places: Array
    values: Floats
    core: float
    volume_mm3: float
    centre_mm: Doubles
    moments: Doubles
    axes_mm: Doubles

    @property
    def fill(self) -> float:
        """The share that it fills of the ellipsoid with its moments: 1 for a ball or an egg."""
        return float(self.volume_mm3 / (np.pi / 6 * self.axes_mm.prod()))

    @property
    def weight(self) -> float:
        return float((self.core - 1) * self.volume_mm3 ** (1 / 3))


def as_piece(block: FramedBlock, places: Array, values: Floats) -> Piece:
    offsets_mm = block.offsets_mm(places)
    centre_mm = offsets_mm.mean(axis=0)
    offsets_mm -= centre_mm
    moments = offsets_mm.T @ offsets_mm / len(places)
    moments += np.diag(np.square(block.grid.spacing_mm)) / 12
    core = float(np.partition(values, rank := 3 * len(values) // 4)[rank])
    axes_mm = 2 * np.sqrt(5 * np.linalg.eigvalsh(moments))
    return Piece(
        places, values, core, len(places) * block.grid.voxel_mm3, centre_mm, moments, axes_mm
    )


def find_pieces(standing: Standing, rules: FindingRules) -> list[Piece]:
    """The weightiest first."""
    block, places, values = standing.block, standing.places, standing.values
    numbers = cut_pieces(block, places, values, rules.closing_share)
    order = np.flatnonzero(numbers != SKIRT)
    order = order[np.argsort(numbers[order], kind="stable")]
    sizes = np.bincount(numbers[order])
    stops = np.cumsum(sizes)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_PIECES]
    largest = largest[sizes[largest] * block.grid.voxel_mm3 >= rules.least_piece_mm3]
    parts = (order[stops[number] - sizes[number] : stops[number]] for number in largest)
    pieces = [as_piece(block, places[part], values[part]) for part in parts]
    pieces = [piece for piece in pieces if not _is_vessel(standing, piece, rules)]
    return sorted(pieces, key=lambda piece: -piece.weight)


def _is_vessel(standing: Standing, piece: Piece, rules: FindingRules) -> bool:
    """Whether it is a bend or a branch: thin, joined to a vessel, and with the blood's course."""
    block, places = standing.block, piece.places
    if standing.course(places) >= rules.blood_course * standing.blood_course:
        return False
    beside = (places[:, None] + block.neighbours()).ravel()
    beside = beside[standing.near_vessels.take(beside)]
    if not (standing.heights.take(beside) > piece.core / 2).any():
        return False
    some, least = places[:: 1 + len(places) // _MOST_SAMPLES], rules.thin_share * piece.core
    return bool(
        np.mean(opened(block, standing.heights, some, rules.thin_ball_mm, least) > 0) < 1 / 4
    )


def grouped(standing: Standing, pieces: list[Piece], rules: FindingRules) -> Iterator[Piece]:
    """Each piece that is still free, in turn, gathers its kin across gaps."""
    block = standing.block
    neighbours, free = _neighbours(block, pieces, rules.gap_mm), set(range(len(pieces)))

    def is_mass(piece: Piece, beside_mm3: float) -> bool:
        return piece.fill >= rules.mass_fill and piece.volume_mm3 >= rules.mass_share * beside_mm3

    for first, seed in enumerate(pieces):
        if first not in free:
            continue
        least = max(rules.kin_share * seed.core, 1 + rules.kin_excess * (seed.core - 1))
        group = [first]
        for member in group:
            kin = (neighbours[member] & free).difference(group)
            group += [other for other in sorted(kin) if pieces[other].core >= least]
        group = [
            group[at]
            for at in _without_strays(standing, [pieces[member] for member in group], rules)
        ]
        whole = _joined(block, [pieces[member] for member in group])
        if is_mass(seed, whole.volume_mm3) or whole.fill < rules.wide_fill:
            group, whole = [first], seed
        free.difference_update(group)
        yield whole


def _joined(block: FramedBlock, pieces: list[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    places, values = zip(*((piece.places, piece.values) for piece in pieces), strict=True)
    return as_piece(block, np.concatenate(places), np.concatenate(values))


def _without_strays(standing: Standing, group: list[Piece], rules: FindingRules) -> Array:
    """The places of those that do not stick out of the rest, as a chain of vessel fragments does.

    That is judged by Mahalanobis distance, again and again. The first piece always stays, and so
    does a solid lobe with the same course.
    """
    kept = np.arange(len(group))
    volumes, centres, moments = (
        np.array([getattr(piece, name) for piece in group])
        for name in ("volume_mm3", "centre_mm", "moments")
    )
    solid = [each.axes_mm[0] > 2 * rules.ball_mm and each.fill >= rules.mass_fill for each in group]
    courses = np.array([standing.course(piece.places) for piece in group])
    lobes = solid & (np.abs(courses - courses[0]) <= rules.lobe_course * abs(courses[0]))
    lobes[0] = True
    while len(kept) > 1:
        offsets = centres[kept] - np.average(centres[kept], axis=0, weights=volumes[kept])
        spreads = moments[kept] + offsets[:, :, None] * offsets[:, None, :]
        whole = np.average(spreads, axis=0, weights=volumes[kept])
        radii = np.sqrt(np.einsum("nij,ij->n", spreads, np.linalg.inv(5 * whole)))
        near = (radii <= rules.stray_radius) | lobes[kept]
        if near.all():
            break
        kept = kept[near]
    return kept


def _neighbours(block: FramedBlock, pieces: list[Piece], gap_mm: float) -> list[set[int]]:
    from scipy.spatial import KDTree

    near: list[set[int]] = [set() for _ in pieces]
    if len(pieces) < 2:
        return near
    places = np.concatenate([piece.places for piece in pieces])
    owners = np.repeat(np.arange(len(pieces)), [len(piece.places) for piece in pieces])
    inside = np.zeros(np.prod(block.shape), np.bool_)
    inside[places] = True
    edge = ~np.all([inside[places + step] for step in block.neighbours()], axis=0)
    points_mm, owners = block.offsets_mm(places[edge]), owners[edge]
    cells = np.column_stack([owners, points_mm // _CELL_MM]).astype(np.intp)
    _, some = np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), return_index=True)
    one, other = owners[some][KDTree(points_mm[some]).query_pairs(gap_mm, output_type="ndarray").T]
    for pair in np.unique((one * len(pieces) + other)[one != other]).tolist():
        first, second = divmod(pair, len(pieces))
        near[first].add(second)
        near[second].add(first)
    return near
