"""Masses that are no brighter than the background, and stand out by their size and shape alone."""

from collections.abc import Iterator

import numpy as np

from kinemap.arrays import Floats, Mask
from kinemap.imaging.filters.connected_components import find_components
from kinemap.imaging.filters.morphology import distance_to_mm
from kinemap.imaging.findings.grouping import Piece, as_piece
from kinemap.imaging.findings.rules import FindingRules
from kinemap.imaging.findings.standing import Standing
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.lesions.crops import widened
from kinemap.imaging.lesions.lesion import corner_of

_SAMPLE_MM = 2.0
_LEAST_CENTRES = 8


def faint_masses(standing: Standing, rules: FindingRules) -> Iterator[Piece]:
    """Large, round and sharply bounded areas of the late image, found on a coarse copy of it.

    Background enhancement is patchy, so it seldom holds a large ball, and is not round if it does.
    """
    from scipy.ndimage import find_objects

    block, late = standing.block, standing.enhancement.late
    every = np.maximum(np.rint(_SAMPLE_MM / np.array(block.grid.spacing_mm)), 1).astype(int)
    z, y, x = (every * block.grid.spacing_mm).tolist()
    image = late[:: every[0], :: every[1], :: every[2]] / np.float32(standing.background.late)
    radius_mm = rules.faint_ball_mm
    centres = distance_to_mm(image < rules.faint_height, (z, y, x), radius_mm) > radius_mm
    labels = find_components(centres).labels()
    for number, tight in enumerate(find_objects(labels), 1):
        crop = widened(tight, np.ceil(3 * radius_mm / np.array([z, y, x])), labels.shape)
        own = labels[crop] == number
        if own.sum() < _LEAST_CENTRES or (core := float(np.median(image[crop][own]))) >= 1:
            continue
        if (body := _bounded_body(image[crop] / core, own, (z, y, x), rules)) is None:
            continue
        corners = (np.argwhere(body) + corner_of(crop)) * every
        cell = np.argwhere(np.ones(every)) - every // 2
        indices = np.clip((corners[:, None] + cell).reshape(-1, 3), 0, np.array(block.shape) - 1)
        places = np.unique(np.ravel_multi_index(tuple(indices.T), block.shape))
        values = late.take(places) / np.float32(standing.background.late)
        kept = values > core / 2
        piece = as_piece(block, places[kept], values[kept])
        if piece.volume_mm3 >= rules.faint_mm3 and piece.fill >= rules.faint_fill:
            yield piece


def _bounded_body(image: Floats, near: Mask, spacing_mm: Point, rules: FindingRules) -> Mask | None:
    """The opening round some voxels, where the image is 1, unless much beyond enhances too."""
    radius_mm, bright = rules.faint_ball_mm, image > rules.local_share
    centres = near & (distance_to_mm(~bright, spacing_mm, radius_mm) > rules.ball_mm)
    apart_mm = distance_to_mm(centres, spacing_mm, 2.5 * radius_mm)
    shell = (apart_mm > 1.5 * radius_mm) & (apart_mm <= 2.25 * radius_mm) & (image != 0)
    if not shell.any() or bright[shell].mean() > rules.faint_surround:
        return None
    if np.median(image[shell]) > rules.faint_edge:
        return None
    return np.asarray(bright & (apart_mm <= 1.25 * radius_mm))
