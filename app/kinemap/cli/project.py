"""`kinemap project`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kinemap.api.command_options import ProjectOptions
from kinemap.cli.arguments import add_options, given
from kinemap.cli.terminal import show_result


def add_arguments(parser: ArgumentParser) -> None:
    words = "CSV, TSV, space-separated text or a workbook"
    parser.add_argument("table", type=Path, metavar="TABLE", help=words)
    add_options(parser, ProjectOptions, "out", json="the summary")


def run(arguments: Namespace) -> int:
    from kinemap.api.projections import project

    summary = project(arguments.table, **given(arguments, ProjectOptions)).summary
    for note in summary["notes"] if arguments.json else summary.pop("notes"):
        print(f"kinemap: {note}", file=sys.stderr)
    show_result(summary, arguments.json)
    return 0
