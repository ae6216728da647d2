"""The files that a user's paths stand for: those named, those in folders and those in archives."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from kinemap.errors import InputError, Message
from kinemap.io.filesystem.drafts import scratch_folder
from kinemap.io.reading import limits
from kinemap.io.reading.archives import Unpacker, is_archive
from kinemap.progress import Progress, Steps

_SYSTEM_FOLDERS = ("lost+found", "System Volume Information")


class FoundFiles(ExitStack):
    """A context. What was unpacked is removed when it ends.

    `files` are sorted, unless they are all `named`: then they are in the user's order.
    `locked` counts the folders that could not be opened.
    """

    def __init__(self) -> None:
        super().__init__()
        self.files: list[Path] = []
        self.named = True
        self.locked = 0
        self._unpacker: Unpacker | None = None

    def gather(self, paths: Sequence[Path]) -> Steps[None]:
        if not paths:
            raise InputError("Name a folder, an archive or the files of an exam.")
        for path in dict.fromkeys(paths):
            if path.is_dir() or (path.name.upper() == "DICOMDIR" and path.is_file()):
                self.named = False
                yield from self._walk(path if path.is_dir() else path.parent)
            elif not path.exists():
                raise InputError(_about(path, "does not exist"))
            elif not path.is_file():
                raise InputError(_about(path, "is neither a file nor a folder"))
            elif is_archive(path):
                yield from self._unpack([path])
            else:
                self.files.append(path)
        if not self.files:
            raise InputError(_about(paths[0], "is empty: it holds no files"))

    def unpack_inner(self) -> Steps[bool]:
        """Unpack the archives that lie among the files. Say whether there were any."""
        archives = list(filter(is_archive, self.files))
        if archives:
            self.files = [file for file in self.files if not is_archive(file)]
            yield from self._unpack(archives)
        return bool(archives)

    def _unpack(self, archives: Sequence[Path]) -> Steps[None]:
        self.named = False
        if self._unpacker is None:
            self._unpacker = Unpacker(self.enter_context(scratch_folder()))
        unpacked = yield from self._unpacker.unpack(archives)
        self.files += [file for file in unpacked if not _is_hidden(file.name)]

    def _walk(self, top: Path) -> Steps[None]:
        waiting, seen = [top], set()
        while waiting:
            folder = waiting.pop()
            # Links may lead in a circle.
            if (real := folder.resolve()) in seen:
                continue
            seen.add(real)
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except PermissionError:
                if folder == top:
                    raise
                self.locked += folder.name not in _SYSTEM_FOLDERS
                continue
            for entry in entries:
                if _is_hidden(entry.name):
                    continue
                if entry.is_dir():
                    waiting.append(folder / entry.name)
                # A link that leads nowhere may be a phase, and is reported as a damaged file is.
                elif entry.is_file() or not (folder / entry.name).exists():
                    self.files.append(folder / entry.name)
            limits.check_files(len(self.files) + len(seen))
            yield Progress("Looking for the exam", 0.0)


def _about(path: Path, words: str) -> Message:
    return Message(f"{path} {words}.", f"The exam's place {words}.")


def _is_hidden(name: str) -> bool:
    """macOS puts a "._" file beside each file; unfinished downloads start with a dot too."""
    return name.startswith(".")
