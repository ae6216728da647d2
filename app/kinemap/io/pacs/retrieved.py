"""Where retrieved exams are kept: for this user alone, and for a limited time."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinemap.io.user_folders import user_folder

KEEP_DAYS = 7


def folder_for(series_uids: Iterable[str]) -> Path:
    """The same series always get the same folder, so a workspace finds them when fetched again."""
    name = hashlib.sha256(" ".join(sorted(series_uids)).encode()).hexdigest()[:16]
    return user_folder("retrieved") / name


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """An empty private folder that becomes `folder` if the block ends well, and else is deleted."""
    draft = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder.parent))
    try:
        yield draft
        _delete(folder)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def clear_retrieved(older_than_days: float = KEEP_DAYS) -> None:
    for folder in list(user_folder("retrieved").iterdir()):
        with suppress(FileNotFoundError):  # Another Kinemap may be clearing too.
            if time.time() - folder.stat().st_mtime >= older_than_days * 86_400:
                _delete(folder)


def _delete(folder: Path) -> None:
    """Rename first, so that an interruption leaves no part of an exam under the exam's name."""
    with suppress(FileNotFoundError):
        grave = Path(tempfile.mkdtemp(prefix=".deleted-", dir=folder.parent))
        try:
            folder.rename(grave / "exam")
        finally:
            shutil.rmtree(grave, ignore_errors=True)
