"""`kinemap analyse`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kinemap.cli.colour_options import add_colour_arguments, colour_settings
from kinemap.cli.exam_options import add_exam_arguments, exam_from
from kinemap.cli.map_options import add_map_arguments, map_settings
from kinemap.cli.terminal import show_result, with_progress


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_arguments(parser, motion=True)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add("--json", action="store_true", help="print the summary as JSON")
    add("--region", default="auto", metavar="auto|tissue|FILE", help="what the map is trained on")
    add("--magnify", type=Path, metavar="FILE", help="draw this mask's curves more often")
    add("--scale", type=Path, metavar="FILE", help="apply a saved scale in place of training")
    add_map_arguments(parser)
    add_colour_arguments(parser)


def run(arguments: Namespace) -> int:
    from kinemap.workflow.api import analysis_steps
    from kinemap.workflow.export.analysis_files import write_outputs

    settings, exam = map_settings(arguments), exam_from(arguments)
    colours = colour_settings(arguments, exam)
    sources = arguments.region, arguments.magnify, arguments.scale
    case = with_progress(analysis_steps(exam, settings, colours, *sources))
    inputs = [Path(each) for each in sources if each is not None]
    summary = with_progress(write_outputs(case, arguments.out, inputs))
    if exam.times_s is None:
        print(
            f"kinemap: the files give no times, so the colours are {case.colouring.name!r}. "
            "Pass --times for wash-out, plateau and persistent.",
            file=sys.stderr,
        )
    show_result(summary, arguments.json)
    return 0
