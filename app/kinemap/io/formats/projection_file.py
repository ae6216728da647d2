"""Saved projections: feature names, their preparation and the axes. They hold no rows."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from kinemap.arrays import Doubles
from kinemap.io.formats.model_file import doubles, read_model, write_model
from kinemap.learning.projection.deterministic import METHODS, Projection
from kinemap.learning.projection.preparation import (
    SCALINGS,
    TRANSFORMS,
    Preparation,
    PreparationSettings,
)
from kinemap.learning.projection.projector import Projector

SUFFIX = ".kprojection"


def write_projection(path: Path, projector: Projector) -> None:
    preparation, projection = projector.preparation, projector.projection
    fields = {
        "method": projector.method,
        "features": projector.features,
        "named": projector.named,
        "label": projector.label,
        "fill": projector.fill,
        **asdict(preparation.recipe),
        "total": preparation.total,
        "unit": preparation.unit,
        "centre": preparation.centre,
        "spread": preparation.spread,
        "chosen": projector.chosen,
        "axes": projection.axes,
        "prototypes": projection.prototypes,
        "places": projection.places,
    }
    write_model(path, "projection", fields)


def read_projection(path: Path) -> Projector:
    return read_model(path, "projection", _build)


def _build(document: dict[str, Any]) -> Projector:
    def field(name: str, *shape: int | None) -> Doubles:
        return doubles(document, name, *shape, largest=1e200)

    for name, known in (("method", METHODS), ("transform", TRANSFORMS), ("scaling", SCALINGS)):
        if document[name] not in known:
            raise ValueError(f"'{name}' is none of {', '.join(known)}")
    features = tuple(map(str, document["features"]))
    count = len(features)
    chosen = field("chosen", None)
    if not np.isin(chosen, np.arange(count)).all() or (np.diff(chosen) <= 0).any():
        raise ValueError("'chosen' names features that it does not have")
    total, unit, spread = float(field("total")), float(field("unit")), field("spread", count)
    if min(total, unit, spread.min()) <= 0:
        raise ValueError("'total', 'unit' and 'spread' must be above zero")
    recipe = PreparationSettings(
        bool(document["normalise"]), document["transform"], document["scaling"]
    )
    projection = Projection(field("axes", None, len(chosen)))
    if document["method"] == "centroid":
        prototypes = field("prototypes", None, len(chosen)).astype(np.float32)
        places = field("places", len(prototypes), len(projection.axes))
        projection = Projection(projection.axes, prototypes, places)
    return Projector(
        features,
        bool(document["named"]),
        None if document["label"] is None else str(document["label"]),
        field("fill", count),
        Preparation(recipe, total, unit, field("centre", count), spread),
        chosen.astype(np.intp),
        document["method"],
        projection,
    )
