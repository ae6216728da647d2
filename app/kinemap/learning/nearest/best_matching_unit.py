"""The best-matching unit (BMU) of one sample, for kernels that go sample by sample.

Prototypes lie in blocks of eight, shaped (blocks, d, 8): feature f of prototype j is at
`[j // 8, f, j % 8]`. Spare places hold NaN, which never wins.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.jit import kernel, simd
from kinemap.jit.simd import Vector

BLOCK = 8
Leaders = tuple[Vector, Vector, Vector]
F = TypeVar("F", bound=Callable[..., Any])


def inlined(function: F) -> F:
    """A part of a kernel, which is compiled into its callers. It cannot allocate."""
    return kernel(forceinline=True, no_cpython_wrapper=True, _nrt=False)(function)


def aligned(shape: tuple[int, ...], dtype: type = np.float32) -> Array:
    """An empty array of 4-byte values that starts a cache line, so that no vector spans two."""
    size = math.prod(shape)
    room: Array = np.empty(size + 16, dtype)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + size].reshape(shape)


def read_only(array: Array) -> Array:
    """A C-contiguous float32 view or copy, of one numba type whether or not `array` is writable."""
    view = np.require(array, np.float32, ["C", "A"]).view(np.ndarray)
    view.flags.writeable = False
    return view


def safe_scale(values: Array) -> float:
    """1 for usual data; else a power of two that keeps its squared distances within float32."""
    exponent = math.frexp(float(np.abs(values).max()))[1]
    return 1.0 if -24 <= exponent <= 32 else math.ldexp(1.0, min(-exponent, 126))


def to_blocks(weights: Array, dtype: type = np.float32) -> Array:
    """Lay prototypes (k, d) out as (blocks, d, 8). Integers must fill their blocks."""
    count, features = weights.shape
    if count % BLOCK:
        weights = np.concatenate((weights, np.full((-count % BLOCK, features), np.nan, dtype)))
    blocks = aligned((len(weights) // BLOCK, features, BLOCK), dtype)
    blocks[:] = weights.reshape(-1, BLOCK, features).transpose(0, 2, 1)
    return blocks


def from_blocks(blocks: Floats, count: int) -> Floats:
    """A copy of the first `count` prototypes, as (count, d)."""
    return blocks.transpose(0, 2, 1).copy().reshape(-1, blocks.shape[1])[:count]


@inlined
def block_distances(blocks: Floats, block: int, features: int, values: Floats, at: int) -> Vector:
    """Squared distances from a block's prototypes to the sample from `values.flat[at]` on."""
    simd.defer_unrolling()
    # Two sums take turns, so that each addition need not wait for the last.
    total = other = simd.spread(0.0, BLOCK)
    for f in range(features):
        value = simd.spread(simd.item(values, at + f), BLOCK)
        gap = value - simd.load(blocks, (block * features + f) * BLOCK, BLOCK)
        total, other = other, simd.multiply_add(gap, gap, total)
    return total + other


@inlined
def no_leaders() -> Leaders:
    """The start of an argmin. Per SIMD lane: the least distance, whose it is, and who is next."""
    numbers = simd.lane_numbers(BLOCK)
    return simd.spread(np.inf, BLOCK), numbers, numbers


@inlined
def challenge(leaders: Leaders, distances: Vector) -> Leaders:
    """The running argmin after the distances of one more block."""
    best, owners, numbers = leaders
    owners = simd.where(distances < best, numbers, owners)
    return simd.minimum(distances, best), owners, numbers + simd.spread(BLOCK, BLOCK)


@inlined
def bmu_of(leaders: Leaders) -> int:
    """The nearest prototype, counted in the order of the challenges; of equals, the first."""
    best, owners, numbers = leaders
    tied = simd.where(best == simd.least(best), owners, numbers)
    bmu: int = simd.first_lane(simd.least(tied))
    return bmu


@inlined
def find_bmu(blocks: Floats, count: int, samples: Floats, row: int) -> int:
    """Which of the first `count` prototypes is nearest to a row of C-contiguous `samples` (n, d).

    The rest of the last block that they use must be NaN.
    """
    simd.defer_unrolling()
    features = blocks.shape[1]
    leaders = no_leaders()
    for block in range((count + BLOCK - 1) // BLOCK):
        distances = block_distances(blocks, block, features, samples, row * features)
        leaders = challenge(leaders, distances)
    return bmu_of(leaders)
