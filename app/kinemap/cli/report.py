"""`kinemap report`: the report of an exam, as a PDF or as text."""

import sys
from argparse import ArgumentParser, Namespace

from kinemap.api.command_options import ReportOptions
from kinemap.cli.arguments import add_exam, add_options, given


def add_arguments(parser: ArgumentParser) -> None:
    add_exam(parser)
    add_options(parser, ReportOptions, "out")


def run(arguments: Namespace) -> int:
    from kinemap.api.lesions import report

    case = report(arguments.exam, **given(arguments, ReportOptions))
    for caution in case.exam.cautions if "workspace" in arguments else ():
        print(f"kinemap: {caution}", file=sys.stderr)
    return 0
