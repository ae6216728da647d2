"""A study's manifest: a table with an id, an exam, a mask and clinical columns in each row."""

import glob
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kinemap.errors import InputError
from kinemap.imaging.exam import Source
from kinemap.io.exams.options import source_of
from kinemap.io.tables.layout import filled_width
from kinemap.io.tables.numerals import UNKNOWN, Numerals, is_missing, tidy
from kinemap.io.tables.sheets import Sheet, open_sheet, split
from kinemap.workflow.batch.layouts import DataSetLayouts

MOST_ROWS = 20_000
MOST_GROUPS = 8
_MOST_TITLES = 20
_ID_NAMES = ("id", "patient_id", "pid")
"""The last two are those of MAMA-MIA's and BreastDCEDL's own tables."""
_EXAM_COLUMNS = (
    "times",
    "injection",
    "baseline_frames",
    "spacing",
    "orientation",
    "series",
    "choice",
)
_OWN_COLUMNS = ("exam", "mask", "segment", *_EXAM_COLUMNS)


@dataclass(frozen=True)
class ManifestRow:
    """`source` has no paths if the row's exam was not found. `clinical` is by column name."""

    id: str
    source: Source
    mask: Path | None
    segment: str
    clinical: Mapping[str, str]


@dataclass(frozen=True)
class Manifest:
    path: Path
    clinical_columns: tuple[str, ...]
    rows: tuple[ManifestRow, ...]
    numerals: Numerals

    def groups(self, column: str) -> tuple[list[str], list[str]]:
        """Each row's group by a clinical column ("" if unknown), and the groups in order.

        Numbers with many values are split at their median. Spellings that differ only in case are
        one group.
        """
        names = {_key(name): name for name in self.clinical_columns}
        if _key(column) not in names:
            has = f"It has {', '.join(names.values())}." if names else "It has no clinical column."
            raise InputError(f'{self.path.name} has no column "{column}" to compare. {has}')
        column = names[_key(column)]
        cells = [tidy(row.clinical[column]) for row in self.rows]
        # Unlike a missing number, a group may well be called "none".
        cells = ["" if is_missing(c) and c.casefold() != "none" else c for c in cells]
        numbers = {cell: self.numerals.read(cell) for cell in cells if cell}
        words = [cell for cell, number in numbers.items() if math.isnan(number)]
        if words:
            spellings: dict[str, str] = {}
            groups = [spellings.setdefault(cell.casefold(), cell) for cell in cells]
            order = sorted(set(groups) - {""}, key=str.casefold)
        elif len(distinct := sorted(set(numbers.values()))) <= MOST_GROUPS:
            groups = [cell and f"{numbers[cell]:.10g}" for cell in cells]
            order = [f"{number:.10g}" for number in distinct]
        else:
            known = sorted(numbers[cell] for cell in cells if cell)
            middle = min(known[(len(known) - 1) // 2], distinct[-2])
            order = [f"up to {middle:g}", f"over {middle:g}"]
            groups = [cell and order[numbers[cell] > middle] for cell in cells]
        if not 2 <= len(order) <= MOST_GROUPS:
            such = f', such as "{words[0]}"' if words else ""
            raise InputError(
                f'To be compared, "{column}" must hold numbers or 2 to {MOST_GROUPS} groups. '
                f"It holds {len(order)}{such}."
            )
        return groups, order


def read_manifest(path: Path, defaults: Mapping[str, Any] | None = None) -> Manifest:
    """`defaults` are exam options, as `source_of` takes them, for rows that give none."""
    with open_sheet(path, spaces=False) as sheet:
        separator, cells_by_row = _by_header(sheet) if sheet.separator else ("", sheet.rows)
        filled = ((line, row) for line, row in enumerate(cells_by_row, 1) if filled_width(row))
        lines = list(islice(filled, MOST_ROWS + _MOST_TITLES + 2))
    header, keys, lines = _below_header(lines, path)
    if not 0 < len(lines) <= MOST_ROWS:
        raise InputError(f"{path.name} must have from 1 to {MOST_ROWS:,} rows below its header.")
    id_key = next(name for name in _ID_NAMES if name in keys)
    clinical = {k: name for k, name in zip(keys, header, strict=True) if k}
    clinical = {k: name for k, name in clinical.items() if k not in (id_key, *_OWN_COLUMNS)}
    folder, layouts, rows = path.absolute().parent, DataSetLayouts(), []
    for line, cells in lines:
        where = f"Row {line} of {path.name}"
        if filled_width(cells) > filled_width(header):
            raise InputError(
                f"{where} has more cells than the header. Put times that have commas between "
                "them in quotation marks, or use spaces."
            )
        cell = dict.fromkeys((*_OWN_COLUMNS, *keys), "")
        cell |= zip(keys, (each.strip() for each in cells), strict=False)
        cell |= {name: "" for name in _OWN_COLUMNS if cell[name].casefold() in UNKNOWN}
        if not (patient := cell[id_key]):
            raise InputError(f"{where} has no id.")
        if cell["exam"]:
            paths = _exam_paths(_located(folder, cell["exam"]), layouts)
        else:
            paths = layouts.phases_of(folder, patient)
        mask = _located(folder, cell["mask"]) if cell["mask"] else None
        rows.append(
            ManifestRow(
                patient,
                source_of(paths, **{**(defaults or {}), **_exam_options(cell, where)}),
                mask or (layouts.mask_of(paths[0]) if paths else None),
                tidy(cell["segment"]).removesuffix(".0"),
                {name: cell[key] for key, name in clinical.items()},
            )
        )
    if "exam" not in keys and not any(row.source.paths for row in rows):
        raise InputError(
            f'{path.name} has no column "exam", and its ids name no exam of a MAMA-MIA, '
            "BreastDCEDL or nnU-Net data set in its folder."
        )
    values = (cell for row in rows for cell in row.clinical.values())
    numerals = Numerals.of(values, separator) if separator else Numerals()
    return Manifest(path, tuple(clinical.values()), tuple(rows), numerals)


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", tidy(heading).casefold())


def _by_header(sheet: Sheet) -> tuple[str, Iterator[list[str]]]:
    """The separator that sets an id's heading apart, and the rows. A cell may hold another."""
    head = list(islice(sheet.lines, 2 * _MOST_TITLES))
    parting = (
        separator
        for line in head
        for separator in (sheet.separator, *"\t;,")
        if any(_key(cell) in _ID_NAMES for cell in next(split([line], separator), ()))
    )
    separator = next(parting, sheet.separator)
    return separator, split(chain(head, sheet.lines), separator)


def _below_header(
    lines: list[tuple[int, list[str]]], path: Path
) -> tuple[list[str], list[str], list[tuple[int, list[str]]]]:
    """The headings as typed and as keys, and the rows below. Titles and remarks are left out."""
    for at, (_, cells) in enumerate(lines[:_MOST_TITLES]):
        keys = list(map(_key, cells))
        if any(name in keys for name in _ID_NAMES):
            if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
                raise InputError(f'{path.name} has two columns called "{twice[0]}".')
            below = [each for each in lines[at + 1 :] if not each[1][0].startswith("# ")]
            return list(map(tidy, cells)), keys, [each for each in below if each[1] != cells]
    raise InputError(
        f'{path.name} has no column "id". A manifest has the columns id and exam, and may have '
        "mask, segment, times and any others."
    )


def _located(folder: Path, cell: str) -> Path:
    """A table that was written on Windows has backslashes."""
    path = folder / cell
    return path if path.exists() else folder / cell.replace("\\", "/")


def _exam_paths(path: Path, layouts: DataSetLayouts) -> list[Path]:
    """A path, a wildcard, or the part that the names of a data set's phases start with."""
    if path.exists():
        return [path]
    pattern = glob.escape(str(path)).replace("[*]", "*").replace("[?]", "?")
    matches = sorted(glob.glob(pattern))  # noqa: PTH207
    return list(map(Path, matches)) or layouts.phases_in(path.parent, path.name)


def _exam_options(cell: Mapping[str, str], where: str) -> dict[str, Any]:
    def numbers(column: str, count: int | None = None) -> tuple[float, ...]:
        text = tidy(cell[column]).strip("[]()' ")
        # Commas part the numbers unless something else does; they are then decimal marks.
        parts = re.split(r"[;|]" if re.search("[;|]", text) else r",\s*", text)
        if count == 1 or re.search(r"[^,;|\s]\s+[^,;|\s]", text):
            parts = text.split()
        found = tuple(Numerals(certain=False).read(part.replace(",", ".")) for part in parts)
        if any(map(math.isnan, found)) or count not in (None, len(found)):
            wanted = {None: "a list of numbers", 1: "a number"}.get(count, f"{count} numbers")
            raise InputError(f'{where} has "{cell[column]}" for {column}, which is not {wanted}.')
        return found

    readers: dict[str, Callable[[], dict[str, Any]]] = {
        "times": lambda: {"times_s": numbers("times")},
        "injection": lambda: {"injection_s": numbers("injection", 1)[0]},
        "baseline_frames": lambda: {"baseline": int(numbers("baseline_frames", 1)[0])},
        "spacing": lambda: {"spacing_mm": numbers("spacing", 3)},
        "orientation": lambda: {"orientation": cell["orientation"]},
        "series": lambda: {"series": tuple(map(int, numbers("series")))},
        "choice": lambda: {"choice": cell["choice"]},
    }
    options: dict[str, Any] = {}
    for column in filter(cell.get, _EXAM_COLUMNS):
        options |= readers[column]()
    return options
