"""Finding the column whose repeated IDs mark several rows of one patient or sample.

Such rows resemble each other whatever their class. If they voted for each other, even noise would
seem to predict the classes, so they are held out together without being asked for.
"""

import re

import numpy as np

from kinemap.arrays import Array
from kinemap.io.tables.layout import ID_NAME, SUBJECT_NAME
from kinemap.io.tables.table import Table
from kinemap.workflow.tables.classes import MOST_GUESSED_CLASSES, Classes, column_classes

_NO_IDENTITY = re.compile(r"(replicate|batch|row).*|(.*[ _.-])?date([ _.-].*)?", re.I)
_FEWEST_GROUPS = 5


def guess_group(table: Table, rows: Array, columns: list[int], labels: Classes) -> int | None:
    """Which of `columns`, none of them a feature, holds IDs that repeat among the `rows`.

    A patient's ID comes before other IDs, and those before any text of many different values.
    Of equals, the one with the largest groups is the safest.
    """
    found = []
    for column in columns:
        name = table.names[column]
        rank = 0 if SUBJECT_NAME.fullmatch(name) else 1 if ID_NAME.fullmatch(name) else 2
        if _NO_IDENTITY.fullmatch(name) or (rank == 2 and table.numeric[column]):
            continue
        cells = table.texts.get(column)
        if cells is not None and len(set(cells)) == len(cells):
            continue
        codes = column_classes(table, column).codes[rows]
        codes = codes[codes >= 0]
        count = len(np.unique(codes))
        # A column of few values names sites, sides or the classes again, unless its heading says
        # that they are patients.
        fewest = (2, _FEWEST_GROUPS, MOST_GUESSED_CLASSES + 1)[rank]
        if max(fewest, len(labels.names) + 1) <= count < len(codes):
            found.append((rank, count, column))
    return min(found)[2] if found else None


def group_codes(table: Table, rows: Array, column: int) -> Array:
    """(n,): a number for each row's group. A row without an ID is a group of its own."""
    codes = column_classes(table, column).codes[rows]
    return np.where(codes < 0, len(table) + np.arange(len(rows)), codes)
