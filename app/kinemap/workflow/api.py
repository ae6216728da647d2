"""The functions of `import kinemap`. `kinemap analyse` runs the same steps."""

import operator
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack, cast

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case, Magnification, MapSettings
from kinemap.imaging.case.sampling import MAGNIFY_STRENGTH
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.registration.motion_correction import corrected_exam
from kinemap.io.exams.options import ExamOptions, source_of
from kinemap.progress import Steps, finish, span
from kinemap.workflow.analysis import RegionChoice, analyse_exam, prepare_case

FilePath = str | PathLike[str]


def open_exam(
    path: FilePath | Sequence[FilePath] | Array | Any,
    *,
    correct_motion: bool = False,
    **options: Unpack[ExamOptions],
) -> Exam:
    """Read an exam. Bad input raises `InputError`.

    `path` is a folder, an archive, or one or more files. It may also be a [t, z, y, x] array, a
    nibabel or SimpleITK image, or a list with one of those for each phase. `options` are those of
    the commands, such as `series`, `times_s`, `spacing_mm` and `baseline`. Unless it is DICOM,
    `signal` keeps the order of the input, which is that of SimpleITK's `GetArrayFromImage`.
    """
    from kinemap.io.exams.in_memory import in_stored_order, read_from_memory
    from kinemap.io.exams.opening import read_source

    several = isinstance(path, Sequence | Iterator) and not isinstance(path, str)
    paths: list[Any] = list(cast(Any, path)) if several else [path]
    if all(isinstance(each, str | PathLike) for each in paths):
        reading = read_source(source_of(paths, **options))
    else:
        reading = read_from_memory(paths, source_of((), **options))
    return finish(corrected_exam(in_stored_order(finish(reading)), correct_motion))


def demo_exam() -> Exam:
    """The synthetic breast exam of `kinemap --demo`."""
    from kinemap.imaging.phantom.synthetic_exam import make_phantom

    return make_phantom().exam


def analyse(
    exam: Exam | FilePath,
    *,
    model: Literal["som", "gcs"] = "som",
    size: tuple[int, int] = (MapSettings.rows, MapSettings.cols),
    cells: int = MapSettings.cells,
    mapping: str | ColourSettings | None = None,
    region: FilePath | Array = "auto",
    sampling: Literal["balanced", "uniform"] = "balanced",
    magnify: FilePath | Array | None = None,
    scale: FilePath | None = None,
    habitats: int = MapSettings.habitats,
    seed: int = 0,
    correct_motion: bool = True,
    out: FilePath | None = None,
) -> Case:
    """Train a map on an exam. With `out`, also write the files of `kinemap analyse` there.

    `region` is "auto", "tissue", a mask file or a (z, y, x) mask; `magnify` is one of the last two.
    """
    try:
        rows, cols, cells, habitats, seed = map(operator.index, (*size, cells, habitats, seed))
    except (TypeError, ValueError) as error:
        raise InputError("size is two whole numbers; cells, habitats and seed are one.") from error
    settings = MapSettings(
        model, rows, cols, cells, sampling=sampling, seed=seed, habitats=habitats
    )
    colours = mapping if isinstance(mapping, ColourSettings) else ColourSettings(mapping)
    exam = exam if isinstance(exam, Exam) else open_exam(exam)
    exam = finish(corrected_exam(exam, correct_motion))
    case = finish(analysis_steps(exam, settings, colours, region, magnify, scale))
    if out is not None:
        from kinemap.workflow.export.analysis_files import write_outputs

        inputs = [Path(each) for each in (region, magnify) if isinstance(each, str | PathLike)]
        finish(write_outputs(case, Path(out), inputs))
    return case


def analysis_steps(
    exam: Exam,
    settings: MapSettings,
    colours: ColourSettings,
    region: FilePath | Array,
    magnify: FilePath | Array | None,
    scale: FilePath | None,
) -> Steps[Case]:
    choice: RegionChoice
    if isinstance(region, str) and region in ("auto", "tissue"):
        choice = "auto" if region == "auto" else "tissue"
    else:
        choice = _mask(region, exam)
    if scale is None:
        magnification = (
            None if magnify is None else Magnification(_mask(magnify, exam), MAGNIFY_STRENGTH)
        )
        return (yield from analyse_exam(exam, settings, colours, choice, magnification))
    if magnify is not None:
        raise InputError("A saved scale is not retrained, so it cannot be magnified.")
    from kinemap.io.formats.scale_file import read_scale
    from kinemap.workflow.scales import apply_scale

    saved = read_scale(Path(scale))
    case = yield from span(prepare_case(exam, colours, choice), 0, 0.6)
    return (yield from span(apply_scale(case, saved), 0.6, 1))


def _mask(given: FilePath | Array, exam: Exam) -> Mask:
    if not isinstance(given, np.ndarray):
        from kinemap.io.masks.reading import read_mask

        return read_mask(Path(given), exam.grid)
    if given.shape != exam.grid.shape:
        raise InputError(f"The mask's shape is {given.shape}, but the exam's is {exam.grid.shape}.")
    return np.ascontiguousarray(given != 0)
