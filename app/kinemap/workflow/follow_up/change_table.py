"""A comparison's numbers, for the screen and for a file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from kinemap.imaging.follow_up.cautions import patient_doubt
from kinemap.imaging.follow_up.changes import Change, VisitLesion
from kinemap.imaging.kinetics.classes import PERSISTENT, PLATEAU, WASHOUT
from kinemap.io.csv_output import write_csv
from kinemap.workflow.follow_up.visits import FollowUp


class ChangeRow(NamedTuple):
    """`change` is in % of the prior for a volume in cc, and in points for a percentage."""

    name: str
    unit: str
    prior: float | None
    current: float | None
    change: float | None


def _share(kind: int) -> Callable[[VisitLesion], float | None]:
    return lambda found: (
        found.kinetics.shares_percent[kind] if found.kinetics.shares_percent else None
    )


_PERCENTAGES: dict[str, Callable[[VisitLesion], float | None]] = {
    "Early rise": lambda found: found.kinetics.mean.early_percent,
    "Wash-out": _share(WASHOUT),
    "Plateau": _share(PLATEAU),
    "Persistent": _share(PERSISTENT),
}


def figures(change: Change) -> list[ChangeRow]:
    found = []
    for name, quantity in (("Volume", "volume_cc"), ("FTV", "ftv_cc")):
        pairs = zip(change.amounts(quantity), (change.prior, change.current), strict=True)
        before, now = (amount if finding or change.seen else None for amount, finding in pairs)
        found.append(ChangeRow(name, "cc", before, now, change.percent(quantity)))
    for name, value in _PERCENTAGES.items():
        before, now = (value(each) if each else None for each in (change.prior, change.current))
        points = None if before is None or now is None else now - before
        found.append(ChangeRow(name, "%", before, now, points))
    return found


def rule_of(change: Change) -> str:
    """The thresholds and times, which are the same at both visits."""
    found = change.current or change.prior
    return f"{found.kinetics.rule}\nFTV: {found.ftv_rule}" if found else ""


def write_changes(path: Path, comparison: FollowUp) -> None:
    """A row for each lesion and quantity, and for each tile that it uses. No name or date."""
    header = "lesion,quantity,unit,prior,current,change,change_unit,motion_corrected,rule,notes"
    write_csv(path, header.split(","), _rows(comparison))


def _rows(comparison: FollowUp) -> Iterator[list[object]]:
    corrected = comparison.current.exam.motion_corrected
    doubt = patient_doubt(comparison.current.exam.identity, comparison.prior.exam.identity)
    for change in comparison.changes:
        notes = filter(None, [doubt, change.note, *comparison.cautions])
        about = corrected, rule_of(change), " ".join(notes)
        for name, unit, *numbers in figures(change):
            rounded = (None if each is None else round(each, 4) for each in numbers)
            yield [change.name, name, unit, *rounded, "%" if unit == "cc" else "points", *about]
        before, now = change.tiles_cc
        for tile in (before + now).nonzero()[0] if change.seen else ():
            amounts = (
                round(float(cc), 4) for cc in (before[tile], now[tile], now[tile] - before[tile])
            )
            yield [change.name, f"Tile {tile + 1}", "cc", *amounts, "cc", corrected, "", doubt]
