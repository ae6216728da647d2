"""The options that choose a pixel mapping and its settings."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from kinemap.errors import InputError
from kinemap.imaging.mappings import MAPPINGS
from kinemap.imaging.mappings.base import ColourSettings

_PARAMETERS = {each.name: each for mapping in MAPPINGS.values() for each in mapping.parameters}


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
    add("--colour-blind", action="store_true", help="colours safe for red-green colour blindness")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help=f"change a threshold; may be repeated. Names: {', '.join(_PARAMETERS)}",
    )


def colour_settings(arguments: Namespace) -> ColourSettings:
    if None not in (arguments.early, arguments.late) and arguments.late <= arguments.early:
        raise InputError("--late must come after --early.")
    settings = ColourSettings(
        name=arguments.mapping,
        early_s=arguments.early,
        late_s=arguments.late,
        gated=not arguments.no_gate,
        gate_percent=arguments.gate,
        colour_blind=arguments.colour_blind,
        parameters=dict(arguments.set),
    )
    for name in settings.parameters:
        _PARAMETERS[name].value(settings)
    return settings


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
    if name not in _PARAMETERS:
        raise ArgumentTypeError(f"{name!r} is not one of {', '.join(_PARAMETERS)}")
    return name, _amount(number)
