"""`kinemap cohort FOLDER --out DIR`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kinemap.cli.colour_options import add_colour_arguments, colour_settings
from kinemap.cli.exam_options import add_motion_argument, numbers, seconds
from kinemap.cli.map_options import add_map_arguments, map_settings
from kinemap.cli.terminal import show_result, with_progress
from kinemap.errors import InputError
from kinemap.workflow.cohort.workers import Workers, open_workers

MOST_WORKERS = 256


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="holds the exams, in any layout")
    add("--out", type=Path, required=True, metavar="DIR", help="run again to resume")
    add("--key", type=Path, metavar="FILE", help="write which exam has which neutral name")
    add("--times", type=seconds, metavar="S,S,...", help="the phase times of every exam")
    add("--series", type=numbers, default=(), metavar="N,N,...", help="the series of every exam")
    add_motion_argument(parser)
    add("--json", action="store_true", help="print the outcome as JSON")
    tiles = parser.add_mutually_exclusive_group().add_argument
    tiles("--train-scale", action="store_true", help="train one scale for all the exams")
    tiles("--scale", type=Path, metavar="FILE", help="use a saved scale for all the exams")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--workers", type=int, metavar="N", help="exams at a time (default: one a core, to 4)")
    where("--scheduler", metavar="ADDRESS", help="of a Dask cluster to work on")
    add_map_arguments(parser)
    add_colour_arguments(parser)


def run(arguments: Namespace) -> int:
    if arguments.workers is not None and not 1 <= arguments.workers <= MOST_WORKERS:
        raise InputError(f"--workers is a number from 1 to {MOST_WORKERS}.")
    with open_workers(arguments.workers, arguments.scheduler) as workers:
        return _run_on(workers, arguments)


def _run_on(workers: Workers, arguments: Namespace) -> int:
    from kinemap.io.formats.scale_file import read_scale
    from kinemap.workflow.cohort.outputs import TABLE
    from kinemap.workflow.cohort.run import run_cohort
    from kinemap.workflow.cohort.tasks import CohortSettings

    recipe = CohortSettings(
        map_settings(arguments),
        colour_settings(arguments),
        arguments.times,
        arguments.series,
        arguments.correct_motion,
    )
    scale = read_scale(arguments.scale) if arguments.scale else None
    outcome = with_progress(
        run_cohort(
            arguments.folder,
            arguments.out,
            workers,
            recipe,
            scale=scale,
            train_scale=arguments.train_scale,
            key=arguments.key,
        )
    )
    for name, reason in outcome.failed.items():
        print(f"{name} failed: {reason}", file=sys.stderr)
    if outcome.failed and arguments.key is None:
        print("To see which exams these are, run again with --key FILE.", file=sys.stderr)
    result = {
        "exams": outcome.exams,
        "ok": outcome.exams - len(outcome.failed),
        "failed": len(outcome.failed),
        "resumed": outcome.resumed,
        "table": str(arguments.out / TABLE),
    }
    show_result(result, arguments.json)
    return 1 if outcome.failed else 0
