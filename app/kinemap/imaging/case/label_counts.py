"""How many voxels of each prototype lie on each slice, so that a click need not count them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.jit import kernel
from kinemap.parallel import in_parallel


@dataclass(frozen=True, eq=False)
class LabelCounts:
    labels: Array
    region: Mask
    enhancing: Mask
    prototypes: int
    _by_axis: dict[int, Array] = field(default_factory=dict)

    def along(self, axis: int) -> Array:
        """Counts as [slice along `axis`, prototype, in the region?, passes the gate?]."""
        if axis not in self._by_axis:
            self._by_axis[axis] = self._count(axis)[:, 1:]
        return self._by_axis[axis]

    def knows(self, axis: int) -> bool:
        return axis in self._by_axis

    @cached_property
    def in_region(self) -> Array:
        """(prototypes,) voxels of the region."""
        return np.asarray(self.along(0)[:, :, 1].sum(axis=(0, 2)))

    def _count(self, axis: int) -> Array:
        def count(start: int, stop: int) -> Array:
            slices = stop - start if axis == 0 else self.labels.shape[axis]
            counts = np.zeros((slices, self.prototypes + 1, 2, 2), np.int32)
            part = slice(start, stop)
            _count(self.labels[part], self.region[part], self.enhancing[part], axis, counts)
            return counts

        depth = len(self.labels)
        parts = in_parallel(count, depth, -(-depth // 8))
        return np.concatenate(parts) if axis == 0 else np.asarray(np.sum(parts, axis=0))


@kernel()
def _count(labels: Array, region: Mask, enhancing: Mask, axis: int, counts: Array) -> None:
    flat = counts.reshape(-1)
    per_slice = counts.shape[1] * 4
    per_column = per_slice if axis == 2 else 0
    for z in range(labels.shape[0]):
        for y in range(labels.shape[1]):
            start = per_slice * (z if axis == 0 else y if axis == 1 else 0)
            row, inside, passing = labels[z, y], region[z, y], enhancing[z, y]
            for x in range(len(row)):
                if row[x]:
                    place = start + x * per_column + 4 * row[x] + 2 * inside[x] + passing[x]
                    flat[np.uint64(place)] += 1
