"""The phases of an exam as a table in which times are typed and phases are unticked."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from kinemap.errors import InputError
from kinemap.gui.features.opening.thumbnails import Thumbnails
from kinemap.imaging.corrections import (
    GIVEN,
    corrected_times,
    corrected_timing,
    spaced_evenly,
    timing_as_read,
)
from kinemap.imaging.exam import Corrections, Exam, PhaseOrigin
from kinemap.imaging.timing.phase_times import Injection, minutes_and_seconds

Index = QModelIndex | QPersistentModelIndex
PHASE, SERIES, FILE, SECONDS, MINUTES, ROLE = range(6)
_HEADINGS = ("Phase", "Series", "File", "Seconds", "Minutes", "Role")
_Role, _Flag = Qt.ItemDataRole, Qt.ItemFlag


class PhaseTable(QAbstractTableModel):
    """Holds the `corrections` being drafted. A time that is yet to be typed is NaN in them."""

    changed = Signal()

    def __init__(self, exam: Exam, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.as_read = as_read = timing_as_read(exam)
        self._origins, self._thumbnails = exam.source.origins, thumbnails
        self.baseline_frames = as_read.baseline_frames
        self.draft(exam.source.corrections)

    def draft(self, corrections: Corrections) -> None:
        """Afterwards `problem` says why they cannot be applied, or is empty."""
        self.corrections, self.problem = corrections, ""
        self.times_s = corrected_times(self.as_read, corrections)
        self.source = self.as_read.source if corrections.times_s is None else GIVEN
        try:
            if any(map(math.isnan, self.times_s or ())):
                raise InputError("Enter a time for every phase.")
            whole = corrected_timing(self.as_read, replace(corrections, dropped=()))
            self.baseline_frames, self.source = whole.baseline_frames, whole.source
            if corrected_timing(self.as_read, corrections).injection is Injection.UNKNOWN:
                raise InputError(
                    "Times count from the injection, so a scan before it has a negative one. "
                    "Move the injection to where it was."
                )
        except InputError as error:
            self.problem = str(error)
            self.baseline_frames = corrections.baseline_frames or self.baseline_frames
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, ROLE))
        self.changed.emit()

    def space_evenly(self, step_s: float) -> None:
        """With the injection at the start of the first post-contrast phase."""
        self._set_times(spaced_evenly(self.as_read, self.baseline_frames, step_s))

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else self.as_read.phases

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if shown else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        own = {PHASE: _Flag.ItemIsUserCheckable, SECONDS: _Flag.ItemIsEditable}
        return super().flags(index) | own.get(index.column(), _Flag.NoItemFlags)

    def data(self, index: Index, role: int = 0) -> Any:
        phase, column = index.row(), index.column()
        dropped = phase in self.corrections.dropped
        if role == _Role.CheckStateRole and column == PHASE:
            return Qt.CheckState.Unchecked if dropped else Qt.CheckState.Checked
        if role == _Role.DecorationRole and column == PHASE:
            return self._thumbnails.icon(phase)
        if column in (SERIES, FILE):
            shown = self._origins and role == _Role.DisplayRole
            return _origin_text(self._origins[phase], column) if shown else None
        if role == _Role.TextAlignmentRole and column != PHASE:
            return Qt.AlignmentFlag.AlignCenter
        if role not in (_Role.DisplayRole, _Role.EditRole):
            return None
        if column == PHASE:
            return str(phase + 1)
        if column == ROLE:
            used = "baseline" if phase < self.baseline_frames else "post-contrast"
            return "left out" if dropped else used
        time_s = self.times_s[phase] if self.times_s else math.nan
        if math.isnan(time_s):
            return "unknown" if role == _Role.DisplayRole and column == SECONDS else ""
        return (
            f"{round(time_s, 1 if abs(time_s) >= 10 else 2):g}"
            if column == SECONDS
            else minutes_and_seconds(time_s)
        )

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        phase = index.row()
        if role == _Role.CheckStateRole:
            dropped = set(self.corrections.dropped) - {phase}
            dropped |= set() if Qt.CheckState(value) == Qt.CheckState.Checked else {phase}
            self.draft(replace(self.corrections, dropped=tuple(sorted(dropped))))
            return True
        if value == self.data(index, role) or (typed_s := seconds_in(value)) is None:
            return False
        times = list(self.times_s or [math.nan] * self.rowCount())
        times[phase] = typed_s
        self._set_times(tuple(times))
        return True

    def _set_times(self, times_s: tuple[float, ...]) -> None:
        self.draft(replace(self.corrections, times_s=times_s, injection_s=None))


def _origin_text(origin: PhaseOrigin, column: int) -> str:
    if column == SERIES:
        number = "" if origin.series is None else str(origin.series)
        return ": ".join(filter(None, (number, origin.description)))
    name = f"{origin.file.parent.name}/{origin.file.name}"
    return name if origin.volume is None else f"{name}, volume {origin.volume + 1}"


def seconds_in(text: str) -> float | None:
    """Such as "90", "90,5" or "−1:30". None for anything else."""
    text = text.strip().replace("−", "-").replace(",", ".")
    minutes, _, seconds = text.removeprefix("-").rpartition(":")
    try:
        total = 60 * float(minutes or 0) + float(seconds)
    except ValueError:
        return None
    return (-total if text.startswith("-") else total) if math.isfinite(total) else None
