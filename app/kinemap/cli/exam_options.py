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
    if motion is not None:
        add_motion_argument(parser, motion)
    else:
        parser.set_defaults(correct_motion=False)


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
    from kinemap.imaging.exam import Corrections, Source

    skipped = tuple(sorted({phase - 1 for phase in arguments.skip_phases}))
    corrections = Corrections(arguments.times)
    return Source(tuple(arguments.exam), arguments.series, arguments.choice, skipped, corrections)


def exam_from(arguments: argparse.Namespace) -> "Exam":
    from kinemap.io.exams.opening import read_source

    exam = with_progress(read_source(source_from(arguments)))
    if arguments.correct_motion:
        from kinemap.imaging.registration.motion_correction import correct_motion

        exam = with_progress(correct_motion(exam)).exam
    return exam
