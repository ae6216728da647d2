"""Saved scales: prototypes, their layout and their times, and nothing about any patient."""

from pathlib import Path
from typing import Literal

import numpy as np

from kinemap.imaging.case.scale import Scale
from kinemap.imaging.habitats.clustering import FEWEST_HABITATS, MOST_HABITATS
from kinemap.io.formats.model_file import (
    Matrix,
    ModelSchema,
    Vector,
    floats,
    read_model,
    rising_times_s,
    write_model,
)
from kinemap.learning.prototype_map import PrototypeMap

SUFFIX = ".kscale"
VERSION = 2
MOST_TILES = 10_000


class ScaleFile(ModelSchema, frozen=True, tag="kinemap-scale"):
    """The schema of a scale. A row of `enhancement_percent` is a tile's curve at `times_s`."""

    model: Literal["som", "gcs"]
    exams: int
    times_s: Vector
    enhancement_percent: Matrix
    positions: Matrix
    edges: list[tuple[int, int]]
    habitats: int = 6


def write_scale(path: Path, scale: Scale) -> None:
    saved = ScaleFile(
        version=VERSION,
        model="gcs" if scale.map.kind == "gcs" else "som",
        exams=scale.exams,
        times_s=list(map(float, scale.times_s)),
        enhancement_percent=scale.map.weights.tolist(),
        positions=scale.map.positions.tolist(),
        edges=scale.map.edges.tolist(),
        habitats=scale.habitats,
    )
    write_model(path, saved)


def read_scale(path: Path) -> Scale:
    return read_model(path, ScaleFile, _build, VERSION)


def _build(saved: ScaleFile) -> Scale:
    times_s = rising_times_s(saved.times_s)
    weights = floats("enhancement_percent", saved.enhancement_percent, None, len(times_s))
    positions = floats("positions", saved.positions, len(weights), 2)
    if len(weights) > MOST_TILES or np.abs(positions).max() > MOST_TILES:
        raise ValueError(f"its map is larger than {MOST_TILES:,} tiles")
    if not all(0 <= tile < len(weights) for edge in saved.edges for tile in edge):
        raise ValueError("'edges' join tiles that it does not have")
    if not FEWEST_HABITATS <= saved.habitats <= MOST_HABITATS:
        raise ValueError(f"'habitats' is not from {FEWEST_HABITATS} to {MOST_HABITATS}")
    edges = np.array(saved.edges, np.intp).reshape(-1, 2)
    return Scale(
        PrototypeMap(weights, positions, edges, saved.model), times_s, saved.exams, saved.habitats
    )
