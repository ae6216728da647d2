"""`kinemap measure`: one lesion's size, place, kinetics and functional tumour volume."""

from argparse import ArgumentParser, Namespace

from kinemap.api.command_options import MeasureOptions
from kinemap.cli.arguments import add_exam, add_options, given
from kinemap.cli.terminal import show_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Give one of --box, --at and --mask."
    add_exam(parser)
    add_options(parser, MeasureOptions, json="the measurements")


def run(arguments: Namespace) -> int:
    from kinemap.api.lesions import measure

    show_result(measure(arguments.exam, **given(arguments, MeasureOptions)), arguments.json)
    return 0
