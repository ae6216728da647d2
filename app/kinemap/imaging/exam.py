"""An exam as every reader delivers it."""

from dataclasses import dataclass
from pathlib import Path

from kinemap.arrays import Array
from kinemap.imaging.grid import Grid
from kinemap.imaging.timing import Timing


@dataclass(frozen=True)
class Identity:
    """Whose exam it is. For the screen and named reports only: never logged or exported."""

    patient_name: str = ""
    patient_id: str = ""
    date: str = ""
    """As YYYY-MM-DD."""
    description: str = ""
    study_uid: str = ""


@dataclass(frozen=True)
class Acquisition:
    """What turning signal into concentration needs, where the headers give it."""

    repetition_time_ms: float | None = None
    flip_angle_deg: float | None = None
    field_strength_t: float | None = None


@dataclass(frozen=True)
class Source:
    """What to read to get the exam again. Paths can name a patient, as `Identity` does."""

    paths: tuple[Path, ...] = ()
    series: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Exam:
    """`signal[t, z, y, x]` holds finite real values, C-contiguous, as int16, uint16 or float32.

    z runs across the acquired slices, and each slice is upright (see `Grid.facing`).
    `notes` tell the user what was assumed or left out, and name no patient and no path.
    """

    signal: Array
    grid: Grid
    timing: Timing
    identity: Identity = Identity()
    acquisition: Acquisition = Acquisition()
    source: Source = Source()
    notes: tuple[str, ...] = ()
    synthetic: bool = False
    motion_corrected: bool = False

    @property
    def times_s(self) -> tuple[float, ...] | None:
        """Frame centres in seconds from injection, or None when the files give no usable time."""
        return self.timing.times_s
