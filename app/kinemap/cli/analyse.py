"""`kinemap analyse`."""

import sys
from argparse import ArgumentParser, Namespace

from kinemap.api.command_options import AnalyseOptions
from kinemap.api.progress_bar import with_progress
from kinemap.cli.arguments import add_exam, add_options, given
from kinemap.cli.terminal import show_result


def add_arguments(parser: ArgumentParser) -> None:
    add_exam(parser)
    add_options(parser, AnalyseOptions, "out", json="the summary")


def run(arguments: Namespace) -> int:
    from kinemap.api.maps import analysis_steps

    case, summary = with_progress(analysis_steps(arguments.exam, given(arguments, AnalyseOptions)))
    if case.exam.times_s is None:
        print(
            f"kinemap: the files give no times, so the colours are {case.colouring.name!r}. "
            "Pass --times for wash-out, plateau and persistent.",
            file=sys.stderr,
        )
    show_result(summary, arguments.json)
    return 0
