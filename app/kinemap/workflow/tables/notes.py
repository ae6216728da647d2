"""What the user is told about rows and columns that were not taken as they stood."""

from collections.abc import Callable, Sequence

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.io.tables.table import Table
from kinemap.workflow.tables.classes import Classes

_MOST_LISTED = 6


def gap_words(table: Table, first: int, count: int) -> str:
    others = f" and {count - 1:,} more" * bool(count > 1)
    return f"no number in {table.column_name(first)}{others}"


def gap_notes(table: Table, rows: Array, features: Array, values: Doubles) -> list[str]:
    def gap(row: int) -> str:
        empty = features[np.isnan(table.numbers[row, features])]
        why = table.find("reason")
        reason = "" if why is None else table.cell(row, why).rstrip(".")
        return f"{table.row_name(row)} ({reason or gap_words(table, empty[0], len(empty))})"

    notes = []
    if len(rows) < len(table):
        left = np.setdiff1d(np.arange(len(table)), rows)
        notes.append(f"Not placed, as most of their cells are empty: {listed(left, gap)}.")
    if len(patched := rows[np.isnan(values).any(axis=1)]):
        notes.append(f"Empty cells were filled with the column's median: {listed(patched, gap)}.")
    return notes


def class_notes(table: Table, rows: Array, classes: Classes) -> list[str]:
    notes = []
    if len(unknown := rows[classes.codes < 0]):
        notes.append(
            f"With no class, and so not in the accuracy: {listed(unknown, table.row_name)}."
        )
    sizes = np.bincount(classes.codes + 1)[classes.codes + 1]
    if len(alone := np.flatnonzero((sizes == 1) & (classes.codes >= 0))):

        def single(at: int) -> str:
            return f'"{classes.names[classes.codes[at]]}" in {table.row_name(rows[at])}'

        notes.append(f"Classes of one row, which may be misspelt: {listed(alone, single)}.")
    return notes


def new_class_notes(known: Classes, truth: Classes) -> list[str]:
    new = np.unique(truth.codes[truth.codes_among(known) >= len(known.names)])
    names = listed(new, lambda code: f'"{truth.names[code]}"')
    return [f"Classes that the first table lacks, and so count as wrong: {names}."] * bool(len(new))


def listed(items: Sequence[int] | Array, name: Callable[[int], str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" * (len(items) > _MOST_LISTED)
    return ", ".join(map(name, items[:_MOST_LISTED])) + more
