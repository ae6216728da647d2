"""Classes that come in a file of their own."""

from pathlib import Path

from kinemap.errors import InputError
from kinemap.io.tables.layout import ID_NAME, LABEL_NAME, filled_width
from kinemap.io.tables.numerals import tidy
from kinemap.io.tables.sheets import open_sheet
from kinemap.io.tables.table import Table


def read_labels(path: Path, table: Table) -> list[str]:
    """Each row's label, from a list in the rows' order, or IDs, each with its label."""
    with open_sheet(path, spaces=False) as sheet:
        rows = [list(map(tidy, row[:width])) for row in sheet.rows if (width := filled_width(row))]
    if len(rows) == 1:
        rows = [[cell] for cell in (rows[0] if len(rows[0]) > 1 else rows[0][0].split())]
    width = max(map(len, rows), default=1)
    named = (at for at, name in enumerate(rows[0] if rows else ()) if LABEL_NAME.fullmatch(name))
    place = next(named, width - 1)
    labels = [row[place] if place < len(row) else "" for row in rows]
    if width > 1:
        ids = [row[0 if place else 1] if len(row) > 1 or place else "" for row in rows]
        if (joined := _by_id(ids, labels, path, table)) is not None:
            return joined
    if len(labels) == len(table) + 1 and labels[0] not in labels[1:]:
        return labels[1:]
    if len(labels) != len(table):
        raise InputError(
            f"{path.name} has {len(labels):,} labels for the {len(table):,} rows of "
            f"{table.path.name}."
        )
    return labels


def _by_id(ids: list[str], labels: list[str], path: Path, table: Table) -> list[str] | None:
    """None if the table has no IDs."""
    known = dict(zip(ids, labels, strict=True))
    gaps = []
    for column in sorted({0, *table.texts}):
        cells = list(map(tidy, table.cells(column)))
        if cells == ids[-len(cells) :]:
            return labels[-len(cells) :]
        # Small whole numbers in a feature could pass for IDs, but would repeat.
        if column not in table.texts and len(set(cells)) < len(cells):
            continue
        absent = [row for row, cell in enumerate(cells) if cell not in known]
        if not absent:
            for name, label in zip(ids, labels, strict=True):
                if known[name] != label:
                    raise InputError(f'{path.name} gives "{name}" two different labels.')
            return [known[cell] for cell in cells]
        if 2 * len(absent) < len(cells) or ID_NAME.fullmatch(table.names[column]):
            gaps.append((len(absent), absent[0], column))
    if gaps:
        _, row, column = min(gaps)
        raise InputError(
            f'{path.name} has no label for "{table.cell(row, column)}", which is in '
            f"{table.row_name(row)}, {table.column_name(column)} of {table.path.name}."
        )
    return None
