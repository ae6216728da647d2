"""Scenes with a known lesion, and grids that lie every which way."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.preprocessing import Preprocessing
from tests.imaging.preprocessed import plain_exam, preprocessing

THIN = Grid.regular((64, 96, 96), (1.2, 0.9, 0.9))
THICK = Grid.regular((28, 112, 112), (3.0, 0.75, 0.75), "sagittal")


@dataclass(frozen=True, eq=False)
class Scene:
    exam: Exam
    preprocessing: Preprocessing
    truth: np.ndarray


def points_mm(grid):
    return grid.to_mm(np.moveaxis(np.indices(grid.shape), 0, -1))


def turned(grid, degrees, flip=(1, 1, 1)):
    """About its centre, and with the index axes reversed where `flip` is -1."""
    middle, affine = (np.array(grid.shape) - 1) / 2, grid.affine.copy()
    affine[:3, :3] = Rotation.from_euler("xyz", degrees, True).as_matrix() @ affine[:3, :3] * flip
    affine[:3, 3] = grid.to_mm(middle) - affine[:3, :3] @ middle
    return Grid(grid.shape, affine)


def ellipsoid(grid, centre_mm, radii_mm, degrees=(0, 0, 0)):
    along = (points_mm(grid) - centre_mm) @ Rotation.from_euler("xyz", degrees, True).as_matrix()
    return np.linalg.norm(along / radii_mm, axis=-1) <= 1


def tube(grid, start_mm, end_mm, radius_mm):
    offsets, way = points_mm(grid) - start_mm, np.subtract(end_mm, start_mm)
    along = np.clip(offsets @ way / (way @ way), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * way, axis=-1) <= radius_mm


def dice(lesion, truth):
    return 2 * (lesion.mask & truth[lesion.crop]).sum() / (lesion.voxels + truth.sum())


def texture(grid, size_mm, seed):
    """Smooth noise with a standard deviation of 1."""
    white = np.random.default_rng(seed).standard_normal(grid.shape, np.float32)
    field = gaussian_filter(white, size_mm / np.array(grid.spacing_mm), mode="wrap")
    return field / field.std()


def scene(grid, truth, rise, background=0.15, course=(0, 1, 0.95, 0.9, 0.85), noise=8, seed=0):
    """Tissue of signal 200 in air. `rise` is a multiple of that, over a patchy `background`."""
    gland = background * np.clip(1 + 0.6 * texture(grid, 2.5, seed + 100), 0, None)
    sigma = 0.5 / np.array(grid.spacing_mm)
    own = gaussian_filter(np.asarray(rise, np.float32), sigma)
    gland *= 1 - gaussian_filter(truth.astype(np.float32), sigma)
    body = np.zeros(grid.shape, bool)
    body[:, 6:-6, 6:-6] = True
    frames = [
        200 * body * (1 + step * own + gland * np.sqrt(phase)) for phase, step in enumerate(course)
    ]
    random = np.random.default_rng(seed)
    grain = noise * random.standard_normal((2, len(course), *grid.shape), np.float32)
    exam = plain_exam(np.hypot(frames + grain[0], grain[1]), grid)
    return Scene(exam, preprocessing(exam), truth)


def mass(grid, **options):
    truth = ellipsoid(grid, (0, 0, 0), (13, 9, 7), (20, 30, 40))
    return scene(grid, truth, 1.6 * truth, **options)


def focus(grid, **options):
    truth = ellipsoid(grid, (0, 0, 1), 3.5)
    return scene(grid, truth, 1.6 * truth, **options)


def fed_by_vessels(grid, **options):
    """They are brighter than the mass, and one leads on to a node."""
    truth = ellipsoid(grid, (0, 0, 0), 9)
    others = tube(grid, (0, 0, 0), (30, 25, 10), 1.5) | tube(grid, (-30, 8, -30), (20, 8, 20), 1.2)
    others |= ellipsoid(grid, (24, 20, 8), 5)
    return scene(grid, truth, np.where(truth, 1.4, 2.2 * others), **options)


def rim(grid, **options):
    """Around a necrotic centre."""
    truth = ellipsoid(grid, (0, 0, 0), (16, 14, 13))
    return scene(grid, truth, 1.8 * (truth & ~ellipsoid(grid, (0, 0, 0), (11, 10, 9))), **options)


def large_rim(grid, **options):
    truth = ellipsoid(grid, (0, 0, 0), (23, 25, 21))
    return scene(grid, truth, 1.8 * (truth & ~ellipsoid(grid, (0, 0, 0), (19, 21, 17))), **options)


def patchy(grid, seed=0, **options):
    """Large and lobed, with enhancement that varies about twofold."""
    truth = np.linalg.norm(points_mm(grid), axis=-1) < 22 + 3 * texture(grid, 6, seed + 1)
    rise = truth * np.clip(1.3 + 0.27 * texture(grid, 3.5, seed + 2), 0.5, None)
    return scene(grid, truth, rise, seed=seed, **options)


def hot_spot(grid, **options):
    truth = ellipsoid(grid, (0, 0, 0), (17, 14, 12))
    return scene(grid, truth, 1.1 * truth + 0.9 * ellipsoid(grid, (6, 0, 0), 5), **options)


def non_mass(grid, seed=0, **options):
    """Clumps in a segment."""
    truth = ellipsoid(grid, (0, 0, 0), (14, 28, 12)) & (texture(grid, 2, seed + 3) > -0.5)
    return scene(grid, truth, 1.1 * truth, seed=seed, **options)


KINDS = (mass, focus, fed_by_vessels, rim, large_rim, patchy, hot_spot, non_mass)
