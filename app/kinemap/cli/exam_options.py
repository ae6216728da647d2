"""The arguments that every command on an exam shares."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from kinemap.cli.terminal import with_progress

if TYPE_CHECKING:
    from kinemap.imaging.exam import Exam, Source


def add_exam_arguments(
    parser: argparse.ArgumentParser, motion: bool | None = None, *, required: bool = True
) -> None:
    """`motion` is the default of `--correct-motion`, or None for a command without it."""
    parser.add_argument(
        "exam",
        nargs="+" if required else "*",
        type=Path,
        metavar="EXAM",
        help="a folder, an archive, or one or more files",
    )
    parser.add_argument(
        "--times",
        type=seconds,
        metavar="S,S,...",
        help="the centre of each phase, in seconds from the injection",
    )
    parser.add_argument(
        "--series", type=numbers, default=(), metavar="N,N,...", help="the DICOM series to open"
    )
    parser.add_argument(
        "--choice",
        default="",
        metavar="N",
        help="which of the listed exams to open; 'list' lists them",
    )
    parser.add_argument(
        "--skip-phases",
        type=numbers,
        default=(),
        metavar="N,N,...",
        help="go on without these phases, counted from 1",
    )
    add_answer_arguments(parser)
    if motion is not None:
        add_motion_argument(parser, motion)
    else:
        parser.set_defaults(correct_motion=False)


def add_answer_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what the files lack or get wrong").add_argument
    add("--baseline", type=int, metavar="N", help="the number of phases from before contrast")
    add("--injection", type=float, metavar="S", help="the injection's moment, on the times' clock")
    add("--spacing", type=seconds, metavar="Z,Y,X", help="the voxel size in mm")
    add("--orientation", default="", metavar="SPL", help="the sides toward which z, y and x run")
    add("--side", choices=("left", "right"), default="", help="the breast, if the headers differ")
    add("--order", type=numbers, default=(), metavar="N,N,...", help="the phases' true order")
    add(
        "--gains",
        type=seconds,
        metavar="G,G,...",
        help="by how much each phase is too bright; 1 leaves all as they are",
    )
    add("--as-stored", action="store_true", help="do not check the phases against each other")


def add_segment_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--segment", metavar="NAME", help="one segment of the mask, or its number")


def add_motion_argument(parser: argparse.ArgumentParser, default: bool = True) -> None:
    parser.add_argument(
        "--correct-motion",
        action=argparse.BooleanOptionalAction,
        default=default,
        help=f"align the phases if the patient moved (default: {'yes' if default else 'no'})",
    )


def seconds(text: str) -> tuple[float, ...]:
    return tuple(float(part) for part in text.split(","))


def numbers(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split(","))


def source_from(arguments: argparse.Namespace) -> "Source":
    from kinemap.io.exams.options import source_of

    return source_of(
        arguments.exam,
        series=arguments.series,
        choice=arguments.choice,
        skip_phases=arguments.skip_phases,
        times_s=arguments.times,
        injection_s=arguments.injection,
        baseline=arguments.baseline,
        spacing_mm=arguments.spacing,
        orientation=arguments.orientation,
        side=arguments.side,
        order=arguments.order,
        gains=arguments.gains,
        as_stored=arguments.as_stored,
    )


def exam_from(arguments: argparse.Namespace) -> "Exam":
    from kinemap.io.exams.opening import read_source

    exam = with_progress(read_source(source_from(arguments)))
    if arguments.correct_motion:
        from kinemap.imaging.consistency.questions import require_answers
        from kinemap.imaging.registration.motion_correction import correct_motion

        require_answers(exam)
        exam = with_progress(correct_motion(exam)).exam
    return exam
