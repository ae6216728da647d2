"""A coarse copy of a grid, in blocks of whole voxels, on which anatomy is quick to find."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.imaging.geometry.grid import Grid, Voxel
from kinemap.jit import kernel
from kinemap.parallel import in_parallel


@dataclass(frozen=True, eq=False)
class CoarseGrid:
    """Blocks of about `block_mm` over `fine`. The last along an axis may be cut short."""

    fine: Grid
    block_mm: float

    @cached_property
    def size(self) -> Voxel:
        """Voxels in a block along (z, y, x)."""
        z, y, x = (max(1, round(self.block_mm / step_mm)) for step_mm in self.fine.spacing_mm)
        return z, y, x

    @cached_property
    def grid(self) -> Grid:
        to_fine = np.diag([*self.size, 1.0])
        to_fine[:3, 3] = (np.array(self.size) - 1) / 2
        z, y, x = (
            -(-count // size) for count, size in zip(self.fine.shape, self.size, strict=True)
        )
        return Grid((z, y, x), self.fine.affine @ to_fine, self.fine.oriented)

    def means(self, volume: Array) -> Floats:
        """The mean of a fine volume in each block."""
        means = np.empty(self.grid.shape, np.float32)
        _, height, width = self.size

        def layers(start: int, stop: int) -> None:
            for z in range(start, stop):
                _mean_layer(volume[self.slab(z)], height, width, means[z])

        in_parallel(layers, len(means), 4)
        return means

    def slab(self, layer: int) -> slice:
        """The fine slices in a layer of blocks."""
        return slice(layer * self.size[0], (layer + 1) * self.size[0])


@kernel()
def _mean_layer(slab: Array, height: int, width: int, means: Floats) -> None:
    total = np.empty(slab.shape[2], np.float32)
    for row in range(means.shape[0]):
        top, bottom = row * height, min((row + 1) * height, slab.shape[1])
        total[:] = 0
        for z in range(len(slab)):
            for y in range(top, bottom):
                line = slab[z, y]
                for x in range(len(total)):
                    total[x] += np.float32(line[x])
        for column in range(means.shape[1]):
            left, right = column * width, min((column + 1) * width, len(total))
            block = np.float32(0)
            for x in range(left, right):
                block += total[x]
            means[row, column] = block / (len(slab) * (bottom - top) * (right - left))
