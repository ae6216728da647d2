"""Writing a file so that a crash or a full disk leaves the old one or the new one, whole."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kinemap.errors import InputError


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Give a temporary path, with the same suffixes, that becomes `path` when the block ends.

    A `private` file can be read by its owner alone, from its first byte. Any other is open to no
    more people than the file that it replaces.
    """
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        mode = (path.stat().st_mode & 0o666 | 0o600) if path.exists() else 0o666
        draft.touch(0o600 if private else mode, exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_json(path: Path, content: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", "utf-8")


def refuse_to_replace(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"The results would replace {path}, an input. Choose another place.")
