"""Making and deleting a folder so that its name never stands for a part of its files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """An empty private folder that replaces `folder` if the block ends well, or else is deleted."""
    draft = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder.parent))
    try:
        yield draft
        delete_folder(folder)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def delete_folder(folder: Path) -> None:
    grave = Path(tempfile.mkdtemp(prefix=".deleted-", dir=folder.parent))
    try:
        with suppress(FileNotFoundError):
            folder.rename(grave / "folder")
    finally:
        shutil.rmtree(grave, ignore_errors=True)
