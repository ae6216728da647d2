"""The voxel size and the orientation that a user gives for files that lack them."""

from dataclasses import replace

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.exam import Answers
from kinemap.imaging.geometry.grid import Grid

_TOWARD = dict(zip("LPSRAI", np.vstack([np.eye(3), -np.eye(3)]), strict=True))


def stated_grid(grid: Grid, answers: Answers) -> Grid:
    """A grid in the files' own order, with what the user has said of it."""
    if answers.spacing_mm is None and not answers.orientation:
        return grid
    spacing_mm = answers.spacing_mm or grid.spacing_mm
    if len(spacing_mm) != 3 or not all(1e-3 <= size <= 1e3 for size in spacing_mm):
        raise InputError("A voxel size is three numbers of millimetres, along z, y and x.")
    affine = grid.affine.copy()
    affine[:3, :3] *= np.divide(spacing_mm, grid.spacing_mm)
    if answers.orientation:
        axes = np.array(
            [_TOWARD.get(letter, np.zeros(3)) for letter in answers.orientation.upper()]
        )
        if axes.shape != (3, 3) or not np.linalg.det(axes):
            raise InputError(
                "An orientation is three letters, one each of L or R, A or P, and S or I: the "
                "sides of the patient toward which z, y and x run."
            )
        affine[:3, :3] = axes.T * spacing_mm
        affine[:3, 3] = -affine[:3, :3] @ ((np.array(grid.shape) - 1) / 2)
    oriented = grid.oriented or bool(answers.orientation)
    sized = grid.sized or answers.spacing_mm is not None
    stated = Grid(grid.shape, affine, oriented, sized, stated_by_user=True)
    return replace(stated, stored=stated if grid.stored else None)
