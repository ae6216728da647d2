"""Turning a trained lattice so that every exam's reads the same way."""

from dataclasses import replace

import numpy as np

from kinemap.imaging.timing.phase_times import Timing
from kinemap.learning.prototype_map import PrototypeMap


def orient_map(trained: PrototypeMap, timing: Timing) -> PrototypeMap:
    """Of a SOM's mirror images, the one whose enhancement grows upward and wash-out leftward.

    A GCS lies along its length, so there enhancement grows rightward and wash-out upward.
    """
    early = trained.weights[:, timing.early()].mean(axis=1)
    delayed = (100 + trained.weights[:, timing.late()].mean(axis=1)) / np.maximum(100 + early, 1)
    up, right = (np.argsort(np.argsort(each)) - (len(each) - 1) / 2 for each in (early, delayed))
    if trained.kind == "gcs":
        at = trained.positions
        mirrored = np.array([up @ at[:, 0], right @ at[:, 1]]) < 0
        return replace(trained, positions=np.where(mirrored, at.max(axis=0) - at, at))
    cols, rows = (trained.positions.max(axis=0) + 1).astype(int)
    x, y = trained.positions.T / np.array([[cols], [rows]])
    places = np.arange(len(trained)).reshape(rows, cols)
    turns = (places, places.T) if rows == cols else (places,)
    orders = [
        turn[::down, ::across].ravel() for turn in turns for down in (1, -1) for across in (1, -1)
    ]
    best = max(orders, key=lambda order: float(right[order] @ x - up[order] @ y))
    return replace(trained, weights=trained.weights[best])
