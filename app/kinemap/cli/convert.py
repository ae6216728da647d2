"""`kinemap convert`: an exam as 4-D NIfTI in real values, with its times in a JSON file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kinemap.api.exam_options import AsScannedOptions
from kinemap.cli.arguments import add_exam, add_options, given


def add_arguments(parser: ArgumentParser) -> None:
    add_exam(parser)
    parser.add_argument("out", type=Path, metavar="OUT.nii.gz", help="the file to write")
    add_options(parser, AsScannedOptions)


def run(arguments: Namespace) -> int:
    from kinemap.api.exams import convert

    convert(arguments.exam, arguments.out, **given(arguments, AsScannedOptions))
    return 0
