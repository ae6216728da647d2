"""Where retrieved exams are kept: for this user alone, and for a limited time."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.filesystem.whole_folder import delete_folder

KEEP_DAYS = 7


def folder_for(series_uids: Iterable[str]) -> Path:
    """The same series always get the same folder, so a workspace finds them when fetched again."""
    name = hashlib.sha256(" ".join(sorted(series_uids)).encode()).hexdigest()[:16]
    return user_folder("retrieved") / name


def clear_retrieved(older_than_days: float = KEEP_DAYS) -> None:
    for folder in list(user_folder("retrieved").iterdir()):
        with suppress(FileNotFoundError):  # Another Kinemap may be clearing too.
            if time.time() - folder.stat().st_mtime >= older_than_days * 86_400:
                delete_folder(folder)
