"""A coarse sample of every phase, which is all that the consistency checks look at."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kinemap.arrays import Array, Doubles, Floats, Mask

_BLOCKS_ACROSS = 56
_MOST_SLICES = 10
_MOST_VALUES = 5_000_000
_BRIGHT_PERCENTILE = 95
_TEXT_EDGES = 2.0
_MOST_TEXT = 0.05


@dataclass(frozen=True, eq=False)
class BlockSample:
    """Square blocks of a few slices. `levels` and `noise` are (t, slices, rows, columns).

    `levels` are the blocks' means, and `noise` the mean difference between neighbouring voxels.
    `zero` and `negative` (t,) are shares of the sampled voxels, and `distinct` (t,) counts the
    values among some thousands of them.
    """

    levels: Floats
    noise: Floats
    zero: Doubles
    negative: Doubles
    distinct: Array

    @classmethod
    def of(cls, signal: Array) -> Self:
        phases, slices, rows, columns = signal.shape
        height, width = (min(n, max(2, n // _BLOCKS_ACROSS)) for n in (rows, columns))
        stride = 2 if height >= 6 and not height % 2 else 1
        affordable = _MOST_VALUES * stride // (phases * rows * columns)
        count = min(slices, _MOST_SLICES, max(3, affordable))
        chosen = ((np.arange(count) + 0.5) * slices / count).astype(int)
        shape = (count, rows // height, columns // width)
        levels, noise = np.empty((2, phases, *shape), np.float32)
        zero, negative, distinct = np.empty((3, phases))
        across = np.full(width, stride / (height * width), np.float32)

        def means(values: Floats, weights: Floats) -> Floats:
            bands = values.reshape(*shape[:2], -1, values.shape[-1]).sum(2)
            return np.asarray(bands.reshape(*shape, width) @ weights)

        for phase, volume in enumerate(signal):
            part = volume[chosen, : shape[1] * height : stride, : shape[2] * width]
            values = part.astype(np.float32)
            levels[phase] = means(values, across)
            flat = values.reshape(-1)
            few = flat[:: flat.size // 20_000 | 1]
            zero[phase], negative[phase] = np.mean(few == 0), np.mean(few < 0)
            distinct[phase] = np.count_nonzero(np.diff(np.sort(few))) + 1
            steps = np.zeros_like(flat)
            np.abs(np.subtract(flat[1:], flat[:-1], out=steps[:-1]), out=steps[:-1])
            within = np.append(across[1:] * width / max(1, width - 1), np.float32(0))
            noise[phase] = means(steps.reshape(values.shape), within)
        # Burnt-in text has far sharper edges than any tissue, and a clock in it changes.
        bright = np.percentile(np.abs(levels), _BRIGHT_PERCENTILE, axis=(1, 2, 3), keepdims=True)
        text = (noise > _TEXT_EDGES * np.maximum(bright, np.median(bright))).any(0)
        if 0 < text.mean() < _MOST_TEXT and bright.all():
            levels[:, text], noise[:, text] = 0, 0
        return cls(levels, noise, zero, negative, distinct)

    def __len__(self) -> int:
        return len(self.levels)

    def phases(self, kept: list[int]) -> "BlockSample":
        shares = self.zero[kept], self.negative[kept]
        return BlockSample(self.levels[kept], self.noise[kept], *shares, self.distinct[kept])

    def divided(self, gains: Doubles) -> Self:
        by = gains.astype(np.float32).reshape(-1, 1, 1, 1)
        return replace(self, levels=self.levels / by, noise=self.noise / by)

    @property
    def blocks(self) -> int:
        return int(self.levels[0].size)

    @cached_property
    def bright(self) -> Doubles:
        """The level (t,) of each phase's bright tissue."""
        sizes = np.abs(self.levels).reshape(len(self), -1)
        bright: Doubles = np.percentile(sizes, _BRIGHT_PERCENTILE, axis=1)
        return np.where(bright > 0, bright, np.maximum(sizes.max(1), 1e-30))

    @cached_property
    def typical(self) -> Floats:
        """Each block's level over the phases, as a share of the bright tissue's."""
        shares: Floats = self.levels / self.bright.astype(np.float32).reshape(-1, 1, 1, 1)
        few = shares[:: len(self) // 16 + 1]
        return np.asarray(np.sort(few, axis=0)[(len(few) - 1) // 2])

    @cached_property
    def air(self) -> Mask:
        """The darkest blocks, if they hold noise and nothing else. Often there are none."""
        live: Mask = self.noise.min(0) > 0
        if live.sum() < 50:
            return np.zeros_like(live)
        level = np.abs(self.typical)
        floor = np.percentile(level[live], 10)
        grain = np.median(self.noise[0][live & (level <= floor)]) / self.bright[0]
        if floor > 0.3 or grain < 0.12 * floor:
            return np.zeros_like(live)
        # Next to tissue there is blur, ringing and motion.
        air: Mask = live & (dilated(level) <= max(1.8 * floor, 1.5 * grain))
        return air if air.mean() > 0.02 else np.zeros_like(air)

    @cached_property
    def tissue(self) -> Mask:
        """The blocks that are well above the air."""
        floor = float(np.median(np.abs(self.typical[self.air]))) if self.air.any() else 0.0
        tissue: Mask = self.typical > min(max(2 * floor, 0.08), 0.5)
        return tissue


def dilated(blocks: Floats) -> Floats:
    """The greatest of each block and its eight neighbours in the slice."""
    padded = np.pad(blocks, [(0, 0)] * (blocks.ndim - 2) + [(1, 1)] * 2, "edge")
    rows = np.maximum(np.maximum(padded[..., :-2, :], padded[..., 2:, :]), padded[..., 1:-1, :])
    return np.maximum(np.maximum(rows[..., :-2], rows[..., 2:]), rows[..., 1:-1])
