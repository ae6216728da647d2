"""A lesion's table of change, from which the window, the report and the CSV take their numbers."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kinemap.imaging.follow_up.changes import Change, VisitLesion
from kinemap.imaging.follow_up.recist import response
from kinemap.imaging.kinetics.classes import PERSISTENT, PLATEAU, WASHOUT
from kinemap.imaging.lesions.lesion_kinetics import LesionKinetics
from kinemap.imaging.series.model import ADC_UNIT
from kinemap.imaging.timing.protocols import span_label

DIAMETER, VOLUME, FTV, SHORT_AXIS, ADC = "Diameter", "Volume", "FTV", "Short axis", "ADC"
_SIZES = ("mm", "cc")
_NOTICEABLE_PERCENT, _NOTICEABLE_POINTS = 3.0, 5.0
"""A figure is given at common times too if they change it by this much."""

Reading = Callable[[VisitLesion], float | None]


class ChangeRow(NamedTuple):
    """One figure at each visit: as it was reported or, if `common`, at the common times."""

    name: str
    unit: str
    values: tuple[float | None, ...]
    common: bool = False

    @property
    def change(self) -> float | None:
        """From the first visit that has it to the last: in points for a percentage, else in %."""
        *earlier, now = self.values
        before = next((each for each in earlier if each is not None), None)
        if before is None or now is None:
            return None
        if self.unit == "%":
            return now - before
        return 100 * (now / before - 1) if before else None

    @property
    def label(self) -> str:
        return self.name + " at common times" * self.common

    @property
    def texts(self) -> list[str]:
        """Each value without its unit, and then the change."""
        decimals = 0 if self.unit in ("mm", "%") else 2
        values = ("–" if each is None else f"{each:z.{decimals}f}" for each in self.values)
        return [*values, signed(self.change, " pt" if self.unit == "%" else "%")]


def signed(value: float | None, unit: str) -> str:
    return "–" if value is None else f"{round(value):+d}{unit}".replace("-", "−").replace("+0", "0")


def figures(change: Change) -> list[ChangeRow]:
    """The figures as they were reported, each followed by that at common times if it differs."""
    rows = []
    for name, unit, reported, common in _readings(is_node(change)):
        row = ChangeRow(name, unit, _values(change, unit, reported))
        if any(each is not None for each in row.values):
            rows.append(row)
            if common and _differ(unit, row.values, alike := _values(change, unit, common)):
                rows.append(ChangeRow(name, unit, alike, common=True))
        if name == VOLUME and any(change.extents_mm):
            place = next(n for n, each in enumerate(rows) if each.name == VOLUME)
            rows.insert(place, ChangeRow("Extent", "mm", change.extents_mm))
    return rows


def row_named(change: Change, name: str, common: bool = False) -> ChangeRow:
    """With `common`, the row at common times, where there is one."""
    rows = [each for each in figures(change) if each.name == name]
    return rows[-common] if rows else ChangeRow(name, "", (None,) * len(change.visits))


def is_node(change: Change) -> bool:
    return any(each and each.reported.short_axis_mm is not None for each in change.visits)


def recist(change: Change) -> str:
    """Empty unless the lesion's site is seen now and before."""
    *earlier, now = row_named(change, SHORT_AXIS if is_node(change) else DIAMETER).values
    lengths_mm = [each for each in earlier if each is not None]
    return response([*lengths_mm, now], is_node(change)) if lengths_mm and now is not None else ""


def why_both(change: Change) -> str:
    """Why some figures are given twice, if any is."""
    found = next(filter(None, change.visits), None)
    if found is None or not any(each.common for each in figures(change)):
        return ""
    return (
        "A figure is first given as at its own visit. The visits differ in times or rules, "
        f"so it is given again at common times ({span_label(found.times_s[1:])}), by today's "
        "thresholds and with no FTV box. Only that second change is like for like."
    )


def rule_of(change: Change) -> str:
    """The thresholds and the common times."""
    found = next(filter(None, reversed(change.visits)), None)
    return f"{found.kinetics.rule}\nFTV: {found.ftv_rule}" if found else ""


def _readings(node: bool) -> Iterator[tuple[str, str, Reading, Reading | None]]:
    yield DIAMETER, "mm", lambda at: at.reported.diameters_mm[0], lambda at: at.diameter_mm
    if node:
        yield SHORT_AXIS, "mm", lambda at: at.reported.diameters_mm[1], None
    yield VOLUME, "cc", lambda at: at.reported.volume_cc, lambda at: at.volume_cc
    yield (
        FTV,
        "cc",
        lambda at: at.reported.ftv.volume_cc if at.reported.ftv else None,
        lambda at: at.ftv_cc,
    )
    yield ADC, ADC_UNIT, lambda at: at.adc, None
    yield "Early rise", "%", *_kinetic(lambda kinetics: kinetics.mean.early_percent)
    for name, kind in (("Wash-out", WASHOUT), ("Plateau", PLATEAU), ("Persistent", PERSISTENT)):
        yield name, "%", *_share(kind)


def _share(kind: int) -> tuple[Reading, Reading]:
    return _kinetic(lambda found: found.shares_percent[kind] if found.shares_percent else None)


def _kinetic(read: Callable[[LesionKinetics], float | None]) -> tuple[Reading, Reading]:
    return lambda at: read(at.reported.kinetics), lambda at: read(at.kinetics)


def _values(change: Change, unit: str, read: Reading) -> tuple[float | None, ...]:
    """A lesion that is not there has a size of zero, where its site is seen."""
    pairs = zip(change.visits, change.seen_at, strict=True)
    return tuple(read(at) if at else 0.0 if seen and unit in _SIZES else None for at, seen in pairs)


def _differ(unit: str, first: Sequence[float | None], second: Sequence[float | None]) -> bool:
    return any(
        abs(own - other) > (_NOTICEABLE_POINTS if unit == "%" else own * _NOTICEABLE_PERCENT / 100)
        for own, other in zip(first, second, strict=True)
        if own is not None and other is not None
    )
