"""`kinemap project`."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinemap.cli.terminal import show_result, with_progress
from kinemap.errors import InputError

if TYPE_CHECKING:
    from kinemap.workflow.tables.projecting import Plan

_RECIPE = ("normalise", "transform", "scaling")
_SETTINGS = ("method", "dims", "cells", "centre_rows", "seed")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="CSV, TSV, space-separated text or a workbook")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add("--json", action="store_true", help="print the summary as JSON")
    group = parser.add_argument_group("the table (a COLUMN is a name, or a number from 1)")
    add = group.add_argument
    add("--label", metavar="COLUMN", help='the classes (default: by its name or look; "" for none)')
    add(
        "--labels",
        type=Path,
        metavar="FILE",
        help="the classes, in a list or a clinical sheet; --label picks its column",
    )
    add(
        "--group",
        metavar="COLUMN",
        help='IDs whose rows are held out together (default: one that repeats; "" for none)',
    )
    add(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="not a feature; * and ? are wildcards; repeatable",
    )
    add("--transpose", action="store_true", help="the samples are in columns")
    add("--header", choices=("yes", "no"), help="whether there is one (default: by its look)")
    add = parser.add_argument_group("preparation, in this order").add_argument
    add("--normalise", action="store_true", default=None, help="to the total ion current")
    add("--transform", choices=("none", "sqrt", "log"), help="default none")
    add("--scaling", choices=("standard", "pareto", "range", "none"), help="default standard")
    add = parser.add_argument_group("projection").add_argument
    add("--method", choices=("gcs", "centroid", "random", "pca"), help="default gcs")
    add("--dims", type=int, metavar="N", help="default 2")
    add("--cells", type=int, metavar="N", help="in each mesh (default 100)")
    add("--centre-rows", action="store_true", default=None, help="ignore each row's overall level")
    add("--discover", type=int, metavar="N", help="search for the N features that part the classes")
    add("--seed", type=int, metavar="N", help="the same seed gives the same picture (default 0)")
    add("--test", type=Path, metavar="TABLE", help="blind rows to lay on the same projection")
    add("--test-labels", type=Path, metavar="FILE", help="their classes, in a file of their own")
    add("--save", type=Path, metavar="FILE", help="save the projection and its preparation")
    add("--apply", type=Path, metavar="FILE", help="use a saved projection, with no training")


def run(arguments: Namespace) -> int:
    from kinemap.io.formats.projection_file import read_projection, write_projection
    from kinemap.workflow.export.protection import check_target
    from kinemap.workflow.export.service import export_file
    from kinemap.workflow.tables.dataset import Roles
    from kinemap.workflow.tables.outputs import write_outputs
    from kinemap.workflow.tables.request import Request, fulfil

    _check(arguments)
    request = Request(
        arguments.table,
        arguments.transpose,
        None if arguments.header is None else arguments.header == "yes",
        Roles(arguments.label, arguments.labels, arguments.group, tuple(arguments.ignore)),
        _plan(arguments),
        arguments.apply and read_projection(arguments.apply),
        arguments.test,
        arguments.test_labels,
    )
    if arguments.save is not None:
        check_target(arguments.save, request.inputs)
    projected = with_progress(fulfil(request))
    summary = with_progress(write_outputs(projected, arguments.out, request.inputs))
    if arguments.save is not None:
        write = partial(write_projection, projector=projected.projector)
        with_progress(export_file(arguments.save, write, inputs=request.inputs))
    for note in projected.notes:
        print(f"kinemap: {note}", file=sys.stderr)
    if not arguments.json:
        del summary["notes"]
    show_result(summary, arguments.json)
    return 0


def _check(arguments: Namespace) -> None:
    if arguments.test_labels is not None and arguments.test is None:
        raise InputError("--test-labels goes with --test.")
    training = _given(arguments, (*_RECIPE, *_SETTINGS[:-1], "discover"))
    if arguments.apply is not None and training:
        option = next(iter(training)).replace("_", "-")
        raise InputError(f"--{option} cannot go with --apply: the saved projection fixes it.")


def _plan(arguments: Namespace) -> "Plan":
    from kinemap.learning.projection.deterministic import ProjectionSettings
    from kinemap.learning.projection.preparation import PreparationSettings
    from kinemap.workflow.tables.projecting import Plan

    settings = ProjectionSettings(**_given(arguments, _SETTINGS))
    return Plan(PreparationSettings(**_given(arguments, _RECIPE)), settings, arguments.discover)


def _given(arguments: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
