"""Unpacking zip and tar archives into a folder of our own, within the limits."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

from kinemap.errors import InputError, Message, private
from kinemap.io.reading import limits
from kinemap.io.reading.suffixes import FORMATS
from kinemap.progress import Progress, Steps

_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_BLOCK_BYTES = 2**21
_LONGEST_NAME_BYTES = 180
"""With the temporary folder, a path stays within the 260 characters that Windows allows."""
_KNOWN_BY_NAME = tuple(FORMATS)
"""The names of these files tell their order and their sidecars, so they cannot be cut."""
_Members = Generator[tuple[str, IO[bytes]], None, None]
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\w|lpt\w) *(\.|$)")
_DAMAGED = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    ValueError,
    NotImplementedError,
)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


class Unpacker:
    """Unpacks archives below `folder`. The limits hold for all of them together."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._archives = self._files = self._bytes = 0
        self._folders: dict[tuple[object, ...], int] = {}

    def unpack(self, archives: Sequence[Path]) -> Steps[list[Path]]:
        """Give the plain files of the archives. Links and devices are left out."""
        files: list[Path] = []
        for number, archive in enumerate(archives):
            self._archives += 1
            size, name = archive.stat().st_size, private(archive.name, "an archive")
            members = self._zip if archive.suffix.lower() == ".zip" else self._tar
            with archive.open("rb") as packed, closing(members(packed, size)) as entries:
                try:
                    for member, source in entries:
                        files.append(self._place(member))
                        with files[-1].open("xb") as target:
                            while block := source.read(_BLOCK_BYTES):
                                target.write(block)
                                done = (number + packed.tell() / size) / len(archives)
                                yield Progress("Unpacking", done)
                except _DAMAGED as error:
                    raise InputError(Message.of("{} is damaged or cut off.", name)) from error
                except OSError as error:
                    reason = error.strerror or "it is damaged"
                    raise InputError(Message.of("Cannot unpack {}: {}.", name, reason)) from error
        return files

    def _zip(self, packed: IO[bytes], size: int) -> _Members:
        with zipfile.ZipFile(packed) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            # zipfile never gives more of a member than its stated size.
            unpacked = sum(member.file_size for member in members)
            self._count(len(members), unpacked)
            limits.check_unpacked(unpacked, size)
            for member in members:
                if member.flag_bits & 1:
                    raise InputError("The zip file has a password. Unpack it and open the folder.")
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(
                        "The zip file uses an unusual compression. Unpack it and open the folder."
                    )
                with archive.open(member) as source:
                    yield member.filename, source

    def _tar(self, packed: IO[bytes], size: int) -> _Members:
        unpacked = 0
        with tarfile.open(fileobj=packed) as archive:
            for member in archive:
                unpacked += member.size
                self._count(1, member.size)
                limits.check_unpacked(unpacked, size)
                if member.isfile() and (source := archive.extractfile(member)):
                    yield member.name, source
            # tarfile takes a cut between members for the end, and stops short of the checksum.
            rest = archive.fileobj.read(_BLOCK_BYTES)
            if not rest or any(rest):
                raise EOFError

    def _count(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        limits.check_files(self._files)
        limits.check_unpacked(self._bytes, self._bytes)

    def _place(self, name: str) -> Path:
        """A new path for a member. Of its name, only the harmless letters of the end are used."""
        *folders, last = re.split(r"[/\\]", name)
        folder = (self._archives, *folders)
        safe = re.sub(r"[^\w.+\- ]", "_", last).rstrip(". ") or "_"
        if len(safe.encode()) > _LONGEST_NAME_BYTES:
            if safe.lower().endswith(_KNOWN_BY_NAME):
                raise InputError("The archive has very long names. Unpack it and open the folder.")
            safe = safe[-_LONGEST_NAME_BYTES // 4 :]
        safe = _WINDOWS_DEVICE.sub(r"_\g<0>", safe)
        number = self._folders.setdefault(folder, len(self._folders))
        if (self._folder / str(number) / safe).exists():
            number = self._folders.setdefault((len(self._folders), None), len(self._folders))
        (self._folder / str(number)).mkdir(exist_ok=True)
        return self._folder / str(number) / safe
