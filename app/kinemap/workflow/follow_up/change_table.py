"""A comparison's numbers as a CSV file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinemap.imaging.follow_up.figures import ChangeRow, figures, recist, rule_of
from kinemap.imaging.follow_up.series import VisitSeries
from kinemap.io.csv_output import write_csv

_HEADER = "lesion,quantity,unit,prior,current,change,change_unit,motion_corrected,rule,notes,recist"


def write_changes(path: Path, series: VisitSeries) -> None:
    """A row for each lesion and quantity, and for each tile that it uses. No name or date.

    `prior` is the first visit. Those between it and the current one have the last columns.
    """
    between = [f"visit_{number}" for number in range(2, len(series.visits))]
    write_csv(path, [*_HEADER.split(","), *between], _rows(series))


def _rows(series: VisitSeries) -> Iterator[list[object]]:
    corrected = series.visits[-1].case.exam.motion_corrected
    for change in series.changes:
        notes = " ".join(filter(None, [series.doubt, change.note, *series.cautions]))
        rows = [(row, row.change, "points" if row.unit == "%" else "%") for row in figures(change)]
        about = [rule_of(change), notes, recist(change)]
        for row, amount, unit in rows:
            yield _row(change.name, row, amount, [unit, corrected, *about])
        tiles = sum(at.tiles_cc for at in change.visits if at)
        for tile in np.flatnonzero(tiles) if all(change.seen_at) else ():
            each_cc = tuple(float(at.tiles_cc[tile]) if at else 0.0 for at in change.visits)
            row = ChangeRow(f"Tile {tile + 1}", "cc", each_cc)
            yield _row(
                change.name, row, each_cc[-1] - each_cc[0], ["cc", corrected, "", series.doubt, ""]
            )


def _row(lesion: str, row: ChangeRow, change: float | None, about: list[object]) -> list[object]:
    first, *between, now, change = (
        None if each is None else round(each, 4) for each in (*row.values, change)
    )
    return [lesion, row.label, row.unit, first, now, change, *about, *between]
