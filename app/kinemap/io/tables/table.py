"""A table as it was read: every row, and every column as numbers or as text."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kinemap.arrays import Array, Doubles
from kinemap.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of a file's table, and where they came from.

    numbers: (rows, columns), NaN where a cell holds none.
    numeric: (columns,), those that are meant to hold numbers.
    texts: the cells of each column that holds anything but numbers and gaps, or that names rows.
    faults: for a numeric column, the first row whose cell is neither a number nor a gap.
    lines: (rows,), each row's number in the file, from 1; its column's, if `transposed`.
    """

    path: Path
    names: tuple[str, ...]
    has_header: bool
    numbers: Doubles
    numeric: Array
    texts: dict[int, list[str]]
    faults: dict[int, int]
    lines: Array
    transposed: bool
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, name: str) -> int:
        """The index of a column, given its name in any letter case or its number from 1."""
        if (found := self.find(name)) is not None:
            return found
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        known = ", ".join(f'"{each}"' for each in self.names[:12]) + ", …" * (len(self.names) > 12)
        choice = f"Its columns are {known}." if self.has_header else "It has no header."
        raise InputError(
            f'{self.path.name} has no column "{name}". {choice} Give a name, or a number from 1 '
            f"to {len(self.names)}."
        )

    def find(self, name: str) -> int | None:
        """The column of that name, or None. Case counts only between names such as "t" and "T"."""
        name = name.strip()
        return self._places.get(name, self._places.get(name.casefold()))

    @cached_property
    def _places(self) -> dict[str, int]:
        exact = {name: at for at, name in enumerate(self.names)}
        return {name.casefold(): at for name, at in exact.items()} | exact

    def cell(self, row: int, column: int) -> str:
        if column in self.texts:
            return self.texts[column][row]
        return spelt(float(self.numbers[row, column]))

    def cells(self, column: int) -> list[str]:
        return self.texts.get(column) or list(map(spelt, self.numbers[:, column].tolist()))

    def row_name(self, row: int) -> str:
        return f"{'column' if self.transposed else 'row'} {self.lines[row]}"

    def column_name(self, column: int) -> str:
        name, kind = self.names[column], "row" if self.transposed else "column"
        return f"{kind} {column + 1}" if name == unnamed(column) else f'{kind} "{name}"'


def unnamed(column: int) -> str:
    return f"column {column + 1}"


def spelt(number: float) -> str:
    return "" if math.isnan(number) else repr(number).removesuffix(".0")
