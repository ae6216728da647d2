"""Colours from the map: by a voxel's habitat, or by its tile's place on the lattice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.base import (
    Colouring,
    Key,
    LabelledMap,
    Legend,
    Mapping,
    MappingInput,
    no_obstacle,
)
from kinemap.learning.nearest.search import nearest

_PLACES = np.array(
    [
        [(240, 40, 40), (255, 190, 30), (150, 240, 110)],
        [(190, 40, 170), (70, 170, 110), (40, 190, 235)],
        [(90, 30, 140), (50, 80, 170), (40, 90, 240)],
    ],
    np.float64,
)
"""By strong to weak enhancement, and by wash-out to persistent, as a lattice is turned."""


def _by_tile(
    mapping: Mapping, legend: Legend, tiles: LabelledMap, rgba: Bytes, numbers: dict[str, Array]
) -> Colouring:
    """`rgba` is a `palette.table` by tile, and `numbers` holds each value map by tile."""
    labels = tiles.labels.reshape(-1)

    def tile_of(curves: Floats, voxels: Array | None) -> Array:
        """−1 where there is no tissue."""
        if voxels is None:
            return nearest(curves, tiles.map.weights)
        return labels[voxels].astype(np.intp) - 1

    def values(curves: Floats, voxels: Array | None) -> dict[str, Floats]:
        found = tile_of(curves, voxels)
        return {name: np.append(by, 0).astype(np.float32)[found] for name, by in numbers.items()}

    return Colouring(mapping.name, legend, lambda *given: rgba[tile_of(*given)], values)


def _awaiting_map(mapping: Mapping, on_map: Callable[[LabelledMap], Colouring]) -> Colouring:
    plain = Colouring(
        mapping.name,
        Legend(mapping.title, (), "The colours come with the lattice."),
        lambda curves, _: np.zeros((len(curves), 4), np.uint8),
        lambda *_: {},
    )
    return replace(plain, on_map=lambda tiles: plain if tiles is None else on_map(tiles))


def _prepare_habitats(given: MappingInput) -> Colouring:
    def on_map(tiles: LabelledMap) -> Colouring:
        habitats = tiles.habitats
        swatches = palette.habitat_colours(habitats, given.settings)
        keys = tuple(
            Key(f"{number} {name}", (swatch,))
            for number, (name, swatch) in enumerate(zip(habitats.names, swatches, strict=True), 1)
        )
        legend = Legend(HABITATS.title, keys, "A habitat is a group of tiles with like curves")
        rgba = palette.table([swatches[habitat] for habitat in habitats.of_tile])
        return _by_tile(HABITATS, legend, tiles, rgba, {"habitat": habitats.of_tile + 1})

    return _awaiting_map(HABITATS, on_map)


def _prepare_places(_: MappingInput) -> Colouring:
    def on_map(tiles: LabelledMap) -> Colouring:
        habitats, positions = tiles.habitats, tiles.map.positions
        # The colours are spent on the tiles that enhance.
        spanned = positions[habitats.of_tile < len(habitats) - habitats.has_background]
        shares = (positions - spanned.min(axis=0)) / np.maximum(np.ptp(spanned, axis=0), 1)
        across, down = np.clip(shares, 0, 1).T
        if tiles.map.kind == "gcs":  # A mesh lies on its side; see `orient_map`.
            across, down = down, 1 - across
        hats = (np.maximum(1 - np.abs(2 * at[:, None] - np.arange(3)), 0) for at in (down, across))
        rgb = np.einsum("nr,nc,rck->nk", *hats, _PLACES)
        rule = (
            "Each voxel has its tile's colour: the lattice is the legend, and near tiles look alike"
        )
        rgba = palette.table(np.rint(rgb).astype(int).tolist())
        numbers = {"tile_x": positions[:, 0], "tile_y": positions[:, 1]}
        return _by_tile(PLACES, Legend(PLACES.title, (), rule), tiles, rgba, numbers)

    return _awaiting_map(PLACES, on_map)


HABITATS = Mapping("habitats", "Habitats", _prepare_habitats, no_obstacle)
PLACES = Mapping("lattice", "Place on the lattice", _prepare_places, no_obstacle)
