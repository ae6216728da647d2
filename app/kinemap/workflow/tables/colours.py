"""Colours for a table's rows, by class or by any other column, with their legend."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array, Bytes, Doubles
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.base import Colour, Key, Legend
from kinemap.workflow.tables.classes import Classes, column_classes
from kinemap.workflow.tables.dataset import Dataset

# The first five are Okabe and Ito's, which part with any colour vision. Yellow is the selection's.
CLASS_COLOURS: tuple[Colour, ...] = (
    (86, 180, 233),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (70, 96, 220),
    (150, 200, 70),
    (220, 50, 90),
    (150, 100, 230),
    (150, 105, 70),
    (60, 210, 200),
    (255, 170, 150),
)
_STEPS = 32
_RAMP = palette.shades(palette.AMOUNT, _STEPS + 6)[6:]


@dataclass(frozen=True, eq=False)
class RowColours:
    """`rows` (n, 4) and `test` (m, 4) are RGBA for the placed rows of the two tables."""

    rows: Bytes
    test: Bytes | None
    legend: Legend


def colour_rows(dataset: Dataset, test: Dataset | None, column: int | None = None) -> RowColours:
    """By a column of the dataset's table, or else by class or continuous target."""
    table = dataset.table
    if column in (None, dataset.label_column) and dataset.target is not None:
        unseen = None
        if test is not None:
            own = test.target or test.labels
            unseen = own.amounts[test.rows] if own else np.full(len(test.rows), np.nan)
        return _by_amount(dataset.target.title, dataset.target.amounts[dataset.rows], unseen)
    if column is None or column == dataset.label_column:
        return _by_class(dataset, dataset.classes, test, test.classes if test else None)
    other = test.table.find(table.names[column]) if test else None
    if table.numeric[column]:
        values = table.numbers[dataset.rows, column]
        unseen = None if test is None else np.full(len(test.rows), np.nan)
        if test is not None and other is not None:
            unseen = test.table.numbers[test.rows, other]
        return _by_amount(table.names[column], values, unseen)
    truth = None
    if test is not None and other is not None:
        truth = column_classes(test.table, other).take(test.rows)
    return _by_class(dataset, column_classes(table, column).take(dataset.rows), test, truth)


def _by_class(
    dataset: Dataset, classes: Classes | None, test: Dataset | None, truth: Classes | None
) -> RowColours:
    classes = classes or Classes("", ("all rows",), np.zeros(len(dataset.rows), np.int64))
    sizes = np.bincount(classes.codes + 1, minlength=len(classes.names) + 1)[1:]
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(len(CLASS_COLOURS), (sizes > 0).sum())])
    colours = np.full((len(classes.names) + 1, 4), (*palette.NEUTRAL, 255), np.uint8)
    colours[shown] = palette.table(CLASS_COLOURS)[: len(shown)]
    keys = [
        Key(f"{classes.names[code][:40]} ({sizes[code]:,})", (colour,))
        for code, colour in zip(shown, CLASS_COLOURS, strict=False)
    ]
    if rest := len(classes.codes) - sizes[shown].sum():
        keys.append(Key(f"other or none ({rest:,})", (palette.NEUTRAL,)))
    unseen = None
    if test is not None:
        codes = np.full(len(test.rows), -1) if truth is None else truth.codes_among(classes)
        unseen = colours[np.minimum(codes, len(classes.names))]
    return RowColours(colours[classes.codes], unseen, Legend(classes.title[:40], tuple(keys), ""))


def _by_amount(title: str, values: Doubles, unseen: Doubles | None) -> RowColours:
    known = values[~np.isnan(values)]
    low, high = np.percentile(known, (1, 99), method="nearest") if len(known) else (0, 0)
    colours = palette.table([*_RAMP, palette.NEUTRAL])

    def look_up(amounts: Array) -> Bytes:
        steps = np.clip((amounts - low) / (high - low or 1) * _STEPS, 0, _STEPS - 1)
        return np.asarray(colours[np.nan_to_num(steps, nan=_STEPS).astype(np.intp)])

    keys = [Key("", _RAMP, (f"{low:.4g}", f"{high:.4g}"))]
    keys += [Key("no number", (palette.NEUTRAL,))] * (len(known) < len(values))
    test = None if unseen is None else look_up(unseen)
    return RowColours(look_up(values), test, Legend(title[:40], tuple(keys), ""))
