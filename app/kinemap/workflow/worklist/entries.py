"""The worklist as plain data, and its file, which names patients and so is private."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec

from kinemap.imaging.exam import Exam, Identity
from kinemap.imaging.follow_up.cautions import same_patient
from kinemap.io.filesystem.atomic import replacing
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.formats.schema import Schema, same_fields

Status = Literal["new", "begun", "reported"]


@dataclass(frozen=True)
class WorklistEntry:
    """One exam. `name` is its place below the list's folder, or its description in the PACS.

    One that is `in_pacs` is known by `study_uid`, and has `paths` once it has been retrieved.
    `choice` is the key of the series that was opened. `problem` is why it last failed to open.
    """

    name: str
    paths: tuple[Path, ...] = ()
    patient_name: str = ""
    patient_id: str = ""
    date: str = ""
    study_uid: str = ""
    in_pacs: bool = False
    status: Status = "new"
    choice: str = ""
    problem: str = ""

    @property
    def identity(self) -> Identity:
        return Identity(self.patient_name, self.patient_id, self.date, study_uid=self.study_uid)

    @property
    def key(self) -> object:
        """The same for one exam in every list."""
        return self.study_uid if self.in_pacs else self.paths

    def is_of(self, exam: Exam) -> bool:
        return self.key in (exam.identity.study_uid, exam.source.paths)

    def is_prior_of(self, later: Identity) -> bool:
        """Whether the files prove it to be an earlier exam of the same patient."""
        return "" < self.date < later.date and same_patient(self.identity, later)

    def named(self, who: Identity) -> "WorklistEntry":
        """With whatever is known of whose exam it is."""
        return replace(
            self,
            patient_name=who.patient_name or self.patient_name,
            patient_id=who.patient_id or self.patient_id,
            date=who.date or self.date,
            study_uid=who.study_uid or self.study_uid,
        )


@dataclass(eq=False)
class Worklist:
    """`position` is the place of the exam that was asked for last, or -1 before the first."""

    title: str = ""
    entries: list[WorklistEntry] = field(default_factory=list)
    position: int = -1

    def place_of(self, exam: Exam) -> int | None:
        return next((at for at, each in enumerate(self.entries) if each.is_of(exam)), None)

    def continued_from(self, before: "Worklist") -> "Worklist":
        """With the status that the list `before` gave to those exams that are new in this one."""
        known = {each.key: each.status for each in before.entries}
        entries = [
            replace(each, status=known.get(each.key, "new")) if each.status == "new" else each
            for each in self.entries
        ]
        return replace(self, entries=entries)

    def first_unreported(self) -> int:
        return next((at for at, each in enumerate(self.entries) if each.status != "reported"), 0)

    def priors(self) -> list[list[WorklistEntry]]:
        """For each entry, the patient's earlier exams in the list, the latest first."""
        by_id: dict[str, list[WorklistEntry]] = {}
        for entry in sorted(self.entries, key=lambda each: each.date, reverse=True):
            if same_patient(entry.identity, entry.identity):  # Not an anonymiser's ID for all.
                by_id.setdefault(entry.patient_id.strip(), []).append(entry)
        return [
            [
                one
                for one in by_id.get(each.patient_id.strip(), ())
                if one.is_prior_of(each.identity)
            ]
            for each in self.entries
        ]


def latest_prior(entries: list[WorklistEntry], later: Identity) -> WorklistEntry | None:
    earlier = (each for each in entries if each.is_prior_of(later))
    return max(earlier, key=lambda each: each.date, default=None)


class _SavedEntry(Schema, frozen=True):
    name: str
    paths: tuple[str, ...]
    patient_name: str
    patient_id: str
    date: str
    study_uid: str
    in_pacs: bool
    status: Status
    choice: str
    problem: str


class _WorklistFile(Schema, frozen=True):
    """`json` does the text, as only it keeps file names that are not Unicode."""

    version: Literal[1]
    title: str
    position: int
    entries: list[_SavedEntry]


def load_worklist() -> Worklist:
    """A list that cannot be read is empty. The work on its exams is kept elsewhere."""
    with suppress(OSError, ValueError, msgspec.ValidationError):
        saved = msgspec.convert(json.loads(_file().read_bytes()), _WorklistFile)
        entries = [
            same_fields(WorklistEntry, each, paths=tuple(map(Path, each.paths)))
            for each in saved.entries
        ]
        return Worklist(saved.title, entries, min(max(saved.position, -1), len(entries) - 1))
    return Worklist()


def save_worklist(worklist: Worklist) -> None:
    """An empty list leaves no file."""
    if not worklist.entries:
        _file().unlink(missing_ok=True)
        return
    entries = [
        same_fields(_SavedEntry, each, paths=tuple(map(str, each.paths)))
        for each in worklist.entries
    ]
    saved = _WorklistFile(1, worklist.title, worklist.position, entries)
    with replacing(_file(), private=True) as draft:
        draft.write_text(json.dumps(msgspec.to_builtins(saved)), encoding="utf-8")


def _file() -> Path:
    return user_folder("worklist") / "worklist.json"
