"""`kinemap measure`: one lesion's size, place, kinetics and functional tumour volume."""

import argparse
from pathlib import Path

from kinemap.cli.colour_options import add_colour_arguments, colour_settings
from kinemap.cli.exam_options import add_exam_arguments, add_segment_argument, exam_from
from kinemap.cli.terminal import show_result
from kinemap.imaging.lesions.lesion import FtvRule

_BOX, _POINT = "X0,Y0,Z0,X1,Y1,Z1", "X,Y,Z"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_exam_arguments(parser, motion=True)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--box", type=millimetres, metavar=_BOX, help="count the FTV in this box (LPS mm)")
    add("--at", type=millimetres, metavar=_POINT, help="grow the lesion from this point (LPS mm)")
    add("--mask", type=Path, metavar="FILE", help="the lesion as a mask file")
    add_segment_argument(parser)
    add = parser.add_argument
    add("--scale", type=Path, metavar="FILE", help="add the shares of a saved scale's habitats")
    add("--nipple", type=millimetres, metavar=_POINT, help="the nipple (default: estimated)")
    add("--json", action="store_true", help="print JSON")
    add("--out", type=Path, metavar="DIR", help="also write the mask, and the results as CSV")
    add = parser.add_argument_group("functional tumour volume (FTV)").add_argument
    add(
        "--omit",
        type=millimetres,
        action="append",
        default=[],
        metavar=_BOX,
        help="leave this box out; may be repeated",
    )
    for option, default, metavar, words in (
        ("--neighbours", FtvRule.neighbours, "N", "how many of 26 neighbours must pass"),
        ("--enhancement", FtvRule.enhancement_percent, "PERCENT", "least early enhancement"),
        ("--background", FtvRule.background_percent, "PERCENT", "least baseline, of the box's"),
        ("--ser", FtvRule.minimum_ser, "RATIO", "least signal enhancement ratio"),
    ):
        words += " (default %(default)g)"
        add(option, type=type(default), default=default, metavar=metavar, help=words)
    add_colour_arguments(parser)


def millimetres(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def run(arguments: argparse.Namespace) -> int:
    from kinemap.workflow.measurement import measure

    names = ["box", "at", "mask", "segment", "omit", "nipple", "scale", "out"]
    names += ["neighbours", "enhancement", "background", "ser"]
    options = {name: getattr(arguments, name) for name in names}
    colours, exam = colour_settings(arguments), exam_from(arguments)
    result = measure(exam, mapping=colours, correct_motion=arguments.correct_motion, **options)
    show_result(result, arguments.json)
    return 0
