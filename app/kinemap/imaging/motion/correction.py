"""Motion correction of a whole exam."""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.motion.field import Displacement
from kinemap.imaging.motion.registration import SCALES
from kinemap.imaging.motion.resampling import resample
from kinemap.imaging.motion.tracking import track
from kinemap.progress import Progress, Steps, span

_VOXELS_PER_STEP = 3_000_000


@dataclass(frozen=True, eq=False)
class Correction:
    """`fields` has each phase's displacement, or None for a phase that was left as it was."""

    exam: Exam
    original: Exam
    fields: tuple[Displacement | None, ...]


def correct_motion(exam: Exam) -> Steps[Correction]:
    """Move every phase to where the patient lay before contrast. The same exam gives the same."""
    phases, depth = exam.signal.shape[:2]
    fields = yield from span(track(exam, SCALES, range(phases)), 0, 0.6)
    signal = np.empty_like(exam.signal)
    slab = max(1, _VOXELS_PER_STEP // exam.signal[0, 0].size)
    for phase, field in enumerate(fields):
        if field is None:
            signal[phase] = exam.signal[phase]
            continue
        for start in range(0, depth, slab):
            yield Progress("Correcting motion", 0.6 + 0.4 * (phase + start / depth) / phases)
            slices = range(start, min(start + slab, depth))
            resample(exam.signal[phase], exam.grid, field, slices, signal[phase])
    notes = (*exam.notes, "Motion was corrected.")
    corrected = replace(exam, signal=signal, notes=notes, motion_corrected=True)
    return Correction(corrected, exam, tuple(fields))
