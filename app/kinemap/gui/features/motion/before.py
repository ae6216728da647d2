"""The uncorrected exam, made ready to be shown in place of the corrected one."""

from dataclasses import replace

from kinemap.imaging.case.case import Case, Training
from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.exam import Exam
from kinemap.progress import Steps, span
from kinemap.workflow.analysis import counted, prepare_case
from kinemap.workflow.reanalysis import region_choice


def uncorrected_case(case: Case, original: Exam, earlier: Case | None) -> Steps[Case]:
    """The phases as scanned, with the colours and tiles of the corrected case.

    An `earlier` case of them, which undo keeps anyway, saves time and a third of the memory.
    """
    if earlier is not None and _basis(earlier, earlier.exam) == _basis(case, original):
        before = earlier
    else:
        steps = prepare_case(original, case.colour_settings, region_choice(case))
        before = yield from span(steps, 0, 0.7)
    before = replace(before, colouring=case.colouring)
    if case.training is None:
        return before
    labels = yield from span(label_voxels(original, before.preprocessing, case.map.weights), 0.7, 1)
    return counted(replace(before, training=Training(case.map, labels, case.training.settings)))


def _basis(case: Case, exam: Exam) -> tuple[object, ...]:
    """What the survey, the gate and the region depend on."""
    choice = region_choice(case)
    region = choice if isinstance(choice, str) else id(choice)
    return id(exam.signal), exam.timing, id(case.colour_settings), region
