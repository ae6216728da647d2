"""A column's cells as classes, and which column holds the classes when nobody says."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array
from kinemap.io.tables.layout import ID_NAME, LABEL_NAME
from kinemap.io.tables.numerals import UNKNOWN, Numerals, tidy
from kinemap.io.tables.table import Table, spelt

MOST_GUESSED_CLASSES = 12
LIKELY_LABELS = {"y", "group", "type"}
"""Names that stand for classes if their column looks like it."""


@dataclass(frozen=True, eq=False)
class Classes:
    """`codes` (n,) index `names`, or are -1 where the class is not known."""

    title: str
    names: tuple[str, ...]
    codes: Array

    def name(self, row: int) -> str:
        return self.names[self.codes[row]] if self.codes[row] >= 0 else ""

    def take(self, rows: Array) -> "Classes":
        return Classes(self.title, self.names, self.codes[rows])

    def codes_among(self, other: "Classes") -> Array:
        """The codes as `other` numbers them. Classes that it lacks follow its own."""
        known = {_key(name): code for code, name in enumerate(other.names)}
        codes = [known.get(_key(name), len(known) + at) for at, name in enumerate(self.names)]
        return np.asarray(np.array([*codes, -1])[self.codes])


def classes_of(title: str, cells: Sequence[str]) -> Classes:
    """Letter case and the spelling of numbers do not part classes. The commonest spelling shows."""
    keys = {cell: _key(cell) for cell, _ in Counter(cells).most_common()}
    spellings = {key: tidy(cell) for cell, key in reversed(keys.items()) if key is not None}
    order = sorted(spellings)
    codes = {key: code for code, key in enumerate(order)}
    by_cell = {cell: -1 if key is None else codes[key] for cell, key in keys.items()}
    names = tuple(spellings[key] if key[1] else spelt(key[0]) for key in order)
    return Classes(title, names, np.fromiter(map(by_cell.__getitem__, cells), np.int64, len(cells)))


def column_classes(table: Table, column: int) -> Classes:
    if column in table.texts:
        return classes_of(table.names[column], table.texts[column])
    values, codes = np.unique(table.numbers[:, column], return_inverse=True)
    codes[np.isnan(values)[codes]] = -1
    return Classes(
        table.names[column], tuple(map(spelt, values[~np.isnan(values)].tolist())), codes
    )


def guess_label(table: Table, rows: Array, taken: set[int]) -> int | None:
    """A column named as one of classes; else the only one that looks like it on these `rows`."""
    free = [column for column in range(len(table.names)) if column not in taken]
    for column in free:
        if LABEL_NAME.fullmatch(table.names[column]):
            return column
    most = min(MOST_GUESSED_CLASSES, len(rows) // 2)
    some = rows[:: 1 + len(rows) // 5000]
    worded = [
        column
        for column in free
        if not (table.numeric[column] or ID_NAME.fullmatch(table.names[column]))
        and 2 <= len({_key(table.cell(row, column)) for row in some.tolist()} - {None}) <= most
    ]
    values = table.numbers[some]
    whole = np.flatnonzero((values == np.round(values)).all(axis=0)).tolist()
    few = [column for column in whole if 2 <= len(np.unique(values[:, column])) <= most]
    likely = LIKELY_LABELS - ({"y"} if table.find("x") is not None else set())
    for column in (*worded, *few):
        if column in free and len(free) > 2 and table.names[column].lower() in likely:
            return column
    if worded:
        return worded[0] if len(worded) == 1 else None
    alone = len(few) == 1 and len(free) > 2 and not table.has_header
    return few[0] if alone and few[0] in (free[0], free[-1]) else None


def codes_classes(table: Table, column: int, labels: Classes) -> bool:
    """Whether a column of numbers is the classes again, as "diagnosis_code" beside "diagnosis"."""
    name = table.names[column].casefold()
    if not (name in LIKELY_LABELS or LABEL_NAME.search(name) or labels.title.casefold() in name):
        return False
    own = column_classes(table, column)
    known = (own.codes >= 0) & (labels.codes >= 0)
    pairs = np.unique(own.codes[known] * len(labels.names) + labels.codes[known])
    return len(pairs) == len(own.names) == len(labels.names) < known.sum()


def _key(cell: str) -> tuple[float, str] | None:
    """Numbers sort by value, before words."""
    cell = tidy(cell).casefold()
    if cell in UNKNOWN:
        return None
    value = Numerals(certain=False).read(cell)
    return (math.inf, cell) if math.isnan(value) else (value, "")
