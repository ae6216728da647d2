"""The three-way merge of two workspaces of one exam, which were both made from a common `base`.

Whatever either side drew is in the result. Of a choice that both changed, such as the map or the
colours, `mine` stands.
"""

import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from kinemap.workflow.saving.saved_case import SavedCase
from kinemap.workflow.saving.saved_exam import SavedAnswers, SavedCorrections, SavedExam
from kinemap.workflow.saving.saved_lesions import SavedFindings, SavedLesion
from kinemap.workflow.saving.workspace import SavedPrior, Workspace

K = TypeVar("K")
T = TypeVar("T")
_PLACE = ("paths", "relative", "series", "choice")
"""The fields of a saved exam that say where it is, and not how it is read."""


class Merged(NamedTuple):
    """`displaced` says that something which the other side made by hand found no place in it."""

    workspace: Workspace
    displaced: bool


def merge(base: Workspace | None, mine: Workspace, theirs: Workspace) -> Merged:
    """With no `base`, both sides began with nothing."""
    if not on_same_images(mine.case, theirs.case):
        return Merged(mine, True)
    sides = _entered(base.case if base else None), _entered(mine.case), _entered(theirs.case)
    entered = {name: _joined(*(side[name] for side in sides)) for name in sides[1]}
    case = replace(_settings(base.case if base else None, mine.case, theirs.case), **entered)
    merged = replace(mine, case=case).with_priors(*_priors(base, mine, theirs))
    untouched = _by_hand(base) if base else _by_hand(theirs, blank=True)
    versions = zip(untouched, _by_hand(theirs), _by_hand(merged), strict=True)
    return Merged(merged, any(not same(a, b) and not same(b, c) for a, b, c in versions))


def same(first: object, second: object) -> bool:
    """Whether two parts of a workspace hold the same values."""
    if first is second:
        return True
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(np.asarray(first), np.asarray(second))
    if isinstance(first, msgspec.Struct) and type(second) is type(first):
        return all(same(getattr(first, name), getattr(second, name)) for name in _fields(first))
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    return first == second


def same_reading(first: SavedExam, second: SavedExam) -> bool:
    """Whether both are one exam with the same corrections, wherever its files are."""
    return same(_reading(first), _reading(second))


def on_same_images(first: SavedCase, second: SavedCase) -> bool:
    """Whether an outline of one fits the other."""
    if (first.exam.digest, first.exam.shape) != (second.exam.digest, second.exam.shape):
        return False
    known = first.affine is not None and second.affine is not None
    return not known or np.allclose(np.asarray(first.affine), np.asarray(second.affine), atol=0.01)


def same_work(first: Workspace, second: Workspace) -> bool:
    """Whether both hold the same of all that was made by hand."""
    drawn = same(_entered(first.case), _entered(second.case))
    return drawn and same(_by_hand(first), _by_hand(second))


def has_work(workspace: Workspace) -> bool:
    """Whether anything in it was made by hand."""
    drawn = not same(_entered(workspace.case), _entered(None))
    return drawn or not same(_by_hand(workspace), _by_hand(workspace, blank=True))


def _fields(part: msgspec.Struct) -> tuple[str, ...]:
    return part.__struct_fields__


def _reading(exam: SavedExam) -> tuple[object, ...]:
    return tuple(getattr(exam, name) for name in _fields(exam) if name not in _PLACE)


def _entered(case: SavedCase | None) -> dict[str, Any]:
    """The reader's entries by their fields. With no case, they are blank."""
    blank: dict[str, Any] = {"findings": SavedFindings()}
    for each in msgspec.structs.fields(SavedCase):
        if not each.required and each.name != "affine":
            made = each.default_factory
            blank[each.name] = each.default if made is msgspec.NODEFAULT else made()
    return blank if case is None else {name: getattr(case, name) for name in blank}


def _by_hand(workspace: Workspace, blank: bool = False) -> tuple[object, ...]:
    """What was made by hand, and may not find room in a merge; or, if `blank`, its absence."""
    case, exam = workspace.case, workspace.case.exam
    if blank:
        return SavedCorrections(), SavedAnswers(), (), None, None, None, {}
    picked = {each.exam.digest: each.picks_mm for each in workspace.priors if each.picks_mm} or None
    colours = case.colours
    taught = colours.lessons, colours.input_function
    return exam.corrections, exam.answers, *taught, case.region_mask, picked, case.report.wordings


def _chosen(base: T, mine: T, theirs: T) -> T:
    return theirs if same(mine, base) else mine


def _settings(base: SavedCase | None, mine: SavedCase, theirs: SavedCase) -> SavedCase:
    """Maps and colours are made for certain phases, so they go with the exam's corrections."""
    if base is None:
        return mine
    if not same_reading(mine.exam, theirs.exam):
        return theirs if same_reading(base.exam, mine.exam) else mine
    if not same_reading(base.exam, mine.exam):
        return mine
    parts: dict[str, Any] = {
        name: _chosen(*(getattr(each, name) for each in (base, mine, theirs)))
        for name in _fields(mine)
        if name != "exam"
    }
    return replace(mine, **parts)


def _joined(base: Any, mine: Any, theirs: Any) -> Any:
    """Join entries of any shape: a schema by fields, a dict by keys, a list by items."""
    if same(theirs, base) or same(theirs, mine):
        return mine
    if isinstance(mine, msgspec.Struct) and type(base) is type(mine) is type(theirs):
        sides = base, mine, theirs
        parts = {name: _joined(*(getattr(each, name) for each in sides)) for name in _fields(mine)}
        return replace(mine, **parts)
    if isinstance(mine, dict):
        return _entries(base, mine, theirs)
    if not isinstance(mine, tuple):
        return _chosen(base, mine, theirs)
    if any(isinstance(each, SavedLesion) for each in (*mine, *theirs)):
        return _lesions(*({each.id: each for each in side} for side in (base, mine, theirs)))
    known = (*base, *mine)
    return (*mine, *(item for item in theirs if not any(same(item, each) for each in known)))


def _lesions(
    base: Mapping[str, SavedLesion],
    mine: Mapping[str, SavedLesion],
    theirs: Mapping[str, SavedLesion],
) -> tuple[SavedLesion, ...]:
    lesions = _entries(base, mine, theirs)
    twins = [
        _as_twin(lesion)
        for key, lesion in theirs.items()
        if not same(lesion, base.get(key)) and not same(lesion, lesions[key])
    ]
    return (*_named_apart(lesions, mine), *twins)


def _entries(base: Mapping[K, T], mine: Mapping[K, T], theirs: Mapping[K, T]) -> dict[K, T]:
    """An entry goes only if I deleted it, and they left it as it was."""
    merged = {
        key: _chosen(base[key], value, theirs[key]) if key in base and key in theirs else value
        for key, value in mine.items()
    }
    added = {key: value for key, value in theirs.items() if key not in mine}
    return merged | {key: value for key, value in added.items() if not same(value, base.get(key))}


def _named_apart(
    lesions: Mapping[str, SavedLesion], own: Mapping[str, SavedLesion]
) -> list[SavedLesion]:
    """Each side calls its first lesion "Lesion 1"."""
    taken = {lesion.name for lesion in own.values()}
    return [
        replace(each, name=f"{each.name} (other)")
        if key not in own and each.name in taken
        else each
        for key, each in lesions.items()
    ]


def _as_twin(lesion: SavedLesion) -> SavedLesion:
    """Their version of a lesion that both sides changed."""
    return replace(lesion, id=uuid.uuid4().hex, name=f"{lesion.name} (other version)")


def _priors(
    base: Workspace | None, mine: Workspace, theirs: Workspace
) -> tuple[list[SavedPrior], int]:
    """The visits of the side that changed them, with both sides' picks, and the one on screen."""
    before, own, other = (
        {prior.exam.digest: prior for prior in (side.priors if side else ())}
        for side in (base, mine, theirs)
    )
    leading = theirs if own.keys() != other.keys() and same(own, before) else mine
    priors = []
    for prior in leading.priors:
        if (digest := prior.exam.digest) in own and digest in other:
            earlier = before[digest].picks_mm if digest in before else {}
            prior = replace(
                prior, picks_mm=_entries(earlier, prior.picks_mm, other[digest].picks_mm)
            )
        priors.append(prior)
    return priors, leading.priors_before
