"""The options with which an exam is opened."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from kinemap.api.options import Option, list_of, number, one_of, options_of, whole

if TYPE_CHECKING:
    from kinemap.imaging.exam import Source

FilePath = str | PathLike[str]
_answer = partial(Option, group="what the files lack or get wrong")


class ProtocolOptions(TypedDict, total=False):
    """The options that can hold for many exams."""

    times: Annotated[
        Sequence[float] | None,
        Option(
            "the centre of each phase, in seconds from the injection",
            "S,S,...",
            list_of(number),
            alias="times_s",
        ),
    ]
    times_s: Sequence[float] | None
    series: Annotated[Sequence[int], Option("the DICOM series to open", "N,N,...", list_of(whole))]


class ReadingOptions(ProtocolOptions, total=False):
    """Phases count from 1."""

    choice: Annotated[
        str | int, Option("which of the listed exams to open; 'list' lists them", "N", str)
    ]
    skip_phases: Annotated[
        Sequence[int],
        Option("go on without these phases, counted from 1", "N,N,...", list_of(whole)),
    ]
    baseline: Annotated[
        int | None, _answer("the number of phases from before contrast", "N", whole)
    ]
    injection: Annotated[
        float | None,
        _answer("the injection's moment, on the times' clock", "S", number, alias="injection_s"),
    ]
    injection_s: float | None
    spacing: Annotated[
        Sequence[float] | None,
        _answer("the voxel size in mm", "Z,Y,X", list_of(number), alias="spacing_mm"),
    ]
    spacing_mm: Sequence[float] | None
    orientation: Annotated[str, _answer("the sides toward which z, y and x run", "SPL", str)]
    side: Annotated[
        Literal["left", "right"] | None,
        _answer("the breast, if the headers differ", "left|right", one_of("left", "right")),
    ]
    order: Annotated[Sequence[int], _answer("the phases' true order", "N,N,...", list_of(whole))]
    gains: Annotated[
        Sequence[float] | None,
        _answer(
            "by how much each phase is too bright; 1 leaves all as they are",
            "G,G,...",
            list_of(number),
        ),
    ]
    as_stored: Annotated[bool, _answer("do not check the phases against each other")]


class MotionOptions(TypedDict, total=False):
    correct_motion: Annotated[
        bool, Option("align the phases if the patient moved (default: yes)", negatable=True)
    ]


class AsScannedOptions(ReadingOptions, total=False):
    correct_motion: Annotated[
        bool, Option("align the phases if the patient moved (default: no)", negatable=True)
    ]


class CorrectedOptions(ReadingOptions, MotionOptions, total=False):
    """The options of a command that analyses or measures an exam."""


def reading_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `options` that say how to read the files, by the names that `source_of` takes."""
    declared = options_of(ReadingOptions).items()
    return {option.alias or name: options[name] for name, option in declared if name in options}


def source_from(paths: Sequence[FilePath], options: Mapping[str, Any]) -> "Source":
    from kinemap.io.exams.options import source_of

    return source_of(paths, **reading_options(options))
