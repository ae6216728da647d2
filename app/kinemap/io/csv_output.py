"""Every CSV that Kinemap writes: commas, one header row, and text that stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from kinemap.io.filesystem.atomic import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], private: bool = False
) -> None:
    """Pass numbers as numbers: a string that could start a formula gets a leading apostrophe."""
    with (
        replacing(path, private=private) as draft,
        draft.open("w", newline="", encoding="utf-8") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(as_text, header))
        writer.writerows(map(as_text, row) for row in rows)


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
