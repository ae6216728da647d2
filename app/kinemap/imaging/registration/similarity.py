"""How well two images agree, block by block, in a way that contrast does not fool.

Each block of a few millimetres may change its brightness and contrast freely: only the correlation
r of its pattern counts, as −log(1 − r²), which is the mutual information of two Gaussians. A block
where contrast has drawn a new pattern correlates poorly and so has little say. A block that has
brightened has less still, since a rim that enhances can look just like an edge that moved.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from kinemap.arrays import Doubles, Floats
from kinemap.imaging.registration.displacement import Displacement
from kinemap.imaging.registration.moments import block_moments
from kinemap.imaging.registration.pyramid import Level
from kinemap.imaging.registration.warping import warped
from kinemap.parallel import in_parallel

BLOCK_VOXELS = 4
"""The side of a block; half as much again in a single slice, which has no depth to draw on."""
MISMATCH_FLOOR = 0.02
"""Added to 1 − r², so that no block outvotes all others."""
FAINT = 0.01
"""A pattern weaker than this share of the tissue's brightness fades out, as it may be noise."""
BRIGHTENING, SHARPENING = 0.25, 0.7
"""A block has half its say when the log of its brightness, or of its contrast, changed so much."""
BRIGHTNESS_WEIGHT = 3.0
"""Between images that are alike, a block's mean counts for more than one noisy voxel."""
FEWEST_SLICES = 4
"""With fewer voxels along an axis, motion along it cannot be seen."""
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])


@dataclass(frozen=True, eq=False)
class Match:
    """For each block (bz, by, bx), moving it by d mm costs `slope` d + d `curvature` d / 2.

    `axes` are the blocks' centres, `slope` is (3, ...) and `curvature` (3, 3, ...). `agreement` is
    the information shared, or NaN where a block has left the image. `change` runs from 0, for a
    block that looks as it did, to 1.
    """

    axes: list[Doubles]
    slope: Floats
    curvature: Floats
    agreement: Floats
    change: Floats

    def visible_mm(self, field: Displacement, percentiles: ArrayLike) -> Doubles:
        """How far a field moves the images' edges. Sliding along one, or in air, does not count."""
        weights = self.curvature.trace()
        used = weights > 0
        if not used.any():
            return np.zeros(np.shape(percentiles))
        shifts, weights = field.on(self.axes), weights[used]
        squares = np.einsum("i...,ij...,j...->...", shifts, self.curvature, shifts)[used] / weights
        found = np.percentile(
            squares, np.asarray(percentiles), method="inverted_cdf", weights=weights
        )
        return np.asarray(np.sqrt(np.abs(found)), np.float64)


class Pair:
    """Two images at one resolution. If they are `alike` in contrast, brightness counts as well."""

    def __init__(self, fixed: Level, moving: Level, alike: bool = False) -> None:
        self.fixed, self.moving, self.alike = fixed, moving, alike
        shape = np.array(fixed.image.shape)
        self.free = shape >= FEWEST_SLICES
        """The axes along which motion is looked for."""
        self.enhanced: Floats | float = 0.0
        """The `change` that each block of the fixed image has already undergone."""
        self._faint = FAINT * brightness(fixed.image) or 1.0
        side_mm = BLOCK_VOXELS * (1 if self.free.all() else 1.5) * fixed.spacing_mm[1:].max()
        sides = np.clip(np.rint(side_mm / fixed.spacing_mm), 1, shape)
        counts = np.rint(shape / sides).astype(int)
        self._edges = [np.arange(n + 1) * size // n for n, size in zip(counts, shape, strict=True)]
        parts = zip(self._edges, fixed.spacing_mm, fixed.origin_mm, strict=True)
        self._centres = [first + mm * (edge[:-1] + edge[1:] - 1) / 2 for edge, mm, first in parts]

    def match(self, field: Displacement) -> Match:
        """Compare the fixed image with the moving one, read through `field`."""
        moments = self._moments(warped(self.moving, field, self.fixed))
        share, mean_fixed, mean_moved, var_fixed, var_moved, covariance = moments[:6]
        faint = self._faint
        spread_fixed, spread_moved = np.sqrt(var_fixed + faint**2), np.sqrt(var_moved + faint**2)
        explained = np.clip(covariance / (spread_fixed * spread_moved), 0, 1) ** 2
        mismatch = 1 + MISMATCH_FLOOR - explained

        gain = np.log((np.abs(mean_moved) + 10 * faint) / (np.abs(mean_fixed) + 10 * faint))
        telling = gain[explained > 0.5]
        usual = np.median(telling) if len(telling) else 0
        sharpening = np.log(spread_moved / spread_fixed) - usual
        steady = 1 / (1 + ((gain - usual) / BRIGHTENING) ** 2 + (sharpening / SHARPENING) ** 2)
        steady = np.minimum(steady, 1 - self.enhanced)

        weight = share * steady * explained / mismatch
        slope = moments[6:9] * (weight / (spread_fixed * spread_moved))
        curvature = (moments[9:15] * (weight / spread_fixed**2))[_SYMMETRIC]
        if self.alike:
            brighter, ramp = mean_moved - mean_fixed, moments[15:]
            misfit = np.maximum(var_fixed + var_moved - 2 * covariance, 0) + brighter**2
            weight = BRIGHTNESS_WEIGHT * share * steady / (misfit + faint**2)
            slope += weight * brighter * ramp
            curvature += weight * ramp * ramp[:, None]
        agreement = np.where(share > 0.5, -np.log(mismatch / (1 + MISMATCH_FLOOR)), np.nan)
        return Match(self._centres, slope, curvature, agreement, 1 - steady)

    def _moments(self, moved: Floats) -> Floats:
        z, y, x = self._edges
        per_mm = (self.free / self.fixed.spacing_mm).astype(np.float32)
        out = np.empty((18, *map(len, self._centres)), np.float32)
        work = partial(block_moments, self.fixed.image, moved, z, y, x, per_mm, out)
        in_parallel(work, len(z) - 1, max(1, 50_000 * len(z) // moved.size))
        return out


def brightness(image: Floats) -> float:
    """The typical value of tissue: the mean size of a voxel, weighted by that size."""
    sizes = np.abs(image[:, ::2, ::2], dtype=np.float64)
    return float(np.square(sizes).sum() / (sizes.sum() or 1))
