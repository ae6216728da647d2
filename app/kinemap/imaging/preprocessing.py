"""What is learned about an exam once, before any map: its noise, its tissue and its breasts."""

from dataclasses import dataclass, field
from functools import cached_property

from kinemap.arrays import Array, Floats, Mask
from kinemap.imaging.anatomy.labels import Anatomy
from kinemap.imaging.anatomy.landmarks import Landmarks
from kinemap.imaging.anatomy.overview import Overview
from kinemap.imaging.anatomy.presentation import Presentation, present
from kinemap.imaging.anatomy.segmentation import segment_body
from kinemap.imaging.consistency.questions import require_answers
from kinemap.imaging.exam import Exam
from kinemap.imaging.filters.denoising import denoise
from kinemap.imaging.filters.noise import estimate_noise
from kinemap.imaging.kinetics.curves import to_curves
from kinemap.progress import Progress, Steps, span

FLOOR_NOISES = 3.0


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """`noise` is one frame's standard deviation, and `floor` the least divisor of a curve.

    `anatomy` is None unless the exam is seen to be of a breast. `breast` is its region, which is a
    part of `tissue`.
    `denoised` is the signal from which the map, the labels and the colours are made.
    """

    noise: float
    floor: float
    tissue: Mask
    breast: Mask | None
    denoised: Array
    anatomy: Anatomy | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)

    @cached_property
    def presentation(self) -> Presentation | None:
        """None unless the exam is of a breast."""
        return present(self.denoised, self.anatomy) if self.anatomy else None

    def curves(self, exam: Exam, voxels: Array) -> Floats:
        """The denoised curves (n, t) of the voxels with these flat indices."""
        signal = self.denoised.reshape(len(self.denoised), -1).take(voxels, axis=1)
        return to_curves(signal, exam.timing.baseline_frames, self.floor)


def preprocess_exam(exam: Exam, denoised: bool = True) -> Steps[Preprocessing]:
    """If it is not to be `denoised`, the signal itself stands in. Measuring needs no more."""
    require_answers(exam)
    yield Progress("Finding the tissue", 0.0)
    overview = Overview.of(exam, estimate_noise(exam.signal))
    body = yield from span(segment_body(overview), 0.1, 0.5)
    noise, floor, tissue = overview.noise, FLOOR_NOISES * overview.noise, body.tissue
    del overview
    signal = exam.signal
    if denoised:
        signal = yield from span(denoise(signal, exam.grid.spacing_mm, noise, tissue), 0.5, 1)
    breast = None if body.anatomy is None else body.anatomy.region
    return Preprocessing(noise, floor, tissue, breast, signal, body.anatomy, body.landmarks)
