"""`kinemap scale`."""

from argparse import ArgumentParser, Namespace

from kinemap.api.command_options import ScaleOptions
from kinemap.cli.arguments import add_exam, add_options, given
from kinemap.cli.terminal import show_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Each EXAM is one exam. Give an exam of several files as their folder."
    add_exam(parser)
    add_options(parser, ScaleOptions, "out", json="the summary")


def run(arguments: Namespace) -> int:
    from kinemap.api.maps import scale

    trained = scale(arguments.exam, **given(arguments, ScaleOptions))
    summary = {"exams": trained.exams, "tiles": len(trained.map), "times_s": trained.times_s}
    show_result(summary, arguments.json)
    return 0
