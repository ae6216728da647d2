"""Workspaces: all the work on an exam, and the view of it, in one file with none of its pixels."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from kinemap.imaging.case.case import Case
from kinemap.io.formats.container import read_container, write_container
from kinemap.io.formats.schema import Schema
from kinemap.progress import Steps, finish
from kinemap.workflow.export.service import export_file
from kinemap.workflow.saving.saved_case import SavedCase, case_from_version_1, restore_case
from kinemap.workflow.saving.saved_exam import SavedExam, exam_from_version_1
from kinemap.workflow.saving.saved_report import SavedReport
from kinemap.workflow.saving.saved_view import SavedView, view_from_version_1
from kinemap.workflow.saving.version_1 import Millimetres, WorkspaceV1

VERSION = 2


class SavedPrior(Schema, frozen=True):
    """An exam that is compared with, and the points in it that the user picked, by lesion id.

    If it came as a workspace with lesions, `reported` is that case as it was then.
    """

    exam: SavedExam
    picks_mm: dict[str, Millimetres] = field(default_factory=dict)
    reported: SavedCase | None = None


class Workspace(Schema, frozen=True):
    """The schema of the current version. Only kept work has a `title`, which names the patient.

    `prior` is the visit that is on screen beside the current one, and `other_priors` the rest. Of
    those, `priors_before` were opened before it.
    """

    case: SavedCase
    view: SavedView = SavedView()
    prior: SavedPrior | None = None
    title: str = ""
    other_priors: tuple[SavedPrior, ...] = ()
    priors_before: int = 0

    @property
    def priors(self) -> tuple[SavedPrior, ...]:
        """In the order in which they were opened."""
        others, before = self.other_priors, self.priors_before
        return (*others[:before], self.prior, *others[before:]) if self.prior else ()

    def with_priors(self, priors: Sequence[SavedPrior], shown: int) -> "Workspace":
        others = (*priors[:shown], *priors[shown + 1 :])
        prior = priors[shown] if priors else None
        return replace(self, prior=prior, other_priors=others, priors_before=shown)


def as_reported(case: SavedCase) -> SavedCase:
    """A prior visit's case without what a comparison has no use for."""
    return replace(case, maps=(), key_images=(), report=SavedReport())


def write_workspace(path: Path, workspace: Workspace, private: bool = True) -> None:
    """Its paths and notes can name the patient, so by default only the user can read it."""
    write = partial(write_container, kind="workspace", version=VERSION, content=workspace)
    finish(export_file(path, write, inputs=workspace.case.exam.paths, private=private))


def read_workspace(path: Path) -> Workspace:
    """Read a workspace of any version, as one of the current version."""
    schemas: dict[int, type[Workspace | WorkspaceV1]] = {1: WorkspaceV1, VERSION: Workspace}
    saved = read_container(path, "workspace", schemas)
    return _from_version_1(saved) if isinstance(saved, WorkspaceV1) else saved


def open_workspace(path: Path, exam_paths: Sequence[Path] = ()) -> Steps[Case]:
    """The saved case, with its exam from `exam_paths` if they are given."""
    return (yield from restore_case(read_workspace(path).case, path.absolute().parent, exam_paths))


def _from_version_1(old: WorkspaceV1) -> Workspace:
    case, prior = case_from_version_1(old.case), None
    if old.prior is not None:
        ids = {lesion.name: lesion.id for lesion in case.findings.lesions}
        picks_mm = {ids.get(name, name): at for name, at in old.prior.picks_mm.items()}
        prior = SavedPrior(exam_from_version_1(old.prior.exam), picks_mm)
    return Workspace(case, view_from_version_1(old.view), prior)
