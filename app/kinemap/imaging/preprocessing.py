"""What is learned about an exam once, before any map: its noise, its tissue and its breasts."""

from dataclasses import dataclass, field

import numpy as np

from kinemap.arrays import Array, Bytes, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.anatomy.breast import find_breasts
from kinemap.imaging.anatomy.labels import Anatomy, TissueLabel
from kinemap.imaging.anatomy.landmarks import Landmarks, locate_landmarks
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.connected_components import find_components
from kinemap.imaging.filters.denoising import denoise
from kinemap.imaging.filters.morphology import dilate, erode
from kinemap.imaging.filters.noise import air_limit, estimate_noise
from kinemap.imaging.geometry.coarse_grid import CoarseGrid
from kinemap.imaging.kinetics.curves import to_curves
from kinemap.imaging.kinetics.early_enhancement import EarlyEnhancement, measure_early_enhancement
from kinemap.jit import kernel
from kinemap.parallel import in_steps
from kinemap.progress import Progress, Steps, span

FLOOR_NOISES = 3.0
_ORGAN_ENHANCEMENT = 0.4
_LEAST_NOISE = 1e-3
"""As a share of the bright signal. Simulated exams have no noise, yet a divisor must not be 0."""


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """`noise` is one frame's standard deviation, and `floor` the least divisor of a curve.

    `breast` is a part of `tissue`, or None when the exam is not seen to be of a breast.
    `denoised` is the signal from which the map, the labels and the colours are made.
    `enhancement` is for the default early frames; the gate keeps the latest other one in
    `moved_enhancement`.
    """

    noise: float
    floor: float
    tissue: Mask
    breast: Mask | None
    denoised: Array
    enhancement: EarlyEnhancement
    anatomy: Anatomy | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)
    moved_enhancement: list[EarlyEnhancement] = field(default_factory=list, init=False)

    def curves(self, exam: Exam, voxels: Array) -> Floats:
        """The denoised curves (n, t) of the voxels with these flat indices."""
        signal = self.denoised.reshape(len(self.denoised), -1).take(voxels, axis=1)
        return to_curves(signal, exam.timing.baseline_frames, self.floor)


def preprocess_exam(exam: Exam) -> Steps[Preprocessing]:
    yield Progress("Finding the tissue", 0.0)
    early = exam.timing.early()
    frames = exam.signal[0], exam.signal[early.stop - 1], exam.signal[-1]
    blocks = CoarseGrid(exam.grid)
    before, after, last = (blocks.means(frame) for frame in frames)
    levels = np.divide(before + after + last, 3, dtype=np.float32)
    noise = estimate_noise(exam.signal)
    limit = air_limit(levels, noise)
    solid = levels > limit
    if not solid.any():
        raise InputError("The images are blank. Check that this is the dynamic series.")
    noise = max(noise, _LEAST_NOISE * float(np.abs(levels[solid]).mean()))
    floor = FLOOR_NOISES * noise

    yield Progress("Finding the breast", 0.2)
    enhanced = np.maximum(after, last) - before > _ORGAN_ENHANCEMENT * np.maximum(before, floor)
    breasts = find_breasts(levels, solid, enhanced, blocks.grid)
    body = _without_holes(solid) if breasts is None else solid | breasts.filling
    certainty = dilate(body).view(np.uint8) + erode(body)

    tissue = np.empty(exam.grid.shape, np.bool_)
    breast = None if breasts is None else np.empty_like(tissue)

    def outline(layer: int, _: int) -> None:
        slices, certain = blocks.slices(layer), blocks.spread(certainty[layer])
        for z in slices:
            _outline(frames[0][z], frames[1][z], frames[2][z], certain, limit, tissue[z])
        if breasts is not None and breast is not None:
            slab = slice(slices.start, slices.stop)
            np.logical_and(tissue[slab], blocks.spread(breasts.zone[layer]), out=breast[slab])

    yield from span(in_steps("Finding the tissue", outline, len(levels), 1), 0.35, 0.5)
    denoised = yield from span(denoise(exam.signal, exam.grid.spacing_mm, noise, tissue), 0.5, 0.9)
    enhancement = yield from span(
        measure_early_enhancement(exam, tissue, noise, floor, early), 0.9, 1
    )
    landmarks = locate_landmarks(exam.grid, tissue, breast is not None)
    anatomy = None
    if breast is not None:
        labels = tissue.view(np.uint8) * np.uint8(TissueLabel.CHEST)
        labels[breast] = TissueLabel.FAT
        labels[breast & ~erode(tissue, 2)] = TissueLabel.SKIN
        anatomy = Anatomy(exam.grid, labels, breast, np.zeros_like(breast), landmarks)
    return Preprocessing(noise, floor, tissue, breast, denoised, enhancement, anatomy, landmarks)


def _without_holes(solid: Mask) -> Mask:
    """With the dark tissue that lies inside, such as bone."""
    dark = find_components(~solid)
    frame = np.ones_like(solid)
    frame[:, 1:-1, 1:-1] = False
    return ~dark.mask(dark.touching(frame))


@kernel()
def _outline(
    before: Array, after: Array, last: Array, certainty: Bytes, limit: float, tissue: Mask
) -> None:
    """`certainty` is 0 in air and 2 in the body. At 1, its edge, a voxel's own signal decides."""
    least = np.float32(3 * limit)
    for y in range(tissue.shape[0]):
        for x in range(tissue.shape[1]):
            total = np.float32(before[y, x]) + np.float32(after[y, x]) + np.float32(last[y, x])
            tissue[y, x] = (certainty[y, x] > 1) | ((certainty[y, x] > 0) & (total > least))
