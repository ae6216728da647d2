"""The options that choose a pixel mapping and its settings."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import MAPPINGS, PARAMETERS
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.tofts_inputs import T1


def add_colour_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("colours")
    add = group.add_argument
    add("--mapping", choices=MAPPINGS, metavar="NAME", help=f"{', '.join(MAPPINGS)} (default 3tp)")
    add("--early", type=_amount, metavar="S", help="early point, in s from injection (default 90)")
    add("--late", type=_amount, metavar="S", help="late point (default: the last phase)")
    add(
        "--gate",
        type=_amount,
        default=ColourSettings.gate_percent,
        metavar="PERCENT",
        help="least early enhancement that gets a colour (default %(default)g)",
    )
    add("--no-gate", action="store_true", help="colour all tissue, noise included")
    add("--colour-organs", action="store_true", help="colour heart, great vessels and liver too")
    add("--colour-blind", action="store_true", help="colours safe for red-green colour blindness")
    add("--t1", metavar="MS|FILE", help="for Tofts: the tissue's T1 (default 1400), or a T1 map")
    add(
        "--input-function",
        default="parker",
        metavar="parker|FILE",
        help="for Tofts: Parker's population curve (the default), a mask of an artery, or a table "
        "of seconds and mM",
    )
    add("--classifier", type=Path, metavar="FILE", help="colour by a saved classifier")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help=f"change a threshold; may be repeated. Names: {', '.join(PARAMETERS)}",
    )


def colour_settings(arguments: Namespace, exam: Exam | None = None) -> ColourSettings:
    """The settings that the options give. Only with the `exam` can an artery be a mask."""
    if None not in (arguments.early, arguments.late) and arguments.late <= arguments.early:
        raise InputError("--late must come after --early.")
    settings = ColourSettings(
        name=arguments.mapping,
        early_s=arguments.early,
        late_s=arguments.late,
        gated=not arguments.no_gate,
        gate_percent=arguments.gate,
        colour_organs=arguments.colour_organs,
        colour_blind=arguments.colour_blind,
        parameters=dict(arguments.set),
    )
    settings = _with_tofts_inputs(settings, arguments, exam)
    if arguments.classifier is not None:
        from kinemap.io.formats.classifier_file import read_classifier

        taught = read_classifier(arguments.classifier)
        settings = replace(settings, classifier=taught, name=settings.name or "classifier")
    for name in settings.parameters:
        PARAMETERS[name].value(settings)
    return settings


def _with_tofts_inputs(
    settings: ColourSettings, arguments: Namespace, exam: Exam | None
) -> ColourSettings:
    if arguments.t1 is None and arguments.input_function == "parker":
        return settings
    if settings.name is None or T1 not in MAPPINGS[settings.name].parameters:
        raise InputError("--t1 and --input-function go with --mapping tofts or extended-tofts.")
    from kinemap.io.perfusion_inputs import read_input_function, read_t1_map

    if arguments.input_function != "parker":
        artery = read_input_function(Path(arguments.input_function), exam)
        settings = replace(settings, input_function=artery)
    if arguments.t1 is None:
        return settings
    try:
        return replace(settings, parameters=settings.parameters | {T1.name: float(arguments.t1)})
    except ValueError:
        return replace(settings, t1_map=read_t1_map(Path(arguments.t1)))


def _amount(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return number


def _assignment(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    if name not in PARAMETERS:
        raise ArgumentTypeError(f"{name!r} is not one of {', '.join(PARAMETERS)}")
    return name, _amount(number)
