"""The JSON files of things that Kinemap has learnt, such as scales and classifiers."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from kinemap.arrays import Doubles, Floats
from kinemap.errors import InputError
from kinemap.io.formats.schema import Schema

T = TypeVar("T")
LARGEST_MB = 200
LARGEST_NUMBER = 1e9

Vector = list[float]
Matrix = list[list[float]]


class ModelSchema(Schema, frozen=True, tag_field="format"):
    """A whole JSON file. Its tag is "kinemap-" and its kind, and `version` is its own."""

    version: int


S = TypeVar("S", bound=ModelSchema)


class _Heading(msgspec.Struct):
    format: object = None
    version: object = None


def write_model(path: Path, content: ModelSchema) -> None:
    path.write_bytes(msgspec.json.encode(content, enc_hook=np.generic.item))


def read_model(path: Path, schema: type[S], build: Callable[[S], T], newest: int = 1) -> T:
    """Read a file of any version up to `newest`.

    `build` makes the live object from the checked fields, and raises ValueError at a faulty one.
    """
    tag = str(schema.__struct_config__.tag)
    kind = tag.removeprefix("kinemap-")
    try:
        if path.stat().st_size > LARGEST_MB * 1e6:
            raise InputError(f"{path} is over {LARGEST_MB} MB, too large for a Kinemap {kind}.")
        content = path.read_text("utf-8-sig")
        heading = msgspec.json.decode(content, type=_Heading)
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {path}: {error.strerror or error}.") from error
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a Kinemap {kind}, or it is cut off.") from error
    if heading.format != tag:
        raise InputError(f"{path} is not a Kinemap {kind}.")
    if heading.version not in range(1, newest + 1):
        raise InputError(f"{path} is in a format that this Kinemap does not know. Update Kinemap.")
    try:
        return build(msgspec.json.decode(content, type=schema))
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"The {kind} {path} is damaged: {error}.") from error


def floats(name: str, values: object, *shape: int | None) -> Floats:
    """As `doubles`, in single precision."""
    return doubles(name, values, *shape).astype(np.float32)


def doubles(
    name: str, values: object, *shape: int | None, largest: float = LARGEST_NUMBER
) -> Doubles:
    """The field `name` as finite numbers in a given shape, where None is any length from 1."""
    array = np.array(values, np.float64)
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not (fits and array.size and np.all(np.abs(array) <= largest)):
        raise ValueError(f"'{name}' has the wrong size or impossible numbers")
    return array


def rising_times_s(times_s: Vector) -> tuple[float, ...]:
    if np.any(np.diff(floats("times_s", times_s, None)) <= 0):
        raise ValueError("'times_s' do not rise")
    return tuple(times_s)
