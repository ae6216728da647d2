"""The options with which commands and Python open an exam, as a `Source`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

from kinemap.errors import InputError
from kinemap.imaging.exam import Answers, Corrections, Source


class ExamOptions(TypedDict, total=False):
    """Each is the command-line option of that name. Phases count from 1."""

    series: Sequence[int]
    choice: str | int
    skip_phases: Sequence[int]
    times_s: Sequence[float] | None
    injection_s: float | None
    baseline: int | None
    spacing_mm: Sequence[float] | None
    orientation: str
    side: str
    order: Sequence[int]
    gains: Sequence[float] | None
    as_stored: bool


def source_of(paths: Sequence[str | PathLike[str]], **options: Unpack[ExamOptions]) -> Source:
    if unknown := sorted(options.keys() - ExamOptions.__annotations__.keys()):
        raise TypeError(f"An exam has no option {unknown[0]!r}.")
    if options.get("side", "") not in ("", "left", "right"):
        raise InputError("The side is left or right.")
    return Source(
        tuple(map(Path, paths)),
        tuple(options.get("series", ())),
        str(options.get("choice", "")),
        tuple(sorted({phase - 1 for phase in options.get("skip_phases", ())})),
        Corrections(
            _floats(options.get("times_s")), options.get("injection_s"), options.get("baseline")
        ),
        Answers(
            _floats(options.get("spacing_mm")),
            options.get("orientation", ""),
            options.get("side", ""),
            tuple(phase - 1 for phase in options.get("order", ())),
            _floats(options.get("gains")),
            options.get("as_stored", False),
        ),
    )


def _floats(values: Sequence[float] | None) -> tuple[float, ...] | None:
    return None if values is None else tuple(map(float, values))
