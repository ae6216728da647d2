"""Drafts: hidden folders in which files are made, before they take their names or are deleted.

A draft holds a lock while its process lives, and is noted in the user's data folder. The next run
follows the notes, and clears each draft whose lock is free. If that draft was killed while it moved
several files into place, the files that it was replacing are first put back.
"""

import json
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kinemap.io.filesystem.locks import Lock, try_lock, turn_at
from kinemap.io.filesystem.user_folders import user_folder

PREFIX = ".kinemap-draft-"
NOTE_S, UNSEEN_NOTE_S = 60, 30 * 86_400
"""How long a note waits for its draft: to be made, and to be seen again, as on a removed drive."""


class Draft:
    """Files are written into `folder`, and then committed. What is not committed is deleted."""

    def __init__(self, root: Path, private: bool = False) -> None:
        self.folder = root / "new"
        self._root, self._old, self._plan = root, root / "old", root / "moving.json"
        self._private = private

    def commit_folder(self, target: Path) -> None:
        """Make the files the folder `target`, which is not there yet, in one step."""
        for path in self.folder.iterdir():
            self._seal(path, target / path.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        self.folder.rename(target)

    def commit_files(self, names: Sequence[str], stale: Iterable[str] = ()) -> None:
        """Move files into the folder that holds the draft, and take the `stale` ones out of it.

        One file takes one step. Of several, all the old ones leave before a new one enters, and the
        last name is the first to leave and the last to enter: where it stands, its set is whole.
        """
        home, leaving = self._root.parent, [*reversed(names), *stale]
        for name in names:
            self._seal(self.folder / name, home / name)
        if len(leaving) == 1:
            (self.folder / names[0]).replace(home / names[0])
            return
        self._old.mkdir()
        with self._plan.open("w", encoding="ascii") as plan:
            json.dump({"names": list(names), "leaving": leaving}, plan)
            plan.flush()
            os.fsync(plan.fileno())
        with turn_at(home):
            for name in leaving:
                with suppress(FileNotFoundError):
                    (home / name).rename(self._old / name)
            for name in names:
                (self.folder / name).rename(home / name)
        self._plan.unlink()

    def set_aside(self, path: Path) -> None:
        """Take a file or folder away in one step, to be deleted with the draft."""
        self._old.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):
            path.rename(self._old / path.name)

    def clear(self, lock: Lock) -> None:
        """Undo a commit that did not finish, and delete the draft. If undoing fails, it stays."""
        try:
            self._roll_back()
            for folder in (self.folder, self._old):
                shutil.rmtree(folder, ignore_errors=True)
        finally:
            lock.release()
        with suppress(OSError):
            self._root.rmdir()
        if not self._root.exists():
            with suppress(OSError):
                _note_of(self._root).unlink()

    def _seal(self, path: Path, replaced: Path) -> None:
        """Flush a file to the disk, and open it to no more people than the one that it replaces."""
        if path.is_dir():
            return
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        allowed = 0o600 if self._private else 0o666
        with suppress(OSError):
            allowed &= replaced.stat().st_mode | 0o600
        with suppress(OSError):  # Some file systems have no permissions.
            path.chmod(path.stat().st_mode & allowed)

    def _roll_back(self) -> None:
        home = self._root.parent
        try:
            plan = json.loads(self._plan.read_bytes())
        except (FileNotFoundError, ValueError):  # Nothing moves until the plan is whole.
            plan = None
        if plan is not None and (self.folder / plan["names"][-1]).exists():
            for name in plan["names"]:
                if not (self.folder / name).exists():
                    with suppress(FileNotFoundError):
                        (home / name).rename(self.folder / name)
            for name in reversed(plan["leaving"]):
                if os.path.lexists(self._old / name) and not os.path.lexists(home / name):
                    (self._old / name).rename(home / name)
        self._plan.unlink(missing_ok=True)


@contextmanager
def draft_in(home: Path, *, private: bool = False) -> Iterator[Draft]:
    """A new draft in the folder `home`. Only its user can read a `private` one and its files."""
    mode, lock = 0o700 if private else 0o777, None
    while lock is None:  # Another run may take it for a leftover before it is locked.
        root = home.absolute() / f"{PREFIX}{uuid.uuid4().hex[:12]}"
        with suppress(OSError):
            _note_of(root).write_bytes(os.fsencode(root))
        try:
            root.mkdir(mode)
            with suppress(FileNotFoundError):
                lock = try_lock(root / "lock")
        except OSError:
            with suppress(OSError):
                _note_of(root).unlink()
                root.rmdir()
            raise
    draft = Draft(root, private)
    try:
        draft.folder.mkdir(mode)
        yield draft
    finally:
        draft.clear(lock)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. If its process is killed, the next run deletes it."""
    clear_leftovers()
    with draft_in(Path(tempfile.gettempdir()), private=True) as draft:
        yield draft.folder


def clear_leftovers(*folders: Path) -> None:
    """Clear the drafts of dead processes: all that were noted, and any others in `folders`."""
    roots = [root for folder in folders for root in folder.glob(f"{PREFIX}*")]
    with suppress(OSError):
        for note in list(user_folder("drafts").iterdir()):
            with suppress(OSError):
                root = Path(os.fsdecode(note.read_bytes()))
                if root.name == PREFIX + note.name and root.exists():
                    roots.append(root)
                elif time.time() - note.stat().st_mtime > (
                    NOTE_S if root.parent.exists() else UNSEEN_NOTE_S
                ):
                    note.unlink()
    for root in roots:
        with suppress(OSError):
            if _is_own(root) and (lock := try_lock(root / "lock", if_unsupported=False)):
                Draft(root).clear(lock)


def _is_own(root: Path) -> bool:
    """In a shared folder, another user's draft is theirs to clear."""
    owner = getattr(os, "getuid", lambda: 0)()
    return not root.is_symlink() and (root.stat().st_uid == owner or _note_of(root).exists())


def _note_of(root: Path) -> Path:
    return user_folder("drafts") / root.name.removeprefix(PREFIX)
