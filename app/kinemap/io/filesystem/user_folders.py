"""Where Kinemap keeps a user's own files."""

import getpass
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def user_folder(name: str) -> Path:
    """A folder such as "logs" or "settings" that only this user can read, and that can be written.

    It lies in the data folder or, if that cannot be written, among the temporary files. Settings
    that the data folder holds are then copied there, so that they still apply.
    """
    if _made(folder := data_folder() / name):
        return folder
    stand_in = _temporary_data_folder() / name
    if name == "settings" and not stand_in.exists() and _made(stand_in):
        with suppress(OSError):
            for file in folder.iterdir():
                shutil.copyfile(file, stand_in / file.name)
    _made(stand_in)
    return stand_in


def data_folder() -> Path:
    """KINEMAP_HOME if that is set, else the system's place for application data."""
    home = os.environ.get("KINEMAP_HOME") or platformdirs.user_data_dir("kinemap", appauthor=False)
    return Path(home)


def is_lasting(folder: Path) -> bool:
    """Whether a `user_folder` lies in the data folder, and so survives a restart."""
    return folder.parent == data_folder()


def _made(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.access(folder, os.W_OK | os.X_OK)
    return False


def _temporary_data_folder() -> Path:
    """The name can be guessed, so a folder of that name that is another's is passed over."""
    user = getpass.getuser() if sys.platform == "win32" else os.getuid()
    for number in range(100):
        folder = Path(tempfile.gettempdir(), f"kinemap-data-{user}-{number}")
        if _made(folder) and _is_private(folder):
            return folder
    raise PermissionError("Neither Kinemap's data folder nor the temporary folder can be written.")


def _is_private(folder: Path) -> bool:
    if sys.platform == "win32":  # Each user has a temporary folder of their own.
        return True
    found = folder.lstat()
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o77
