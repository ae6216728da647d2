"""Workspaces: all the work on an exam, and the view of it, in one file with none of its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kinemap.arrays import Mask
from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.imaging.case.case import Case
from kinemap.imaging.geometry.grid import Point
from kinemap.io.formats.container import read_container, write_container
from kinemap.progress import Steps
from kinemap.workflow.saving.saved_case import SavedCase, SavedExam, restore_case

VERSION = 1


@dataclass(frozen=True, eq=False)
class SavedView:
    """`switches` names the window's optional views and layers that are on."""

    cursor_mm: Point | None = None
    zoom: float = 1.0
    centre_mm: Point | None = None
    style: SliceStyle = field(default_factory=SliceStyle)
    selected_tiles: frozenset[int] = frozenset()
    selected_mask: Mask | None = None
    switches: tuple[str, ...] = ()
    other_series: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class SavedPrior:
    """The exam that is compared with, and the points in it that the user picked, by lesion."""

    exam: SavedExam
    picks_mm: dict[str, Point] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Workspace:
    case: SavedCase
    view: SavedView = field(default_factory=SavedView)
    prior: SavedPrior | None = None


def write_workspace(path: Path, workspace: Workspace, private: bool = False) -> None:
    write_container(path, "workspace", VERSION, workspace, private)


def read_workspace(path: Path) -> Workspace:
    return read_container(path, "workspace", VERSION, Workspace)


def open_workspace(path: Path, exam_paths: Sequence[Path] = ()) -> Steps[Case]:
    """The saved case, with its exam from `exam_paths` if they are given."""
    return (yield from restore_case(read_workspace(path).case, path.absolute().parent, exam_paths))
