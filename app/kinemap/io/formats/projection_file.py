"""Saved projections: feature names, their preparation and the axes. They hold no rows."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kinemap.io.formats.model_file import (
    Matrix,
    ModelSchema,
    Vector,
    doubles,
    read_model,
    write_model,
)
from kinemap.learning.projection.deterministic import METHODS, Projection
from kinemap.learning.projection.preparation import (
    SCALINGS,
    TRANSFORMS,
    Preparation,
    PreparationSettings,
)
from kinemap.learning.projection.projector import Projector

SUFFIX = ".kprojection"
VERSION = 1


class ProjectionFile(ModelSchema, frozen=True, tag="kinemap-projection"):
    """The schema of a projection. Only the centroid method has `prototypes` and `places`."""

    method: str
    features: list[str]
    named: bool
    label: str | None
    fill: Vector
    normalise: bool
    transform: str
    scaling: str
    total: float
    unit: float
    centre: Vector
    spread: Vector
    chosen: list[int]
    axes: Matrix
    prototypes: Matrix | None = None
    places: Matrix | None = None


def write_projection(path: Path, projector: Projector) -> None:
    preparation, projection = projector.preparation, projector.projection
    saved = ProjectionFile(
        version=VERSION,
        method=projector.method,
        features=list(map(str, projector.features)),
        named=projector.named,
        label=projector.label,
        fill=projector.fill.tolist(),
        normalise=preparation.recipe.normalise,
        transform=preparation.recipe.transform,
        scaling=preparation.recipe.scaling,
        total=float(preparation.total),
        unit=float(preparation.unit),
        centre=preparation.centre.tolist(),
        spread=preparation.spread.tolist(),
        chosen=projector.chosen.tolist(),
        axes=projection.axes.tolist(),
        prototypes=None if projection.prototypes is None else projection.prototypes.tolist(),
        places=None if projection.places is None else projection.places.tolist(),
    )
    write_model(path, saved)


def read_projection(path: Path) -> Projector:
    return read_model(path, ProjectionFile, _build, VERSION)


def _build(saved: ProjectionFile) -> Projector:
    field = partial(doubles, largest=1e200)

    def one_of(name: str, word: str, known: Any) -> Any:
        if word not in known:
            raise ValueError(f"'{name}' is none of {', '.join(known)}")
        return word

    count = len(saved.features)
    chosen = field("chosen", saved.chosen, None)
    if not np.isin(chosen, np.arange(count)).all() or (np.diff(chosen) <= 0).any():
        raise ValueError("'chosen' names features that it does not have")
    total, unit = float(field("total", saved.total)), float(field("unit", saved.unit))
    spread = field("spread", saved.spread, count)
    if min(total, unit, spread.min()) <= 0:
        raise ValueError("'total', 'unit' and 'spread' must be above zero")
    recipe = PreparationSettings(
        saved.normalise,
        one_of("transform", saved.transform, TRANSFORMS),
        one_of("scaling", saved.scaling, SCALINGS),
    )
    projection = Projection(field("axes", saved.axes, None, len(chosen)))
    if saved.method == "centroid":
        prototypes = field("prototypes", saved.prototypes, None, len(chosen)).astype(np.float32)
        places = field("places", saved.places, len(prototypes), len(projection.axes))
        projection = Projection(projection.axes, prototypes, places)
    return Projector(
        tuple(saved.features),
        saved.named,
        saved.label,
        field("fill", saved.fill, count),
        Preparation(recipe, total, unit, field("centre", saved.centre, count), spread),
        chosen.astype(np.intp),
        one_of("method", saved.method, METHODS),
        projection,
    )
