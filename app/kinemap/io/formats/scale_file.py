"""Saved scales: prototypes, their layout and their times, and nothing about any patient."""

from pathlib import Path
from typing import Any

import numpy as np

from kinemap.imaging.case.scale import Scale
from kinemap.io.formats.model_file import numbers, read_model, rising_times_s, write_model
from kinemap.learning.prototype_map import PrototypeMap

SUFFIX = ".kscale"
MOST_TILES = 10_000


def write_scale(path: Path, scale: Scale) -> None:
    fields = {
        "model": scale.map.kind,
        "exams": scale.exams,
        "times_s": scale.times_s,
        "enhancement_percent": scale.map.weights,
        "positions": scale.map.positions,
        "edges": scale.map.edges,
    }
    write_model(path, "scale", fields)


def read_scale(path: Path) -> Scale:
    return read_model(path, "scale", _build)


def _build(document: dict[str, Any]) -> Scale:
    times_s = rising_times_s(document)
    weights = numbers(document, "enhancement_percent", None, len(times_s))
    positions = numbers(document, "positions", len(weights), 2)
    if len(weights) > MOST_TILES or np.abs(positions).max() > MOST_TILES:
        raise ValueError(f"its map is larger than {MOST_TILES:,} tiles")
    edges = numbers(document, "edges", None, 2) if document["edges"] else np.empty((0, 2))
    if not np.isin(edges, np.arange(len(weights))).all():
        raise ValueError("'edges' join tiles that it does not have")
    if document["model"] not in ("som", "gcs"):
        raise ValueError("'model' is neither som nor gcs")
    prototype_map = PrototypeMap(weights, positions, edges.astype(np.intp), document["model"])
    return Scale(prototype_map, times_s, int(document["exams"]))
