"""One Gauss-Newton step, from what the blocks ask for to a rigid motion or a smooth field."""

import math
from collections.abc import Callable

import numpy as np

from kinemap.arrays import Array, Doubles, Floats
from kinemap.imaging.registration.displacement import Displacement, along, separable
from kinemap.imaging.registration.similarity import Match

BENDING = 0.2
"""The weight of the squared second derivatives, times the squared distance between controls."""
SWELLING, SWELLING_WHERE_ENHANCING = 0.1, 3.0
"""The weight of the squared divergence: tissue keeps its volume, and a lesion above all."""
ONE_SLICE = 6
"""A single slice is held this much stiffer, since far fewer blocks bear on each control."""
ITERATIONS = 20


def rigid_step(match: Match, free: Array) -> Doubles:
    """The 4 x 4 motion, along and between the `free` axes, that suits the blocks best."""
    used = match.curvature.trace() > 0
    step = np.eye(4)
    if not used.any():
        return step
    points = np.stack(np.meshgrid(*match.axes, indexing="ij"), axis=-1)[used]
    centre = points.mean(axis=0)
    # How each block moves with three shifts and three turns, the latter in mm at a radius.
    radius_mm = 50.0
    turns = np.cross(np.eye(3)[:, None], (points - centre) / radius_mm)
    modes = np.concatenate([np.broadcast_to(np.eye(3)[:, None], turns.shape), turns])
    modes *= np.concatenate([free, np.roll(free, 1) & np.roll(free, 2)])[:, None, None]
    pushed = np.einsum("ijn,anj->ani", match.curvature[:, :, used], modes)
    normal = np.einsum("ani,bni->ab", pushed, modes)
    slope = np.einsum("in,ani->a", match.slope[:, used], modes)
    change = -np.linalg.solve(normal + (1e-3 * normal.trace() / 6 + 1e-9) * np.eye(6), slope)
    half_turn = np.cross(np.eye(3), change[3:] / radius_mm) / 2
    step[:3, :3] = np.linalg.solve(np.eye(3) - half_turn, np.eye(3) + half_turn)
    step[:3, 3] = centre + change[:3] - step[:3, :3] @ centre
    return step


def smooth_step(match: Match, field: Displacement, free: Array, stiffness: float) -> Floats:
    """The change of the controls that minimises the blocks' cost, bending and swelling."""
    spread = field.bases(match.axes)
    gather = [np.ascontiguousarray(basis.T) for basis in spread]
    cells = math.prod(max(count - 3, 1) for count in field.controls_mm.shape[1:])
    firm = stiffness * match.blocks / cells * (1 if free.all() else ONE_SLICE)
    changed = separable(gather, match.changed) / (separable(gather, match.counts) + 1e-6)
    bending = firm * BENDING * max(field.step_mm[1:]) ** 2
    swelling = firm * (SWELLING + SWELLING_WHERE_ENHANCING * changed)
    resist, firmness = _elasticity(field, free, bending, np.asarray(swelling, np.float32))
    movable = free.astype(np.float32)[:, None, None, None]

    def cost_slope(change: Floats) -> Floats:
        pushed = np.einsum("ij...,j...->i...", match.curvature, separable(spread, change))
        return separable(gather, pushed) + movable * resist(change)

    diagonal = 0.3 * separable(gather, np.einsum("ii...->i...", match.curvature)) + firmness
    downhill = -separable(gather, match.slope) - movable * resist(field.controls_mm)
    return _conjugate_gradients(cost_slope, downhill, np.reciprocal(diagonal))


def _elasticity(
    field: Displacement, free: Array, bending: float, swelling: Floats
) -> tuple[Callable[[Floats], Floats], float]:
    """The slope of the energy of bending and swelling at some controls, and its typical rate.

    Bending is the sum of all squared second differences, so that an affine motion has none.
    """
    first, pure, central = [], [], list[Floats]()
    for count, step in zip(field.controls_mm.shape[1:], field.step_mm, strict=True):
        identity = np.eye(count, dtype=np.float32)
        once, twice = np.diff(identity, axis=0) / step, np.diff(identity, 2, axis=0) / step**2
        first.append(once.T @ once)
        pure.append(twice.T @ twice)
        slopes = np.gradient(identity, step, axis=0) if count > 1 else 0 * identity
        central.append(np.asarray(slopes, np.float32))

    def resist(controls: Floats) -> Floats:
        in_x = along(first[2], controls, 2)
        total = 2 * along(first[1], in_x, 1)
        total += sum(along(pure[axis], controls, axis) for axis in range(3))
        total += 2 * along(first[0], in_x + along(first[1], controls, 1), 0)
        total *= bending
        pressure = swelling * sum(along(central[a], controls[a], a) for a in range(3))
        for axis in range(3):
            total[axis] += along(central[axis].T, pressure, axis)
        return total

    return resist, bending * float(np.sum(2 * free / np.square(field.step_mm))) ** 2 + 1e-9


def _conjugate_gradients(
    apply: Callable[[Floats], Floats], target: Floats, preconditioner: Floats
) -> Floats:
    solution, residual = np.zeros_like(target), target
    direction = residual * preconditioner
    size = first_size = float((residual * direction).sum())
    for _ in range(ITERATIONS):
        if size <= 1e-4 * first_size:
            break
        pushed = apply(direction)
        rate = float((direction * pushed).sum())
        if rate <= 0:
            break
        solution += size / rate * direction
        residual = residual - size / rate * pushed
        scaled = residual * preconditioner
        size, previous = float((residual * scaled).sum()), size
        direction = scaled + size / previous * direction
    return solution
