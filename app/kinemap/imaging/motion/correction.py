"""Motion correction of a whole exam."""

from dataclasses import dataclass, replace

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.motion.field import Displacement
from kinemap.imaging.motion.registration import SCALES
from kinemap.imaging.motion.resampling import resample
from kinemap.imaging.motion.tracking import runs_of, track
from kinemap.progress import Progress, Steps, span

STAGE = "Correcting motion"


@dataclass(frozen=True, eq=False)
class Correction:
    """`fields` has the displacement of each phase that was moved. The rest are as they were."""

    exam: Exam
    original: Exam
    fields: dict[int, Displacement]


def correct_motion(exam: Exam) -> Steps[Correction]:
    """Move every phase to where the patient lay before contrast. The same exam gives the same."""
    fields = yield from span(track(exam, SCALES, runs_of(exam.timing)), 0, 0.75)
    signal = np.empty_like(exam.signal) if fields else exam.signal
    for phase in range(len(signal)) if fields else ():
        done = 0.75 + 0.25 * phase / len(signal)
        yield Progress(STAGE, done)
        if phase in fields:
            for share in resample(exam.signal[phase], exam.grid, fields[phase], signal[phase]):
                yield Progress(STAGE, done + 0.25 * share / len(signal))
        else:
            signal[phase] = exam.signal[phase]
    notes = (*exam.notes, _note(len(fields), len(signal)))
    corrected = replace(exam, signal=signal, notes=notes, motion_corrected=True)
    return Correction(corrected, exam, fields)


def _note(moved: int, phases: int) -> str:
    if not moved:
        return "Motion correction found no phase that it could improve, and changed nothing."
    return f"Motion was corrected in {moved} of {phases} phases."
