"""Where Kinemap keeps a user's own files."""

import os
from pathlib import Path

import platformdirs


def user_folder(name: str) -> Path:
    """A folder such as "logs" or "autosave" that only this user can read.

    It lies below KINEMAP_HOME if that is set, else in the system's place for application data.
    """
    home = os.environ.get("KINEMAP_HOME") or platformdirs.user_data_dir("kinemap", appauthor=False)
    folder = Path(home, name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
