"""The exams opened last. The list names patients, so only its owner can read its file."""

import json
from dataclasses import dataclass
from pathlib import Path

from kinemap.imaging.exam import Exam, Source
from kinemap.io.filesystem.atomic import replacing
from kinemap.io.filesystem.user_folders import user_folder

MOST = 10
_VERSION = 1


@dataclass(frozen=True)
class RecentExam:
    label: str
    source: Source


def recent_exams() -> list[RecentExam]:
    """The latest first. A list that cannot be read is empty: nothing of worth is lost with it."""
    try:
        content = json.loads(_file().read_text(encoding="utf-8"))
        return [
            RecentExam(
                str(entry["label"]),
                Source(
                    tuple(map(Path, entry["paths"])),
                    tuple(map(int, entry["series"])),
                    str(entry["choice"]),
                    tuple(map(int, entry["skipped"])),
                ),
            )
            for entry in (content["exams"] if content["version"] == _VERSION else ())
        ]
    except (OSError, ValueError, KeyError, TypeError):
        return []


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
    entries = [
        {
            "label": exam.label,
            "paths": [str(path) for path in exam.source.paths],
            "series": exam.source.series,
            "choice": exam.source.choice,
            "skipped": exam.source.skipped,
        }
        for exam in exams
    ]
    with replacing(_file(), private=True) as draft:
        draft.write_text(json.dumps({"version": _VERSION, "exams": entries}), encoding="utf-8")
