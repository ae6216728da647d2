"""An exam as every reader delivers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kinemap.arrays import Array
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.phase_times import Timing


@dataclass(frozen=True)
class Identity:
    """Whose exam it is. For the screen and named reports only: never logged or exported."""

    patient_name: str = ""
    patient_id: str = ""
    date: str = ""
    """As YYYY-MM-DD."""
    description: str = ""
    study_uid: str = ""
    frame_of_reference: str = ""

    @property
    def readable_name(self) -> str:
        """Without the carets that DICOM puts between the parts of a name."""
        return " ".join(self.patient_name.replace("^", " ").split())


@dataclass(frozen=True)
class Acquisition:
    """What turning signal into concentration needs, where the headers give it."""

    repetition_time_ms: float | None = None
    flip_angle_deg: float | None = None
    field_strength_t: float | None = None


@dataclass(frozen=True)
class Corrections:
    """What the user set in place of what the files say. Phases count from 0, as they were read."""

    times_s: tuple[float, ...] | None = None
    """Frame centres from injection, one for each phase that was read."""
    injection_s: float = 0.0
    """How much later the injection was than those times, or the files' own, assume."""
    baseline_frames: int | None = None
    dropped: tuple[int, ...] = ()


@dataclass(frozen=True)
class LossyCompression:
    """A compression with loss that the images went through, as far as their headers describe it."""

    ratio: float | None = None
    method: str = ""
    """DICOM's term for the algorithm, such as "ISO_15444_1"."""

    @property
    def note(self) -> str:
        ratio = f" ({self.ratio:.3g}:1)" if self.ratio else ""
        return f"The images were compressed with loss{ratio}, which alters their values."


class ImageReference(NamedTuple):
    """The DICOM image that a slice came from. `frame` counts from 1; a classic image has None."""

    class_uid: str
    instance_uid: str
    series_uid: str
    frame: int | None


@dataclass(frozen=True)
class Source:
    """What to read to get the exam again. Paths can name a patient, as `Identity` does."""

    paths: tuple[Path, ...] = ()
    series: tuple[int, ...] = ()
    """The series that the user asked for, if any."""
    choice: str = ""
    """The key of the candidate that was opened."""
    skipped: tuple[int, ...] = ()
    """Phases that were not read, counted from 0 among all those found."""
    corrections: Corrections = Corrections()
    digest: str = field(default="", compare=False)
    """Tells the exam as read from any other, wherever its files are moved."""
    images: tuple[tuple[ImageReference, ...], ...] = field(default=(), compare=False, repr=False)
    """By [t][z], for an exam from DICOM."""
    header: bytes = field(default=b"", compare=False, repr=False)
    """The DICOM file of the first of those images, up to its pixels."""


@dataclass(frozen=True, eq=False)
class AsRead:
    """What corrections replaced, so that they can be changed or taken back."""

    timing: Timing
    images: tuple[tuple[ImageReference, ...], ...]
    dropped: Mapping[int, Array]


@dataclass(frozen=True, eq=False)
class Exam:
    """`signal[t, z, y, x]` holds finite real values, C-contiguous, as int16, uint16 or float32.

    z runs across the acquired slices, and each slice is upright (see `Grid.reorientation`).
    `notes` tell the user what was assumed or left out, and name no patient and no path.
    """

    signal: Array
    grid: Grid
    timing: Timing
    identity: Identity = Identity()
    acquisition: Acquisition = Acquisition()
    source: Source = Source()
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    """Those of the notes that cast doubt on what is shown."""
    synthetic: bool = False
    motion_corrected: bool = False
    lossy: LossyCompression | None = None
    as_read: AsRead | None = None

    @property
    def times_s(self) -> tuple[float, ...] | None:
        """Frame centres in seconds from injection, or None when the files give no usable time."""
        return self.timing.times_s
