"""The exams opened last. The list names patients, so only its owner can read its file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from kinemap.imaging.exam import Exam, Source
from kinemap.io.filesystem.atomic import replacing
from kinemap.io.filesystem.user_folders import user_folder
from kinemap.io.formats.schema import Schema

MOST = 10


class _Entry(Schema, frozen=True):
    label: str
    paths: tuple[str, ...]
    series: tuple[int, ...]
    choice: str
    skipped: tuple[int, ...]


class _RecentFile(Schema, frozen=True):
    """The schema of the list. `json` does the text, as only it keeps names that are not Unicode."""

    version: Literal[1]
    exams: list[_Entry]


@dataclass(frozen=True)
class RecentExam:
    label: str
    source: Source


def recent_exams() -> list[RecentExam]:
    """The latest first. A list that cannot be read is empty: nothing of worth is lost with it."""
    try:
        saved = msgspec.convert(json.loads(_file().read_bytes()), _RecentFile)
    except (OSError, ValueError, msgspec.ValidationError):
        return []
    return [
        RecentExam(e.label, Source(tuple(map(Path, e.paths)), e.series, e.choice, e.skipped))
        for e in saved.exams
    ]


def remember(exam: Exam, workspace: Path | None = None) -> None:
    """A workspace takes the place of its exam, so that the list leads back to the work."""
    source = exam.source if workspace is None else Source((workspace.absolute(),))
    if not source.paths or not all(path.exists() for path in source.paths):
        return
    name = source.paths[0].name if len(source.paths) == 1 else source.paths[0].parent.name
    label = " · ".join(filter(None, (name, exam.identity.date, exam.identity.description)))
    replaced = {(each.paths, each.choice) for each in (source, exam.source)}
    others = [e for e in recent_exams() if (e.source.paths, e.source.choice) not in replaced]
    _save([RecentExam(label, source), *others][:MOST])


def forget_all() -> None:
    _file().unlink(missing_ok=True)


def _file() -> Path:
    return user_folder("recent") / "exams.json"


def _save(exams: list[RecentExam]) -> None:
    def entry(label: str, source: Source) -> _Entry:
        paths = tuple(map(str, source.paths))
        return _Entry(label, paths, source.series, source.choice, source.skipped)

    saved = _RecentFile(1, [entry(exam.label, exam.source) for exam in exams])
    with replacing(_file(), private=True) as draft:
        draft.write_text(json.dumps(msgspec.to_builtins(saved)), encoding="utf-8")
