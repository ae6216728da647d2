"""Motion correction of a whole exam."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from kinemap.arrays import Array
from kinemap.imaging.exam import Corrections, Exam
from kinemap.imaging.registration.displacement import Displacement
from kinemap.imaging.registration.multiresolution import SCALES
from kinemap.imaging.registration.resampling import resample
from kinemap.imaging.registration.tracking import runs_of, track
from kinemap.progress import Progress, Steps, span

STAGE = "Correcting motion"


@dataclass(frozen=True, eq=False, kw_only=True)
class _CorrectedExam(Exam):
    """Carries what was done, so that it goes wherever the exam does, such as into undo."""

    original_signal: Array
    fields: dict[int, Displacement]
    made_under: Corrections


@dataclass(frozen=True, eq=False)
class Correction:
    """`fields` has the displacement of each phase that was moved. The rest are as they were."""

    exam: Exam
    original: Exam
    fields: dict[int, Displacement]


def correct_motion(exam: Exam) -> Steps[Correction]:
    """Move every phase to where the patient lay before contrast. The same exam gives the same."""
    if exam.motion_corrected:
        return correction_of(exam) or Correction(exam, exam, {})
    found = yield from span(track(exam, SCALES, runs_of(exam.timing)), 0, 0.75)
    signal = (yield from span(_resampled(exam, found), 0.75, 1)) if found else exam.signal
    notes = (*exam.notes, _note(len(found), len(signal)))
    changes: dict[str, Any] = {"signal": signal, "notes": notes, "motion_corrected": True}
    changes["made_under"] = exam.source.corrections
    corrected = _CorrectedExam(**_parts(exam) | changes, original_signal=exam.signal, fields=found)
    return Correction(corrected, exam, found)


def correction_of(exam: Exam) -> Correction | None:
    """What `correct_motion` did to an exam, unless it was read so or has lost phases since."""
    if not isinstance(exam, _CorrectedExam) or exam.signal.shape != exam.original_signal.shape:
        return None
    own_note = _note(len(exam.fields), len(exam.signal))
    notes = tuple(note for note in exam.notes if note != own_note)
    original = replace(
        Exam(**_parts(exam)), signal=exam.original_signal, notes=notes, motion_corrected=False
    )
    return Correction(exam, original, exam.fields)


def made_under(exam: Exam) -> Corrections | None:
    """The times and phases that an exam had when `correct_motion` ran, which shaped its result."""
    return exam.made_under if isinstance(exam, _CorrectedExam) else None


def _parts(exam: Exam) -> dict[str, Any]:
    return {part.name: getattr(exam, part.name) for part in fields(Exam)}


def _resampled(exam: Exam, found: dict[int, Displacement]) -> Steps[Array]:
    signal = np.empty_like(exam.signal)
    for phase, (volume, out) in enumerate(zip(exam.signal, signal, strict=True)):
        if phase in found:
            for share in resample(volume, exam.grid, found[phase], out):
                yield Progress(STAGE, (phase + share) / len(signal))
        else:
            out[:] = volume
    return signal


def _note(moved: int, phases: int) -> str:
    if not moved:
        return "Motion correction found no phase that it could improve, and changed nothing."
    if moved >= phases - 1:
        return "Motion was corrected in every phase."
    return f"Motion was corrected in {moved} of {phases} phases; the rest were best left alone."
