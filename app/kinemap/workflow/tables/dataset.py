"""Which of a table's columns are features, classes and names, and which rows can be placed."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np

from kinemap.arrays import Array, Doubles
from kinemap.errors import InputError
from kinemap.io.tables.labels import read_labels
from kinemap.io.tables.layout import ID_NAME, LABEL_NAME, RUN_DETAIL, SAMPLE_NAME
from kinemap.io.tables.numerals import looks_like_number
from kinemap.io.tables.table import Table, unnamed
from kinemap.learning.projection.projector import Projector
from kinemap.workflow.tables.classes import (
    Classes,
    classes_of,
    codes_classes,
    column_classes,
    guess_label,
)
from kinemap.workflow.tables.notes import class_notes, gap_notes, gap_words, listed
from kinemap.workflow.tables.replicates import group_codes, guess_group

_LARGEST = 1e100
_RISING_ROWS = 20
"""So many whole numbers seldom rise without a repeat, unless they are IDs."""


class BadCell(InputError):
    """A cell that is no number. The table could be projected without its `column`, a name."""

    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column


@dataclass(frozen=True)
class Roles:
    """What the user says about the columns, each by its name or number.

    For `label` and `group`, None guesses the column and "" means none. With a `labels_file`,
    `label` is a column of that file. `ignored` may also hold patterns, such as "wavelet*".
    """

    label: str | None = None
    labels_file: Path | None = None
    group: str | None = None
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table whose columns have their roles.

    `values` (n, d) are the table's `rows` that can be placed, at its columns `features`.
    They are NaN at gaps. `labels` has a class for every row of the table. If the label is a
    continuous quantity, it is in `target` instead. `groups` (n,) are from the `group_column`.
    """

    table: Table
    rows: Array
    features: Array
    values: Doubles
    label_column: int | None
    labels: Classes | None
    target: Classes | None
    group_column: int | None
    groups: Array | None
    notes: tuple[str, ...]

    @cached_property
    def classes(self) -> Classes | None:
        return self.labels and self.labels.take(self.rows)

    @cached_property
    def other_columns(self) -> list[int]:
        """Those that are not features, such as names and classes."""
        return sorted(set(range(len(self.table.names))) - set(self.features.tolist()))

    def remarks(self) -> dict[int, str]:
        """For each row of the table that has gaps, what became of it."""
        table, placed = self.table, np.zeros(len(self.table), bool)
        placed[self.rows] = True
        gaps = np.isnan(table.numbers)[:, self.features]
        rows = np.flatnonzero(gaps.any(axis=1))
        firsts, counts = self.features[gaps[rows].argmax(axis=1)], gaps[rows].sum(axis=1)
        return {
            row: ("Filled in: " if placed[row] else "Not placed: ") + gap_words(table, first, count)
            for row, first, count in zip(rows.tolist(), firsts, counts, strict=True)
        }


def make_dataset(table: Table, roles: Roles, like: Projector | None = None) -> Dataset:
    """Give each column its role. `like` fixes the features, to lay a table on that projection."""
    group = table.column(roles.group) if roles.group else None
    details = [at for at, name in enumerate(table.names) if RUN_DETAIL.fullmatch(name)]
    taken = {*details}.union(*(_matching(table, name) for name in roles.ignored))
    taken |= set() if group is None else {group}
    label = table.column(roles.label) if roles.label and roles.labels_file is None else None
    numeric = np.flatnonzero(table.numeric).tolist()
    aside = {at for at in numeric if _names_rows(table, at)}
    notes = list(table.notes)
    guess = roles.labels_file is None and roles.label is None
    if guess and like is None:
        label = guess_label(table, _placeable(table, np.array(numeric, int)), taken | aside)
        if label is not None and not LABEL_NAME.fullmatch(table.names[label]):
            notes.append(f"The classes were taken from {table.column_name(label)}.")
    elif guess and like and like.label and (like.named or len(table.names) > len(like.features)):
        label = table.find(like.label)
    labels = None if label is None else column_classes(table, label)
    if roles.labels_file is not None:
        labels = classes_of(
            roles.label or "label", read_labels(roles.labels_file, table, roles.label)
        )
    offered = [at for at in numeric if at not in taken and at != label]
    aside |= {at for at in offered if LABEL_NAME.fullmatch(table.names[at])}
    aside |= {at for at in offered if labels and codes_classes(table, at, labels)}
    free = np.array([at for at in offered if at not in aside])
    if like is not None:
        features = _matched(table, free, like)
    elif not len(free):
        raise InputError(f"{table.path.name} has no columns of numbers to project.")
    else:
        known = ~np.isnan(table.numbers)[:, free]
        full = 2 * known.sum(axis=0) >= known.any(axis=1).sum()
        features = free[full | np.isin(free, list(table.faults))]
        if len(sparse := np.setdiff1d(free, features)):
            notes.append(f"Left out, being mostly empty: {listed(sparse, table.column_name)}.")
        if others := [at for at in offered if at in aside]:
            notes.append(f"Left out, being IDs or classes: {listed(others, table.column_name)}.")
        if details:
            notes.append(f"Left out, being PyRadiomics' own: {listed(details, table.column_name)}.")
        unused = (at for at in table.texts if at != label and at not in taken)
        if words := [at for at in unused if _holds_numbers(table, at)]:
            notes.append(f"Left out, being mostly text: {listed(words, table.column_name)}.")
    _check_cells(table, features)
    rows = _placeable(table, features)
    values = np.ascontiguousarray(table.numbers[:, features])
    values = values if len(rows) == len(table) else values[rows]
    notes += gap_notes(table, rows, features, values)
    target = None
    if labels is not None and labels.continuous:
        notes.append(f'"{labels.title}" is continuous, so it is a colour scale with no accuracy.')
        labels, target = None, labels
    if labels is not None:
        notes += class_notes(table, rows, labels.take(rows))
    if labels is not None and roles.group is None:
        used = {*features.tolist(), *details, label}
        others = [at for at in range(len(table.names)) if at not in used]
        if (group := guess_group(table, rows, others, labels)) is not None:
            notes.append(f"Rows with one ID in {table.column_name(group)} are held out together.")
    groups = None if group is None else group_codes(table, rows, group)
    return Dataset(
        table, rows, features, values, label, labels, target, group, groups, tuple(notes)
    )


def _matching(table: Table, pattern: str) -> list[int]:
    """The column of that name or number, or else all that match it with * and ? as wildcards."""
    if table.find(pattern) is not None or not set(pattern) & set("*?["):
        return [table.column(pattern)]
    names = [name.casefold() for name in table.names]
    if found := [at for at, name in enumerate(names) if fnmatchcase(name, pattern.casefold())]:
        return found
    raise InputError(f'No column of {table.path.name} matches "{pattern}".')


def _names_rows(table: Table, column: int) -> bool:
    """A numeric column of IDs: by its name, or whole numbers in a first column that counts.

    Row numbers of pandas and R have no heading, or "X", and lose their order in a random split.
    """
    name, values = table.names[column], table.numbers[:, column]
    if SAMPLE_NAME.fullmatch(name):
        return True
    named = ID_NAME.fullmatch(name) or (column == 0 and table.has_header and name == unnamed(0))
    if not (named or column == 0 or name == "X") or np.any(np.abs(values - np.round(values)) > 0):
        return False
    if named:
        return True
    if name == "X" and table.find("Y") is None:
        return column < 2 and len(np.unique(values)) == len(values) >= _RISING_ROWS
    steps = np.diff(values)
    counts = (steps > 0).all() if len(values) >= _RISING_ROWS else (steps == 1).all()
    return column == 0 and len(values) > 5 and bool(counts)


def _holds_numbers(table: Table, column: int) -> bool:
    """Text with some numbers in it may have been meant as a feature."""
    named = table.numeric[column] or ID_NAME.fullmatch(table.names[column])
    return not named and any(cell[:1].isdigit() for cell in table.texts[column][:100])


def _placeable(table: Table, features: Array) -> Array:
    """Rows that have at least half of the features."""
    known = (~np.isnan(table.numbers))[:, features].sum(axis=1)
    return np.flatnonzero(2 * known >= max(1, known.max()))


def _matched(table: Table, free: Array, like: Projector) -> Array:
    if like.named and table.has_header:
        found = [table.find(name) for name in like.features]
        if None in found:
            name = like.features[found.index(None)]
            raise InputError(
                f'{table.path.name} has no column "{name}", which the projection uses.'
            )
        return np.array(found)
    if len(free) == len(like.features):
        return free
    found = [table.find(name) for name in like.features]
    if like.named or None in found:
        raise InputError(
            f"{table.path.name} has {len(free):,} columns of numbers, but the projection uses "
            f"{len(like.features):,}. Without a header on both, they are matched in order."
        )
    return np.array(found)


def _check_cells(table: Table, features: Array) -> None:
    for column in features.tolist():
        row, cause = table.faults.get(column), "is not a number. Correct it, or empty the cell"
        if row is None and not table.numeric[column] and any(table.texts.get(column, ())):
            row = next(at for at, cell in enumerate(table.texts[column]) if cell)
        if row is None and (huge := np.abs(table.numbers[:, column]) > _LARGEST).any():
            row, cause = int(huge.argmax()), "is too large to compute with"
        elif row is not None and looks_like_number(table.cell(row, column)):
            cause = "cannot be read as one finite number for certain. Write it plainly, as -1234.5"
        if row is not None:
            place = f"{table.path.name}, {table.row_name(row)}, {table.column_name(column)}"
            raise BadCell(
                f'{place}: "{table.cell(row, column)[:40]}" {cause}.', table.names[column]
            )
