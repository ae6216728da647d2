"""A workspace's file, which another window or another person may save to as well."""

import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kinemap.errors import InputError
from kinemap.io.filesystem.atomic import writing
from kinemap.io.filesystem.locks import turn_at
from kinemap.progress import finish
from kinemap.workflow.export.service import export_file
from kinemap.workflow.saving.merging import merge, same_work
from kinemap.workflow.saving.workspace import Workspace, read_workspace, write_workspace


class SaveOutcome(NamedTuple):
    """`joined` says that the file holds new work from elsewhere too.

    `copy` is where the file's earlier content went, if some of it could not be merged.
    """

    written: Workspace
    joined: bool = False
    copy: Path | None = None


class WorkspaceFile:
    """Each save applies what changed here since the last one to whatever the file holds by now."""

    def __init__(self, path: Path, base: Workspace | None = None) -> None:
        """`base` is what the work here started from, if the file is not about to be `read`."""
        self.path, self.base = path, base
        self._stamp: object = None
        self._holds_base = False
        self._lock = threading.Lock()
        self._saves, self._latest = count(1), 0

    @property
    def changed_elsewhere(self) -> bool:
        """Whether the file is no longer as it was when it was last read or saved here."""
        return self._stamp != _stamp_of(self.path)

    def read(self) -> Workspace:
        stamp = _stamp_of(self.path)
        self.base = workspace = read_workspace(self.path)
        self._stamp, self._holds_base = stamp, True
        return workspace

    def ticket(self) -> int:
        """A place in line for a `save` on another thread, which is dropped if it is overtaken."""
        return next(self._saves)

    def replace(self, mine: Workspace) -> SaveOutcome:
        """Save over whatever is there, as the user chose to."""
        with self._lock, writing(self.path), turn_at(self.path):
            return self._write(mine, SaveOutcome(mine), private=True)

    def save(
        self,
        mine: Workspace,
        ticket: int | None = None,
        keep_if: Callable[[Workspace], bool] = lambda _: True,
    ) -> SaveOutcome | None:
        """Merge `mine` into the file, or delete the file if the result fails `keep_if`.

        Gives None if a later save has already been made.
        """
        ticket = ticket or self.ticket()
        with self._lock, writing(self.path), turn_at(self.path):
            if ticket < self._latest:
                return None
            self._latest, outcome = ticket, self._merged(mine)
            if keep_if(outcome.written):
                return self._write(mine, outcome, private=not self.path.exists())
            self.path.unlink(missing_ok=True)
            self.base, self._stamp, self._holds_base = mine, None, False
            return outcome

    def _merged(self, mine: Workspace) -> SaveOutcome:
        changed = self.changed_elsewhere
        if not self.path.exists() or (self._holds_base and not changed):
            return SaveOutcome(mine)
        merged, displaced = mine, True  # What cannot be read here may be a newer Kinemap's.
        with suppress(InputError):
            merged, displaced = merge(self.base, mine, read_workspace(self.path))
        copy = set_aside(self.path, "other version") if displaced else None
        return SaveOutcome(merged, changed and not same_work(merged, mine), copy)

    def _write(self, mine: Workspace, outcome: SaveOutcome, private: bool) -> SaveOutcome:
        """A file that is not made `private` keeps the permissions that it has."""
        write_workspace(self.path, outcome.written, private)
        self.base, self._stamp = mine, _stamp_of(self.path)
        self._holds_base = outcome.written is mine
        return outcome


def set_aside(path: Path, label: str) -> Path:
    """Copy a file to an unused name beside it, such as "work (other version 2).kinemap"."""
    names = (f"{path.stem} ({label}{f' {n}' * (n > 1)}){path.suffix}" for n in count(1))
    copy = next(each for each in map(path.with_name, names) if not each.exists())
    finish(export_file(copy, lambda to: shutil.copyfile(path, to), inputs=[path], private=True))
    return copy


def _stamp_of(path: Path) -> object:
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return None
