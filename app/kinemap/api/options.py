"""How an option is declared, and how a function comes to take it as a keyword."""

import inspect
import math
import operator
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from kinemap.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")
Reader = Callable[[Any], Any]
"""Takes a value as typed in a shell or as given in Python, and raises ValueError at a bad one."""


@dataclass(frozen=True)
class Option:
    """One option of a command, and keyword of its function. With no `metavar`, it is a switch.

    `repeats` is whether a command takes it several times, where Python gives a list. A `negatable`
    switch also has a form with "no". `alias` is a second keyword, with the unit in its name.
    """

    help: str
    metavar: str = ""
    read: Reader = bool
    repeats: bool = False
    negatable: bool = False
    group: str = ""
    alias: str = ""


def options_of(table: type) -> dict[str, Option]:
    """The options of a typed dictionary whose fields are `Annotated[type, Option(...)]`."""
    hints = table.__annotations__.items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}


def takes(table: type) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Give a function with `**options` the keywords of `table`: checked, listed and documented.

    The function gets only those that were given and are not None, each as its option reads it.
    """
    options = options_of(table)
    names = {option.alias: name for name, option in options.items() if option.alias}
    names |= {name: name for name in options}

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]

        @wraps(function)
        def checked(*args: P.args, **given: P.kwargs) -> T:
            known: dict[str, Any] = {e.name: given.pop(e.name) for e in own if e.name in given}
            for keyword, value in given.items():
                if keyword not in names:
                    raise TypeError(f"{function.__name__}() has no option {keyword!r}")
                if (name := names[keyword]) in known:
                    raise TypeError(f"{function.__name__}() got the option {name!r} twice")
                if value is not None:
                    known[name] = _read(keyword, options[name], value)
            try:
                return function(*args, **known)
            except OSError as error:
                raise InputError.from_os_error(error) from error

        for keyword, name in names.items():
            if keyword not in signature.parameters:
                kind, hint = inspect.Parameter.KEYWORD_ONLY, table.__annotations__[name].__origin__
                own_keyword = inspect.Parameter(keyword, kind, default=None, annotation=hint)
                signature = signature.replace(parameters=_with(signature, own_keyword))
        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__doc__ = f"{inspect.getdoc(function)}\n\n{_documented(options)}"
        return checked

    return decorate


def _with(signature: inspect.Signature, new: inspect.Parameter) -> list[inspect.Parameter]:
    return [*(each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD), new]


def _documented(options: Mapping[str, Option]) -> str:
    lines = (
        f"{' or '.join(filter(None, (name, option.alias)))}: {option.help}."
        for name, option in options.items()
    )
    return "\n".join(textwrap.fill(line, 96, subsequent_indent="    ") for line in lines)


def _read(keyword: str, option: Option, value: Any) -> Any:
    try:
        if not option.repeats:
            return option.read(value)
        several = value.items() if isinstance(value, Mapping) else value
        return [option.read(each) for each in ([value] if isinstance(value, str) else several)]
    except (TypeError, ValueError) as error:
        raise InputError(f"{keyword}: {error}.") from error


def as_given(value: T) -> T:
    """For what is checked when it is opened, such as a mask."""
    return value


def file(value: Any) -> Path:
    return Path(value)


def whole(value: Any) -> int:
    try:
        return int(value) if isinstance(value, str) else operator.index(value)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a whole number") from None


def number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a number") from None


def amount(value: Any) -> float:
    if not 0 <= (read := number(value)) < math.inf:
        raise ValueError(f"{value!r} is not a number of 0 or more")
    return read


def list_of(read: Callable[[Any], T]) -> Callable[[Any], tuple[T, ...]]:
    def read_all(value: Any) -> tuple[T, ...]:
        parts = value.split(",") if isinstance(value, str) else value
        return tuple(map(read, parts if isinstance(parts, Iterable) else [parts]))

    return read_all


def one_of(*choices: str) -> Reader:
    def read(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return str(value)

    return read


def rows_and_columns(value: Any) -> tuple[int, int]:
    parts = re.split("[x×]", value.lower()) if isinstance(value, str) else value
    try:
        rows, columns = map(whole, parts)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a size of two whole numbers, such as 10x10") from None
    return rows, columns


def coordinates(value: Any) -> Any:
    """Python may also give a box as two corners, so its shape is checked later."""
    return list_of(number)(value) if isinstance(value, str) else value
