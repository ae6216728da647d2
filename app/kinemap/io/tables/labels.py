"""Classes that come in a file of their own."""

from pathlib import Path

from kinemap.errors import InputError
from kinemap.io.tables.layout import filled_width
from kinemap.io.tables.numerals import tidy
from kinemap.io.tables.sheets import open_sheet
from kinemap.io.tables.table import Table


def read_labels(path: Path, table: Table) -> list[str]:
    """Each row's label, from a list in the rows' order, or IDs, each with its label."""
    with open_sheet(path, spaces=False) as sheet:
        rows = [list(map(tidy, row[:width])) for row in sheet.rows if (width := filled_width(row))]
    if len(rows) == 1:
        rows = [[cell] for cell in (rows[0] if len(rows[0]) > 1 else rows[0][0].split())]
    if any(len(row) > 1 for row in rows) and (joined := _by_id(rows, path, table)) is not None:
        return joined
    labels = [row[-1] for row in rows]
    if len(labels) == len(table) + 1 and labels[0] not in labels[1:]:
        return labels[1:]
    if len(labels) != len(table):
        raise InputError(
            f"{path.name} has {len(labels):,} labels for the {len(table):,} rows of "
            f"{table.path.name}."
        )
    return labels


def _by_id(rows: list[list[str]], path: Path, table: Table) -> list[str] | None:
    """None if no column of the table holds the IDs."""
    known = {row[0]: row[-1] if len(row) > 1 else "" for row in rows}
    for column, cells in table.texts.items():
        absent = [row for row, cell in enumerate(cells) if tidy(cell) not in known]
        if not absent:
            return [known[tidy(cell)] for cell in cells]
        if 2 * len(absent) < len(cells):
            raise InputError(
                f'{path.name} has no label for "{cells[absent[0]]}", which is in '
                f"{table.row_name(absent[0])}, {table.column_name(column)} of {table.path.name}."
            )
    return None
