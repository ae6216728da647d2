"""A lesion cut out of its exam, which is all that a study needs once the exam has been read."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from kinemap.arrays import Array, Floats
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.denoising import DenoisingRule, denoise
from kinemap.imaging.follow_up.common_times import Times, block_at_times
from kinemap.imaging.lesions.crops import crop_of, shape_of, union, widened
from kinemap.imaging.lesions.lesion import Lesion, corner_of, crop_at, relative
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.progress import finish

_LOBES = 3
_MARGIN = sum(stride for stride, _ in DenoisingRule().passes)
"""In voxels. The denoiser looks no farther, so it gives the lesion what the whole exam would."""


@dataclass(frozen=True)
class RetestRule:
    """How a second scan of a lesion is imitated.

    noise: the added Gaussian noise, as a multiple of the exam's own.
    shift_mm: how far each phase after the first is moved, in a direction of its own.
    """

    noise: float = 1.0
    shift_mm: float = 0.5


RULE = RetestRule()


@dataclass(frozen=True, eq=False)
class LesionBlock:
    """A small exam with no identity, and the lesion on its grid. All of it counts as tissue."""

    exam: Exam
    preprocessing: Preprocessing
    lesion: Lesion

    @classmethod
    def cut(cls, exam: Exam, noise: float, floor: float, lesion: Lesion) -> "LesionBlock":
        box = lesion.ftv.box
        held = union(lesion.crop, crop_of(box, exam.grid)) if box else lesion.crop
        crop = widened(held, _MARGIN, exam.grid.shape)
        grid = exam.grid.block(corner_of(crop), shape_of(crop))
        small = Exam(np.ascontiguousarray(exam.signal[:, *crop]), grid, exam.timing)
        own = Lesion("", corner_of(relative(lesion.crop, crop)), lesion.mask, ftv=lesion.ftv)
        return cls.of(small, noise, floor, own)

    @classmethod
    def of(
        cls, exam: Exam, noise: float, floor: float, lesion: Lesion, denoised: Array | None = None
    ) -> "LesionBlock":
        """From an exam that is a block already."""
        tissue = np.ones(exam.grid.shape, bool)
        if denoised is None:
            denoised = finish(denoise(exam.signal, exam.grid.spacing_mm, noise, tissue))
        return cls(exam, Preprocessing(noise, floor, tissue, None, denoised), lesion)

    @property
    def voxels(self) -> Array:
        """The lesion's flat indices in the block."""
        return np.flatnonzero(self.lesion.full_mask(self.exam.grid.shape))

    @property
    def curves(self) -> Floats:
        """The lesion's denoised curves (n, t), in % enhancement."""
        return self.preprocessing.curves(self.exam, self.voxels)

    def at_times(self, times_s: Times) -> "LesionBlock":
        """With one baseline, and a phase at each of some times after the injection."""
        whole = crop_at((0, 0, 0), self.exam.grid.shape)
        exam, preprocessing = block_at_times(self.exam, self.preprocessing, whole, times_s)
        return LesionBlock(exam, preprocessing, self.lesion)

    def retest(self, random: np.random.Generator, rule: RetestRule = RULE) -> "LesionBlock":
        """The same lesion and outline, with more noise and a little motion."""
        signal, noise = self.exam.signal.astype(np.float32), self.preprocessing.noise
        movable = np.array(self.exam.grid.shape) > 1
        for phase in signal[1:]:
            way = random.standard_normal(3) * movable
            shift_mm = rule.shift_mm * way / (np.linalg.norm(way) or 1)
            phase[:] = _shifted(phase, shift_mm / self.exam.grid.spacing_mm)
        signal += rule.noise * noise * random.standard_normal(signal.shape, np.float32)
        louder, floor = noise * float(np.hypot(1, rule.noise)), self.preprocessing.floor
        return self.of(replace(self.exam, signal=signal), louder, floor, self.lesion)


def _shifted(volume: Floats, voxels: Array) -> Floats:
    """By Lanczos interpolation along each axis. A linear one would smooth the noise away."""
    for axis, shift in enumerate(voxels.tolist()):
        reach = _LOBES + int(abs(shift))
        apart = np.arange(-reach, reach + 1) + shift
        weights = np.sinc(apart) * np.sinc(apart / _LOBES) * (np.abs(apart) < _LOBES)
        volume = ndimage.correlate1d(volume, weights / weights.sum(), axis, mode="nearest")
    return volume
