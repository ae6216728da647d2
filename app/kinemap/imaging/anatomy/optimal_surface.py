"""Optimal-surface search: the height field of least cost through a volume of costs.

The problem is that of Li, Wu, Chen and Sonka (2006), with a convex penalty on the steps between
neighbouring columns. It is solved by sequential tree-reweighted message passing (TRW-S; Kolmogorov
2006), which takes a few passes over the volume where a minimum cut would take hundreds.
"""

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel

_PASSES = 10


def optimal_surface(costs: Floats, along_z: Floats, along_x: Floats) -> Array:
    """The depth index (z, x) that minimises `costs` (z, x, depth) plus the cost of its steps.

    `along_z[k]` and `along_x[k]` are the cost of a step of k between neighbours on that axis. Each
    starts at 0 and is convex; a longer step costs more at the rate of the last two entries.
    """
    costs = np.ascontiguousarray(costs, np.float32)
    # What each column hears from its neighbours before and after it along z, then along x.
    messages = np.zeros((*costs.shape[:2], 4, costs.shape[2]), np.float32)
    surface = np.zeros(costs.shape[:2], np.int64)
    for number in range(_PASSES):
        _pass(costs, messages, along_z, along_x, 1 - 2 * (number % 2), surface)
    return surface


@kernel(fastmath=True)
def _pass(
    costs: Floats, messages: Floats, along_z: Floats, along_x: Floats, way: int, surface: Array
) -> None:
    """Visit the columns forward (`way` 1) or backward (-1): place each, and tell those ahead."""
    height, width, depth = costs.shape
    belief, source = np.empty(depth, np.float32), np.empty(depth, np.float32)
    behind, ahead = (0, 1) if way > 0 else (1, 0)
    share = np.float32(0.5 if min(height, width) > 1 else 1)
    for row in range(height):
        z = row if way > 0 else height - 1 - row
        for column in range(width):
            x = column if way > 0 else width - 1 - column
            heard, own = messages[z, x], costs[z, x]
            for y in range(depth):
                source[y] = own[y] + heard[ahead, y] + heard[2 + ahead, y]
                belief[y] = share * (source[y] + heard[behind, y] + heard[2 + behind, y])
            if row:
                _add_steps(source, surface[z - way, x], along_z)
            if column:
                _add_steps(source, surface[z, x - way], along_x)
            surface[z, x] = source.argmin()
            if row < height - 1:
                _send(belief, heard[ahead], along_z, source, messages[z + way, x, behind])
            if column < width - 1:
                _send(belief, heard[2 + ahead], along_x, source, messages[z, x + way, 2 + behind])


@kernel(fastmath=True)
def _add_steps(total: Floats, start: int, steps: Floats) -> None:
    last = len(steps) - 1
    for y in range(len(total)):
        size = abs(y - start)
        total[y] += steps[min(size, last)] + max(size - last, 0) * (steps[last] - steps[last - 1])


@kernel(fastmath=True)
def _send(belief: Floats, heard: Floats, steps: Floats, source: Floats, out: Floats) -> None:
    """For each depth of a neighbour, the least cost that this column can offer with it."""
    depth, level = len(out), belief[0] - heard[0]
    for y in range(depth):
        source[y] = out[y] = belief[y] - heard[y] - level
    for size in range(1, min(len(steps), depth)):
        deeper, nearer = out[size:], source[size:]
        for y in range(depth - size):
            deeper[y] = min(deeper[y], source[y] + steps[size])
        for y in range(depth - size):
            out[y] = min(out[y], nearer[y] + steps[size])
    rate = steps[-1] - steps[-2]
    forward, backward = out[0], out[depth - 1]
    for y in range(depth):
        forward = min(forward + rate, out[y])
        out[y] = forward
        backward = min(backward + rate, out[depth - 1 - y])
        out[depth - 1 - y] = backward
