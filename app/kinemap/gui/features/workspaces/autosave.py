"""Unsaved work is kept where only this user can read it, and offered after a crash.

Each window holds a lock beside its file. A file whose lock can be taken has lost its window.
"""

import uuid
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from kinemap.errors import InputError
from kinemap.gui.features.workspaces.document import SUFFIX, Document
from kinemap.gui.shell.window import Window
from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import ask
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.progress import single_step

_AUTOSAVE_JOB = JobKind("autosave")
DELAY_MS = 1000


class Autosave(QObject):
    def __init__(self, window: Window, session: Session, document: Document) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._document = document
        self._folder = user_folder("autosave")
        self.path = self._folder / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock_of(self.path)
        self._lock.tryLock(0)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self._write)
        self._left_behind = {
            path: lock
            for path in sorted(self._folder.glob(f"[!.]*{SUFFIX}"))
            if (lock := _lock_of(path)).tryLock(0)
        }
        document.changed.connect(self._follow)
        session.state.opened.connect(self._offer)
        window.closed.connect(self._close)
        self._offer()

    def _follow(self) -> None:
        if not self._document.unsaved:
            self._timer.stop()
            self.path.unlink(missing_ok=True)
        elif not self._timer.isActive():
            self._timer.start()

    def _write(self) -> None:
        from kinemap.gui.features.workspaces.snapshot import capture
        from kinemap.workflow.saving.workspace import write_workspace

        session = self._session
        if session.jobs.running(_AUTOSAVE_JOB) or session.state.ready is None:
            self._timer.start()
            return
        workspace = capture(session, session.state.ready, self._folder)
        steps = single_step("Saving", lambda: write_workspace(self.path, workspace, private=True))
        session.jobs.start(_AUTOSAVE_JOB, steps, self._written, on_error=self._warn, quiet=True)

    def _written(self, _: None) -> None:
        self._window.notices.dismiss("autosave")
        if not self._document.unsaved:
            self.path.unlink(missing_ok=True)

    def _warn(self, error: InputError) -> None:
        self._window.notices.post("autosave", f"Autosave failed, so save your work now. {error}")

    def _offer(self) -> None:
        for path in self._left_behind:
            when = datetime.fromtimestamp(path.stat().st_mtime).strftime("%Y-%m-%d at %H:%M")
            self._window.notices.post(
                path.name,
                f"Kinemap ended with unsaved work on {when}.",
                {
                    "Recover": partial(self._recover, path),
                    "Discard…": partial(self._ask_discard, path),
                },
            )

    def _recover(self, path: Path) -> None:
        self._offer()  # It stays on offer until it has opened.
        self._document.open(path, recovered=lambda: self._settle(path, keep=True))

    def _ask_discard(self, path: Path) -> None:
        self._offer()
        ask(
            self._window,
            "Delete this unsaved work for good?",
            {"Delete": lambda: self._settle(path)},
        )

    def _settle(self, path: Path, keep: bool = False) -> None:
        path.replace(self.path) if keep else path.unlink()
        self._left_behind.pop(path).unlock()
        self._window.notices.dismiss(path.name)

    def _close(self) -> None:
        self._timer.stop()
        self.path.unlink(missing_ok=True)
        for lock in (self._lock, *self._left_behind.values()):
            lock.unlock()


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only when its process is gone.
    return lock
