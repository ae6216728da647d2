"""A command's arguments, made from the options of its function."""

from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
)
from functools import partial
from pathlib import Path
from typing import Any

from kinemap.api.options import Option, options_of


def add_exam(parser: ArgumentParser, required: bool = True) -> None:
    words = "a folder, an archive, or one or more files"
    parser.add_argument(
        "exam", nargs="+" if required else "*", type=Path, metavar="EXAM", help=words
    )


def add_options(parser: ArgumentParser, table: type, *required: str, json: str = "") -> None:
    """Add the options of a typed dictionary, and `--json` if there is a `json` that it prints."""
    groups: dict[str, Any] = {"": parser}
    for name, option in options_of(table).items():
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group)
        kind: dict[str, Any] = {
            "action": BooleanOptionalAction if option.negatable else "store_true"
        }
        if option.metavar:
            kind = {"metavar": option.metavar, "type": partial(_read, option)}
            kind["action"] = "append" if option.repeats else "store"
        groups[option.group].add_argument(
            f"--{name.replace('_', '-')}",
            default=SUPPRESS,
            required=name in required,
            help=option.help.replace("%", "%%") + "; may be repeated" * option.repeats,
            **kind,
        )
    if json:
        parser.add_argument("--json", action="store_true", help=f"print {json} as JSON")


def given(arguments: Namespace, table: type) -> dict[str, Any]:
    """The options that were typed, as keywords for the function."""
    return {name: value for name, value in vars(arguments).items() if name in options_of(table)}


def _read(option: Option, text: str) -> Any:
    try:
        return option.read(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from error
