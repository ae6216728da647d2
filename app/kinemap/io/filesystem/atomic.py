"""Writing a file so that a crash or a full disk leaves the old one or the new one, whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinemap.errors import InputError
from kinemap.io.filesystem.drafts import draft_in


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Give a temporary path, with the same name, that becomes `path` when the block ends.

    This is for Kinemap's own files, such as settings. Results go through `workflow.export.service`.
    A `private` file can be read by its owner alone, from its first byte. Any other is open to no
    more people than the file that it replaces.
    """
    with writing(path), draft_in(path.parent, private=private) as draft:
        yield draft.folder / path.name
        draft.commit_files([path.name])


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's errors as a failure to write `path`, whichever draft they came from."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", "utf-8")
