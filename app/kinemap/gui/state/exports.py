"""The window's exports. Each is a job that outlives the exam on screen, and whose end is told."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from kinemap.gui.state.job_kinds import JobKind
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.state.window_state import State
from kinemap.gui.widgets import file_to_save
from kinemap.progress import Steps
from kinemap.workflow.export.service import export_file

_EXPORTING = JobKind("export")


@dataclass(frozen=True, eq=False)
class ExportEnd:
    """How an export ended: `saved`, stopped by an `error`, or else cancelled.

    `origin` is the widget that it was started from, which may have been closed since.
    """

    target: Path
    origin: QWidget
    saved: bool = False
    error: Exception | None = None


class Exports(QObject):
    started = Signal()
    ended = Signal(ExportEnd)

    def __init__(self, parent: QObject, state: State, jobs: Jobs) -> None:
        super().__init__(parent)
        self._state, self._jobs = state, jobs
        self.running: list[Path] = []

    def save_as(
        self,
        origin: QWidget,
        title: str,
        suggestion: str,
        kinds: str,
        write: Callable[[Path], object],
        *,
        inputs: Iterable[Path] = (),
        private: bool = False,
    ) -> None:
        """Ask for a file's name, as `file_to_save` does, and export it, as `export_file` does.

        `write` runs on a worker, perhaps after another exam has opened, so it must read nothing
        of the window. The exams on screen count as inputs unasked.
        """
        sources = [*inputs, *self.inputs]
        if path := file_to_save(origin, title, suggestion, kinds):
            self.start(origin, path, export_file(path, write, inputs=sources, private=private))

    def start(self, origin: QWidget, target: Path, steps: Steps[object]) -> None:
        """Run the steps of the export service that make the file or folder `target`."""
        target = target.absolute()

        def end(saved: bool = False, error: Exception | None = None) -> None:
            self.running.remove(target)
            self.ended.emit(ExportEnd(target, origin, saved, error))

        self.running.append(target)
        self.started.emit()
        self._jobs.start_lasting(_EXPORTING.of(target), steps, end)

    @property
    def inputs(self) -> list[Path]:
        """The files and folders of the exams on screen."""
        shown = (self._state.case, self._state.prior)
        return [path for each in shown if each is not None for path in each.exam.source.paths]

    def cancel_all(self) -> None:
        self._jobs.cancel_lasting()
