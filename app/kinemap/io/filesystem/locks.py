"""Advisory file locks, which the system releases when their process ends, however it ends."""

import errno
import hashlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinemap.io.filesystem.user_folders import user_folder

_HELD = (errno.EAGAIN, errno.EACCES, errno.EDEADLK)


class Lock:
    """An exclusive lock on a file of its own, which `release` deletes."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self._path, self._descriptor = path, descriptor

    def release(self) -> None:
        # Deleted first, so that nobody locks a file that is about to go. Windows refuses that, but
        # also refuses to delete a file that somebody else has opened since.
        if sys.platform != "win32":
            with suppress(OSError):
                self._path.unlink()
        os.close(self._descriptor)
        if sys.platform == "win32":
            with suppress(OSError):
                self._path.unlink()


def try_lock(path: Path, *, if_unsupported: bool = True) -> Lock | None:
    """Take the lock at `path`, or give None if a live process, perhaps this one, holds it.

    On a file system that has no locks, `if_unsupported` says whether it counts as taken.
    """
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _lock(descriptor)
        except OSError as error:
            if error.errno in _HELD or not if_unsupported:
                os.close(descriptor)
                return None
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return Lock(path, descriptor)
        os.close(descriptor)  # Its holder released and deleted it meanwhile.


@contextmanager
def turn_at(place: Path) -> Iterator[None]:
    """Wait until no other Kinemap of this user is changing `place`, and keep them waiting."""
    name = hashlib.sha256(os.fsencode(place.resolve())).hexdigest()[:24]
    while (lock := try_lock(user_folder("locks") / name)) is None:
        time.sleep(0.005)
    try:
        yield
    finally:
        lock.release()


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
