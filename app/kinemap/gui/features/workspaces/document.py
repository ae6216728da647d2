"""The open case as a document: its file, whether it has unsaved work, and asking before leaving."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence

from kinemap.errors import InputError
from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import (
    ask,
    file_to_open,
    file_to_save,
    files_to_open,
    folder_to_use,
    saved_text,
)
from kinemap.imaging.case.case import Case
from kinemap.progress import Progress, Steps

SUFFIX = ".kinemap"
_KINDS = f"Kinemap workspace (*{SUFFIX})"


class Document(QObject):
    changed = Signal()

    def __init__(
        self, window: Window, session: Session, remember: Callable[[Path], object]
    ) -> None:
        """`remember` is told of each workspace that is saved or opened."""
        super().__init__(window)
        self._remember = remember
        self._window, self._session = window, session
        self._state = session.state
        self.path: Path | None = None
        self._saved: tuple[object, ...] | None = None
        window.add_action("File/open", "Open &workspace…", self._ask_file, needs="nothing")
        window.add_action("File/save", "&Save workspace", self.save, QKeySequence.StandardKey.Save)
        window.add_action("File/save", "Save workspace &as…", self.save_as, "Ctrl+Shift+S")
        session.runner.openers.insert(0, (lambda path: path.suffix.lower() == SUFFIX, self.open))
        session.runner.guard = self._guard
        session.state.opened.connect(self._begin)
        session.state.case_changed.connect(self._refresh)

    @property
    def unsaved(self) -> bool:
        case = self._state.case
        return case is not None and self._work(case) != self._saved

    def save(self) -> bool:
        return self.save_as() if self.path is None else self.save_to(self.path)

    def save_as(self) -> bool:
        suggestion = str(self.path.absolute()) if self.path else f"workspace{SUFFIX}"
        path = file_to_save(self._window, "Save the workspace", suggestion, _KINDS)
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        from kinemap.gui.features.workspaces.snapshot import capture
        from kinemap.workflow.saving.workspace import write_workspace

        if (case := self._state.case) is None:
            return False
        if path.suffix.lower() != SUFFIX:  # So no file of an exam is ever written over.
            path = path.with_name(path.name + SUFFIX)
            if path.exists() and path != self.path:  # The dialog asked about another name.
                self._window.show_error(f"{path.name} exists. To replace it, choose it in full.")
                return False
        try:
            write_workspace(path, capture(self._session, case, path.absolute().parent))
        except InputError as error:
            self._window.show_error(str(error))
            return False
        self.path = path
        self._saved = self._work(case)
        self._refresh()
        self._remember(path)
        self._window.tell(saved_text(path))
        return True

    def open(
        self,
        path: Path,
        found: dict[str, tuple[Path, ...]] | None = None,
        recovered: Callable[[], object] | None = None,
    ) -> None:
        """`found` has the new places of moved exams. A `recovered` file stays unsaved work."""
        from kinemap.gui.features.workspaces.snapshot import show_view
        from kinemap.workflow.saving.saved_case import restore_case
        from kinemap.workflow.saving.saved_exam import ExamNotFound
        from kinemap.workflow.saving.workspace import Workspace, read_workspace

        places, read = found or {}, list[Workspace]()

        def steps() -> Steps[Case]:
            yield Progress("Reading the workspace", 0)
            read.append(workspace := read_workspace(path))
            paths = places.get(workspace.case.exam.digest, ())
            return (yield from restore_case(workspace.case, path.absolute().parent, paths))

        def opened() -> None:
            self.path = None if recovered else path
            show_view(self._session, read[0], path.absolute().parent)
            self._saved = (
                None if recovered or not self._state.case else self._work(self._state.case)
            )
            self._refresh()
            if recovered is not None:
                recovered()
            else:
                self._remember(path)

        def failed(error: InputError) -> None:
            if not isinstance(error, ExamNotFound):
                self._window.show_error(str(error))
                return

            def retry(*chosen: Path | None) -> None:
                if paths := tuple(filter(None, chosen)):
                    self.open(path, places | {error.saved.digest: paths}, recovered)

            window, title = self._window, "Find the exam"
            answers: dict[str, Callable[[], object]] = {
                "Find its folder…": lambda: retry(folder_to_use(window, title)),
                "Find its files…": lambda: retry(*files_to_open(window, title)),
            }
            ask(window, str(error), answers)

        self._session.runner.open_case(steps(), failed, opened)

    def _ask_file(self) -> None:
        if path := file_to_open(self._window, "Open a workspace", _KINDS):
            self.open(path)

    def _work(self, case: Case) -> tuple[object, ...]:
        """What it would hurt to lose. Maps and colours count only once they have been saved."""
        colours = case.colour_settings
        parts = self._session.persistent
        by_hand = (
            case.lesions,
            case.nipples_mm,
            case.marks,
            colours.lessons,
            colours.input_function,
            *(part.work for part in parts),
        )
        looks = (
            colours,
            case.training,
            case.region,
            case.exam.motion_corrected,
            *(part.looks for part in parts),
        )
        return (*by_hand, case.exam.source.corrections, *(looks if self.path else ()))

    def _begin(self) -> None:
        self.path = None
        self._saved = self._work(self._state.case) if self._state.case else None

    def _refresh(self) -> None:
        name = f"{self.path.name.replace('[*]', '')}[*] – " if self.path else ""
        self._window.setWindowTitle(f"{name}Kinemap" if name else "Kinemap[*]")
        self._window.setWindowModified(self.unsaved)
        self.changed.emit()

    def _guard(self, go_on: Callable[[], object]) -> None:
        if not self.unsaved:
            go_on()
            return
        answers: dict[str, Callable[[], object]] = {
            "Save": lambda: self.save() and go_on(),
            "Don't save": go_on,
        }
        ask(self._window, "The work on this exam is not saved. Save it as a workspace?", answers)
