"""Labels that come in a file of their own: a plain list, or a column of a clinical sheet."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, zip_longest
from pathlib import Path

from kinemap.errors import InputError
from kinemap.io.tables.layout import ID_NAME, LABEL_NAME, filled_width
from kinemap.io.tables.numerals import looks_like_number, tidy
from kinemap.io.tables.sheets import open_sheet
from kinemap.io.tables.table import Table

_MOST_TITLES = 10


class UnnamedLabels(InputError):
    """The file has several `columns`, and the user must say which one holds the classes."""

    def __init__(self, path: Path, columns: list[str]) -> None:
        super().__init__(
            f"{path.name} has {len(columns)} columns, and does not say which holds the classes. "
            f"Name one of {_quoted(columns)} as the label."
        )
        self.columns = columns


def read_labels(path: Path, table: Table, column: str | None = None) -> list[str]:
    """Each row's label, from a list in the rows' order, or from a sheet that is joined by ID.

    `column` picks the sheet's column of labels, by its name or its number from 1.
    """
    with open_sheet(path, spaces=False) as sheet:
        rows = [list(map(tidy, row[:width])) for row in sheet.rows if (width := filled_width(row))]
    if not rows:
        raise InputError(f"{path.name} is empty.")
    if len(rows) == 1:
        rows = [[cell] for cell in (rows[0] if len(rows[0]) > 1 else rows[0][0].split())]
    elif all(len(row) == 1 and " " in row[0] for row in rows) and _all_differ(r[0] for r in rows):
        rows = [row[0].split(maxsplit=1) for row in rows]
    columns = [list(cells) for cells in zip_longest(*_below_titles(rows, column), fillvalue="")]
    labels = columns.pop(_named(columns, column, path) if column else _label_place(columns, path))
    if columns and (joined := _by_id(_ids(columns, table), labels, path, table)) is not None:
        return joined
    headed = len(labels) == len(table) + 1 or any(map(LABEL_NAME.fullmatch, labels[:1]))
    headed |= bool(column and not column.isdecimal())
    if headed and labels[0] not in labels[1:]:
        labels = labels[1:]
    if len(labels) != len(table):
        raise InputError(
            f"{path.name} has {len(labels):,} labels for the {len(table):,} rows of "
            f"{table.path.name}."
        )
    return labels


def _below_titles(rows: list[list[str]], heading: str | None) -> list[list[str]]:
    """The rows from the one with that `heading`, or else without lone cells above the columns."""
    for at, row in enumerate(rows[:_MOST_TITLES] if heading and not heading.isdecimal() else ()):
        if len(row) > 1 and tidy(heading or "").casefold() in map(str.casefold, row):
            return rows[at:]
    first = next((at for at, row in enumerate(rows[:_MOST_TITLES]) if len(row) > 1), 0)
    return rows[first:] if 2 * sum(len(row) > 1 for row in rows) > len(rows) else rows


def _named(columns: list[list[str]], name: str, path: Path) -> int:
    headings = ["".join(cells[:1]) for cells in columns]
    if (wanted := tidy(name).casefold()) in (folded := [each.casefold() for each in headings]):
        return folded.index(wanted)
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return int(name) - 1
    raise InputError(f'{path.name} has no column "{name}". Its columns are {_quoted(headings)}.')


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:12]) + ", …" * (len(names) > 12)


def _ids(columns: list[list[str]], table: Table) -> list[str]:
    """The column that shares most IDs with the table, or else the one that looks most like IDs."""
    known = set(map(tidy, chain(*map(table.cells, {0, *table.texts})))) - {""}

    def merit(cells: list[str]) -> tuple[int, ...]:
        distinct = set(cells)
        shared = len(distinct & known)
        named = bool(ID_NAME.fullmatch(cells[0]))
        # Ages and scores can match a few numbered IDs by chance.
        return (
            shared * (named or 2 * len(distinct) > len(cells)),
            named,
            len(distinct),
            bool(cells[0]),
        )

    return max(columns, key=merit)


def _all_differ(cells: Iterable[str]) -> bool:
    return max(Counter(cells).values(), default=1) == 1


def _label_place(columns: list[list[str]], path: Path) -> int:
    """The column that is named as one of classes, or else the only one whose cells repeat."""
    if len(columns) == 1:
        return 0
    named = [at for at, cells in enumerate(columns) if LABEL_NAME.fullmatch(cells[0])]
    free = [at for at, cells in enumerate(columns) if not ID_NAME.fullmatch(cells[0])]
    repeating = [at for at in free if not _all_differ(columns[at][1:])]
    # In a clinical sheet, a column of measurements could be the label just as well.
    measured = [at for at in free if columns[at][0] and looks_like_number(columns[at][-1])]
    if named or (len(repeating) == 1 and (len(columns) == 2 or {*measured} <= {*repeating})):
        return (named or repeating)[0]
    if len(columns) > 2:
        raise UnnamedLabels(path, [cells[0] for cells in columns])
    return max(free, default=1)


def _by_id(ids: list[str], labels: list[str], path: Path, table: Table) -> list[str] | None:
    """The label of each of the table's rows, joined by ID. None if the table has no IDs."""
    known = dict(zip(ids, labels, strict=True))
    gaps = []
    for column in sorted({0, *table.texts}):
        cells = list(map(tidy, table.cells(column)))
        if cells == ids[-len(cells) :]:
            return labels[-len(cells) :]
        # Small whole numbers in a feature could pass for IDs, but would repeat.
        if column not in table.texts and not _all_differ(cells):
            continue
        absent = [row for row, cell in enumerate(cells) if cell not in known]
        if not absent:
            for name, label in zip(ids, labels, strict=True):
                if known[name] != label:
                    raise InputError(f'{path.name} gives "{name}" two different labels.')
            return [known[cell] for cell in cells]
        # Names on both sides that do not match are no reason to trust the order of the rows.
        worded = not (table.numeric[column] or looks_like_number(ids[-1])) and _all_differ(cells)
        if worded or 2 * len(absent) < len(cells) or ID_NAME.fullmatch(table.names[column]):
            gaps.append((len(absent), absent[0], column))
    if gaps:
        _, row, column = min(gaps)
        raise InputError(
            f'{path.name} has no label for "{table.cell(row, column)}", which is in '
            f"{table.row_name(row)}, {table.column_name(column)} of {table.path.name}."
        )
    return None
