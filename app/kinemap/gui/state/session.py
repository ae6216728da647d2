"""The model side of the main window: its state and its jobs, with no widget."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from kinemap.gui.state.exports import Exports
from kinemap.gui.state.jobs import Jobs
from kinemap.gui.state.layers import Layers
from kinemap.gui.state.runner import Runner
from kinemap.gui.state.window_state import State

if TYPE_CHECKING:
    from kinemap.workflow.saving.workspace import Workspace


class Persistent(Protocol):
    """A feature with state outside the case, which it saves in a workspace and restores itself."""

    @property
    def work(self) -> object:
        """A value that changes with whatever the user made by hand."""

    @property
    def looks(self) -> object:
        """A value that changes with what is worth saving only once the workspace has a file."""

    def saved_into(self, workspace: "Workspace", folder: Path) -> "Workspace":
        """The workspace with this feature's state in it, for a file in `folder`."""

    def restore(self, workspace: "Workspace", folder: Path) -> None:
        """Take this feature's state from a workspace whose case has just been opened."""


class Session:
    """What views and features share: the state, the jobs, the layers, the runner, the exports."""

    def __init__(self, parent: QObject) -> None:
        self.state, self.layers, self.jobs = State(parent), Layers(parent), Jobs(parent)
        self.runner = Runner(self.state, self.jobs)
        self.exports = Exports(parent, self.state, self.jobs)
        self.persistent: list[Persistent] = []
        self.switches: dict[str, QAction] = {}
        """Checkable actions whose state a workspace keeps, by a name that never changes."""
        self.state.opened.connect(lambda: self.layers.use(None))
