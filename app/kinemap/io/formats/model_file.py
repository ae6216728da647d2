"""The JSON files of things that Kinemap has learnt, such as scales and classifiers."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from kinemap.arrays import Doubles, Floats
from kinemap.errors import InputError
from kinemap.io.filesystem.atomic import replacing

T = TypeVar("T")
VERSION = 1
LARGEST_MB = 200
LARGEST_NUMBER = 1e9


def write_model(path: Path, kind: str, fields: Mapping[str, object]) -> None:
    document = {"format": f"kinemap-{kind}", "version": VERSION, **fields}
    with replacing(path) as draft:
        draft.write_text(json.dumps(document, default=np.ndarray.tolist), encoding="utf-8")


def read_model(path: Path, kind: str, build: Callable[[dict[str, Any]], T]) -> T:
    """`build` makes the model from the file's fields, and raises ValueError at a faulty one."""
    try:
        if path.stat().st_size > LARGEST_MB * 1e6:
            raise InputError(f"{path} is over {LARGEST_MB} MB, too large for a Kinemap {kind}.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {path}: {error.strerror or error}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a Kinemap {kind}, or it is cut off.") from error
    if not isinstance(document, dict) or document.get("format") != f"kinemap-{kind}":
        raise InputError(f"{path} is not a Kinemap {kind}.")
    if document.get("version") != VERSION:
        raise InputError(f"{path} is in a format that this Kinemap does not know. Update Kinemap.")
    try:
        return build(document)
    except KeyError as error:
        raise InputError(f"The {kind} {path} is damaged: {error} is missing.") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The {kind} {path} is damaged: {error}.") from error


def numbers(document: Mapping[str, Any], name: str, *shape: int | None) -> Floats:
    return doubles(document, name, *shape).astype(np.float32)


def doubles(
    document: Mapping[str, Any], name: str, *shape: int | None, largest: float = LARGEST_NUMBER
) -> Doubles:
    """A field of finite numbers in a given shape, where None is any length from 1."""
    array = np.array(document[name], np.float64)
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not (fits and array.size and np.all(np.abs(array) <= largest)):
        raise ValueError(f"'{name}' has the wrong size or impossible numbers")
    return array


def rising_times_s(document: Mapping[str, Any]) -> tuple[float, ...]:
    if np.any(np.diff(numbers(document, "times_s", None)) <= 0):
        raise ValueError("'times_s' do not rise")
    return tuple(map(float, document["times_s"]))
