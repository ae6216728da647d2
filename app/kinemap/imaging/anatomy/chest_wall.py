"""The front of the chest wall, as the smooth surface that best follows the muscle's edge."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Doubles, Floats, Mask
from kinemap.imaging.anatomy.optimal_surface import optimal_surface
from kinemap.imaging.anatomy.overview import Overview, enhancement
from kinemap.imaging.anatomy.skin import Front
from kinemap.imaging.anatomy.trunk import Trunk
from kinemap.imaging.filters.gaussian import smooth
from kinemap.imaging.filters.morphology import dilate, erode


@dataclass(frozen=True)
class WallRule:
    """Costs are for one column, in units of a perfect edge."""

    signal_step: float = 0.25
    """The step in log signal, from fat to muscle, that makes half an edge."""
    enhancement_step: float = 0.25
    """The step in enhancement that does. Muscle enhances and fat does not, however bright it is."""
    dark_line: float = 0.1
    """The dip in log signal that does: fat and water cancel where they share a voxel."""
    muscle_enhancement: float = 0.6
    """Few muscles enhance by more. An edge before twice as much is a tumour's or the heart's."""
    search_mm: tuple[float, float] = (-90.0, 70.0)
    """How far before and behind its expected place the wall is sought."""
    free_mm: tuple[float, float] = (-5.0, 15.0)
    """At these depths under the trunk's skin the wall is expected."""
    forward_per_mm: float = 0.004
    backward_per_mm: float = 0.003
    """The cost of each mm beyond them. Only the first search pays for going backward."""
    flank_from_mm: float = 70.0
    """From here outward the ribs fall away from the skin, with a radius of `flank_radius_mm`."""
    flank_radius_mm: float = 125.0
    flank_fall_mm: float = 45.0
    passed_edge: float = 0.25
    """The cost of an edge that is left in front. The wall is the first of the chest's layers."""
    passed_organ_per_mm: float = 0.05
    """The cost of thick, enhancing tissue behind the trunk's skin that is left in front."""
    unseen_edge: float = 0.3
    """The wall may lie behind shallow images. That is as good as so faint an edge."""
    shallow_mm: float = 70.0
    """Such images end within this of the front of the trunk."""
    slope_along: float = 0.25
    """The cost of a slope of 1 from head to foot, on Huber's loss."""
    slope_across: float = 0.12
    unlike_muscle: float = 2.0
    """The cost of tissue behind the surface that is quite unlike this woman's muscle."""
    unlike_from: float = 3.0
    """In robust standard deviations of the muscle."""
    muscle_mm: float = 50.0
    """The Gaussian width over which the muscle's signal is taken."""


RULE = WallRule()
_SKIN_BLOCKS = 2
_FORBIDDEN = 2.0


def find_chest_wall(
    overview: Overview, front: Front, air: Mask, trunk: Trunk, fat_suppressed: bool
) -> Doubles:
    """The y index (z, x) of the wall on the overview. It is -0.5 at the front of the first row.

    The search runs on columns of 2 x 2 blocks, each shifted so that the expected wall is level.
    """
    step_z_mm, step_mm, step_x_mm = overview.grid.spacing_mm
    x_mm, y_mm, _ = np.moveaxis(front.points_mm, -1, 0)
    trunk_row = _paired(front.depth + (trunk.surface_mm - y_mm) / overview.grid.affine[1, 1])
    outward_mm = np.maximum(np.abs(_paired(x_mm) - trunk.midline_mm) - RULE.flank_from_mm, 0)
    fall_mm = np.minimum(outward_mm**2 / (2 * RULE.flank_radius_mm), RULE.flank_fall_mm)
    first = np.rint(trunk_row + (fall_mm + RULE.search_mm[0]) / step_mm).astype(int)
    rows = first[..., None] + np.arange(int(np.ptp(RULE.search_mm) / step_mm) + 1)
    in_view = np.clip(rows, 0, overview.grid.shape[1] - 1)

    def columns(volume: Array) -> Floats:
        return np.take_along_axis(_paired(volume).transpose(0, 2, 1), in_view, axis=2)

    before, after = columns(overview.before), columns(overview.after)
    rise = enhancement(before, after, overview.noise)
    signal = np.log(np.maximum(before + 2 * after, 0) / np.float32(3 * overview.noise) + 1)
    edges = _edges(signal if fat_suppressed else -signal, signal, rise)
    outside = columns(dilate(air)) > 0.5
    edges[outside | _shifted(outside, -1)] = 0

    under_mm = ((rows - trunk_row[..., None]) * step_mm).astype(np.float32)
    costs = RULE.forward_per_mm * np.maximum(RULE.free_mm[0] - under_mm, 0) - edges
    backward = RULE.backward_per_mm * np.maximum(under_mm - fall_mm[..., None] - RULE.free_mm[1], 0)
    organs = erode(rise > RULE.muscle_enhancement) & (under_mm > RULE.free_mm[1])
    passed = RULE.passed_edge * _shifted(edges**4 * (under_mm > RULE.free_mm[0]), -2)
    passed += np.float32(RULE.passed_organ_per_mm * step_mm) * _shifted(organs, 3)
    shallow = (overview.grid.shape[1] - trunk_row.min()) * step_mm < RULE.shallow_mm
    unseen = shallow & (rows >= overview.grid.shape[1])
    costs += np.cumsum(passed, axis=2) - RULE.unseen_edge * unseen
    skin = np.where(front.body, front.depth + _SKIN_BLOCKS, -np.inf)[::2, ::2, None]
    costs[rows < skin] += _FORBIDDEN

    along = _huber(step_mm / (2 * step_z_mm), RULE.slope_along)
    across = _huber(step_mm / (2 * step_x_mm), RULE.slope_across)
    # The first search shows what muscle looks like here. That tells it from gland that touches it.
    found = optimal_surface(costs + backward, along, across)
    features = np.log(np.maximum(before, 0) / np.float32(overview.noise) + 1), rise
    clear = np.take_along_axis(edges, found[..., None], axis=2)[..., 0] ** 4
    costs += (
        RULE.unlike_muscle
        * ~unseen
        * _unlike_muscle(features, found, clear, (2 * step_z_mm, 2 * step_x_mm))
    )
    wall = first + optimal_surface(costs, along, across) - 0.5
    z, x = ((np.arange(count) - 0.5) / 2 for count in front.depth.shape)
    return sample_surface(smooth(wall[None], (1, 1, 1), 0.5)[0], z, x)


def sample_surface(surface: Array, z: Doubles, x: Doubles) -> Doubles:
    """A map (z, x) at the crossings of fractional rows and columns, by bilinear interpolation."""
    for places in (z, x):
        places = np.clip(places, 0, len(surface) - 1)
        low = places.astype(int)
        high, share = np.minimum(low + 1, len(surface) - 1), (places - low)[:, None]
        surface = (surface[low] * (1 - share) + surface[high] * share).T
    return surface


def _edges(wateriness: Floats, signal: Floats, rise: Floats) -> Floats:
    """From 0 to 1, how much the front face of each block looks like that of a muscle."""
    toward = _step(wateriness) / RULE.signal_step
    enhances = _step(np.clip(rise, 0, RULE.muscle_enhancement)) / RULE.enhancement_step
    # Where suppression fails the signal steps the other way, and only enhancement tells.
    strength = np.where(toward > 0, toward, -toward * np.clip(6 * enhances, 0, 1)) + enhances
    sides = (_shifted(signal, near) + _shifted(signal, far) for near, far in ((-2, -3), (0, 1)))
    strength += np.maximum(np.minimum(*sides) / 2 - _shifted(signal, -1), 0) / RULE.dark_line
    squared = np.maximum(strength, 0) ** 2
    # Edges saturate, so that a faint wall outweighs scattered strong ones; each keeps its peak.
    peak = np.maximum(np.maximum(_shifted(squared, 1), _shifted(squared, -1)), squared)
    trusted = np.clip(2.3 - _shifted(rise, 2) / RULE.muscle_enhancement, 0.2, 1)
    return np.asarray(squared / (peak + 1) * trusted, np.float32)


def _unlike_muscle(
    features: tuple[Floats, ...], surface: Array, weights: Floats, spacing_mm: tuple[float, float]
) -> Floats:
    """From 0 to 1, how unlike the muscle behind a `surface` the next few blocks of a column are."""
    inside = np.minimum(surface[..., None] + (1, 2), features[0].shape[2] - 1)
    weights = weights + np.float32(1e-6)
    trusted = weights >= np.median(weights)
    squared = np.zeros_like(features[0])
    for feature in features:
        muscle = np.take_along_axis(feature, inside, axis=2).mean(axis=2)
        total, weight = (
            smooth(each[None], (1, *spacing_mm), RULE.muscle_mm)[0]
            for each in (muscle * weights, weights)
        )
        usual = total / weight
        spread = 1.48 * np.median(np.abs(muscle - usual)[trusted]) + np.float32(0.01)
        squared += ((feature - usual[..., None]) / (RULE.unlike_from * spread)) ** 2
    unlike = squared**2 / (squared**2 + 1)
    return np.asarray((_shifted(unlike, 1) + _shifted(unlike, 2)) / 2, np.float32)


def _step(values: Floats) -> Floats:
    """The mean of each block and the next, less that of the two before them."""
    pairs = values + _shifted(values, 1)
    return np.asarray((pairs - _shifted(pairs, -2)) / 2, np.float32)


def _shifted(columns: Array, blocks: int) -> Array:
    """What lies so many blocks deeper in each column."""
    depth = columns.shape[2]
    return columns.take(np.clip(np.arange(depth) + blocks, 0, depth - 1), axis=2)


def _paired(values: Array) -> Floats:
    """The means of pairs along the first and the last axis."""
    for axis in (0, values.ndim - 1):
        values = values.swapaxes(0, axis)
        sums = values[::2].astype(np.float32)
        sums[: len(values) // 2] += values[1::2]
        sums[: len(values) // 2] /= 2
        values = sums.swapaxes(0, axis)
    return values


def _huber(slope_per_step: float, weight: float) -> Floats:
    """The cost of steps of 0, 1, ... blocks: quadratic up to a slope of 1, and linear beyond."""
    slopes = np.arange(int(1 / slope_per_step) + 3) * slope_per_step
    return np.asarray(weight * np.where(slopes < 1, slopes**2 / 2, slopes - 0.5), np.float32)
