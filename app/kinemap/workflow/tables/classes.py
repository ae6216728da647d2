"""A column's cells as classes, and which column holds the classes when nobody says."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.io.tables.layout import ID_NAME, LABEL_NAME
from kinemap.io.tables.numerals import UNKNOWN, Numerals, tidy
from kinemap.io.tables.table import Table, spelt

MOST_GUESSED_CLASSES = 12
LIKELY_LABELS = {"y", "group", "type"}
"""Names that stand for classes if their column looks like it."""


@dataclass(frozen=True, eq=False)
class Classes:
    """The class of each row: `codes` (n,) index `names`, or are -1 where it is not known."""

    title: str
    names: tuple[str, ...]
    codes: Array

    def name(self, row: int) -> str:
        return self.names[self.codes[row]] if self.codes[row] >= 0 else ""

    def take(self, rows: Array) -> "Classes":
        return Classes(self.title, self.names, self.codes[rows])

    @cached_property
    def amounts(self) -> Doubles:
        """(n,): each row's class read as a number, or NaN."""
        numerals = Numerals.of(self.names[:200], ";")
        return np.asarray(np.array([*map(numerals.read, self.names), math.nan])[self.codes])

    @property
    def continuous(self) -> bool:
        """Whether these are measurements, such as ages or survival times, and no classes.

        Many whole numbers are classes only if they count up from 0 or 1 and each has several rows,
        or if they are headed as classes.
        """
        known = self.codes >= 0
        values, sizes = np.unique(self.amounts[known], return_counts=True)
        if not len(values) or 10 * np.isnan(self.amounts[known]).sum() > known.sum():
            return False
        if (values != np.round(values))[~np.isnan(values)].any():
            return len(values) > min(MOST_GUESSED_CLASSES, known.sum() / 2)
        counted = values[0] in (0, 1) and (np.diff(values) == 1).all() and sizes.min() > 1
        headed = self.title.casefold().startswith("class") and 2 * len(values) <= known.sum()
        return len(values) > MOST_GUESSED_CLASSES and not (counted or headed)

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
    if named := [column for column in free if LABEL_NAME.fullmatch(table.names[column])]:
        # PyRadiomics' "Label" is the value of the mask, the same in every row.
        return next((at for at in named if len(column_classes(table, at).names) > 1), named[0])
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
