"""Motion correction in a workspace. It is repeated on opening, with the same result."""

from kinemap.imaging.exam import Exam
from kinemap.imaging.timing.corrections import apply_corrections
from kinemap.io.formats.schema import Schema
from kinemap.progress import Steps
from kinemap.workflow.saving.saved_exam import (
    SavedCorrections,
    corrections_from_version_1,
    restore_corrections,
    save_corrections,
)
from kinemap.workflow.saving.version_1 import ExamV1


class SavedMotion(Schema, frozen=True):
    """`under` is the corrections that motion was corrected under; later ones do not redo it."""

    corrected: bool = False
    under: SavedCorrections | None = None


def save_motion(exam: Exam) -> SavedMotion:
    if not exam.motion_corrected:
        return SavedMotion()
    from kinemap.imaging.registration.motion_correction import made_under

    under = made_under(exam)
    return SavedMotion(True, None if under is None else save_corrections(under))


def restore_motion(saved: SavedMotion, exam: Exam) -> Steps[Exam]:
    """`exam` is as scanned, with the user's latest corrections."""
    if not saved.corrected:
        return exam
    from kinemap.imaging.registration import correct_motion

    latest = exam.source.corrections
    if saved.under is not None:
        exam = apply_corrections(exam, restore_corrections(saved.under))
    return apply_corrections((yield from correct_motion(exam)).exam, latest)


def motion_from_version_1(old: ExamV1) -> SavedMotion:
    under = None if old.motion_under is None else corrections_from_version_1(old.motion_under)
    return SavedMotion(old.motion_corrected, under)
