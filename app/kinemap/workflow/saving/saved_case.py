"""A case without its exam's pixels, and the way back.

These dataclasses, and those in their fields, are the workspace format. A new field needs a default;
renaming or removing one needs a new format version and a migration.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from kinemap.arrays import Mask
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case, Magnification, MapSettings, Training
from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.case.scale import Scale
from kinemap.imaging.exam import Corrections, Exam, Source
from kinemap.imaging.geometry.grid import Point, Voxel
from kinemap.imaging.geometry.shapes import Mark
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.timing.corrections import apply_corrections
from kinemap.learning.prototype_map import PrototypeMap
from kinemap.progress import Progress, Steps, single_step, span
from kinemap.workflow.analysis import RegionChoice, counted, prepare_case
from kinemap.workflow.api import demo_exam


class ExamNotFound(InputError):
    """The files of a saved exam are gone, or hold another exam."""

    def __init__(self, message: str, saved: "SavedExam") -> None:
        super().__init__(message)
        self.saved = saved


@dataclass(frozen=True)
class SavedExam:
    """`relative` is `paths` as seen from the workspace. An exam with neither is the demo."""

    paths: tuple[Path, ...]
    relative: tuple[Path, ...]
    digest: str
    shape: Voxel
    series: tuple[int, ...] = ()
    choice: str = ""
    skipped: tuple[int, ...] = ()
    corrections: Corrections = field(default_factory=Corrections)
    motion_corrected: bool = False
    motion_under: Corrections | None = None
    """The corrections at the time of the motion correction, which later ones do not redo."""


@dataclass(frozen=True, eq=False)
class SavedMap:
    map: PrototypeMap
    settings: MapSettings
    scale: Scale | None = None
    magnified: Mask | None = None
    strength: float = 0.0


@dataclass(frozen=True, eq=False)
class SavedCase:
    """`maps` ends with the one shown; those before it are what Back returns to."""

    exam: SavedExam
    region: str
    region_mask: Mask | None
    colours: ColourSettings
    maps: tuple[SavedMap, ...]
    lesions: tuple[Lesion, ...] = ()
    nipples_mm: dict[str, Point] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()


def saved_exam(exam: Exam, folder: Path) -> SavedExam:
    """For a workspace in `folder`."""
    source = exam.source
    relative: tuple[Path, ...] = ()
    with suppress(ValueError):  # Another drive.
        relative = tuple(Path(os.path.relpath(path, folder)) for path in source.paths)
    motion_under = None
    if exam.motion_corrected:
        from kinemap.imaging.registration.motion_correction import made_under

        motion_under = made_under(exam)
    return SavedExam(
        source.paths,
        relative,
        source.digest,
        exam.grid.shape,
        source.series,
        source.choice,
        source.skipped,
        source.corrections,
        exam.motion_corrected,
        motion_under,
    )


def saved_case(case: Case, folder: Path) -> SavedCase:
    """For a workspace in `folder`."""
    exam, region = saved_exam(case.exam, folder), case.region
    mask = region.mask if region.kind == "file" else None
    maps = _saved_maps(case.training)
    work = case.lesions, case.nipples_mm, case.marks
    return SavedCase(exam, region.kind, mask, case.colour_settings, maps, *work)


def restore_case(saved: SavedCase, folder: Path, paths: Sequence[Path] = ()) -> Steps[Case]:
    """Read the exam, from `paths` if they are given, and lay the work on it."""
    first = replace(saved.exam, corrections=saved.exam.motion_under or saved.exam.corrections)
    exam = yield from span(find_exam(first, folder, paths), 0, 0.4)
    yield Progress("Finding the tissue", 0.4, exam)
    if saved.exam.motion_corrected:
        from kinemap.imaging.registration import correct_motion

        exam = (yield from span(correct_motion(exam), 0.4, 0.7)).exam
        exam = apply_corrections(exam, saved.exam.corrections)
    region: RegionChoice = "tissue" if saved.region == "tissue" else "auto"
    region = region if saved.region_mask is None else saved.region_mask
    case = yield from span(prepare_case(exam, saved.colours, region), 0.7, 0.9)
    training = None
    for each in saved.maps:
        labels = yield from span(label_voxels(exam, case.preprocessing, each.map.weights), 0.9, 1)
        zoom = (
            None
            if each.magnified is None
            else Magnification(each.magnified, each.strength, training)
        )
        training = Training(each.map, labels, each.settings, zoom, each.scale)
    case = replace(case, lesions=saved.lesions, nipples_mm=saved.nipples_mm, marks=saved.marks)
    return counted(replace(case, training=training))


def _saved_maps(training: Training | None) -> tuple[SavedMap, ...]:
    if training is None:
        return ()
    saved = SavedMap(training.map, training.settings, training.scale)
    if (zoom := training.magnification) is None:
        return (saved,)
    return (*_saved_maps(zoom.earlier), replace(saved, magnified=zoom.mask, strength=zoom.strength))


def find_exam(saved: SavedExam, folder: Path, given: Sequence[Path] = ()) -> Steps[Exam]:
    """Look where the exam was, where it was from the workspace, and beside the workspace."""
    from kinemap.io.exams.opening import read_source

    if not saved.paths and not given:
        exam = yield from single_step("Making the demo", demo_exam)
        if exam.grid.shape == saved.shape:
            return apply_corrections(exam, saved.corrections)
    places = [
        saved.paths,
        tuple(Path(os.path.normpath(folder / path)) for path in saved.relative),
        tuple(folder / path.name for path in saved.paths),
    ]
    problem = "The exam of this workspace is no longer where it was."
    # Renaming NIfTI files changes their key, so try without it too: the digest decides.
    tries = product([tuple(given)] if given else places, (saved.choice, ""))
    for paths, choice in dict.fromkeys(tries):
        if not given and not (paths and all(path.exists() for path in paths)):
            continue
        try:
            exam = yield from read_source(Source(paths, saved.series, choice, saved.skipped))
        except InputError as error:
            problem = f"The exam of this workspace could not be read. {error}"
        else:
            if exam.source.digest == saved.digest:
                return apply_corrections(exam, saved.corrections)
            problem = "These files hold a different exam from the one that the workspace is of."
    raise ExamNotFound(problem, saved)
