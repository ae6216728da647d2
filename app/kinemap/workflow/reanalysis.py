"""The same work again, on an exam whose times, phases or motion were corrected."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.case.case import Case, MapSettings, blank_entries
from kinemap.imaging.case.selection import Selection
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import for_another_exam
from kinemap.learning.nearest.search import nearest
from kinemap.progress import Steps, span
from kinemap.workflow.analysis import RegionChoice, prepare_case, recolour, train
from kinemap.workflow.colour_inputs import teach_and_recolour
from kinemap.workflow.scales import apply_scale


def region_choice(case: Case) -> RegionChoice:
    if case.region.kind == "file":
        return case.region.mask
    return (
        "tissue"
        if case.region.kind == "tissue" and case.preprocessing.breast is not None
        else "auto"
    )


def reanalyse(before: Case, exam: Exam) -> Steps[Case]:
    """`exam` has the same grid. Colours or a scale that it cannot carry give way to the default."""
    colours = before.colour_settings
    plain = replace(for_another_exam(colours), lessons=colours.lessons)
    case = yield from span(prepare_case(exam, plain, region_choice(before)), 0, 0.5)
    with suppress(InputError):
        if len(colours.lessons) >= 2:  # The taught voxels now have other curves.
            steps = teach_and_recolour(case, replace(colours, classifier=None))
        else:
            steps = recolour(case, colours)
        case = yield from span(steps, 0.5, 0.55)
    case = replace(case, **{name: getattr(before, name) for name in blank_entries()})
    if before.training is None:
        return (yield from span(train(case, MapSettings()), 0.55, 1))
    if before.training.scale is not None:
        with suppress(InputError):
            return (yield from span(apply_scale(case, before.training.scale), 0.55, 1))
    magnification = before.training.magnification
    magnification = magnification and replace(magnification, earlier=None)
    return (yield from span(train(case, before.training.settings, magnification), 0.55, 1))


def carried_selection(selection: Selection, before: Case, after: Case) -> Selection:
    """The tiles of the new map that stand for the same curves as the selected ones of the old."""
    if not selection.prototypes:
        return selection
    if before.training is None or before.map.weights.shape[1] != after.map.weights.shape[1]:
        return Selection()
    old, new, chosen = before.map.weights, after.map.weights, sorted(selection.prototypes)
    inherited = np.flatnonzero(np.isin(nearest(new, old), chosen))
    return Selection(frozenset(np.union1d(inherited, nearest(old[chosen], new)).tolist()))
