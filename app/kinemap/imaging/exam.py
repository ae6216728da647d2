"""An exam as every reader delivers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from kinemap.arrays import Array
from kinemap.errors import Missing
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
    age_years: int | None = None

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

    @staticmethod
    def tesla(field: float) -> float:
        """A header's field strength, which old GE scanners give in gauss."""
        return field / 1e4 if field > 100 else field


@dataclass(frozen=True)
class Corrections:
    """What the user set in place of what the files say. Phases count from 0, as they were read."""

    times_s: tuple[float, ...] | None = None
    """Frame centres from injection, one for each phase that was read. Empty for no times."""
    injection_s: float | None = None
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


@dataclass(frozen=True)
class Answers:
    """What the user has said that changes how the files are read."""

    spacing_mm: tuple[float, ...] | None = None
    """Along the files' own z, y and x."""
    orientation: str = ""
    """The sides of the patient toward which those axes run, such as "SPL"."""
    side: str = ""
    """Which breast it is, "left" or "right", when the headers disagree."""
    order: tuple[int, ...] = ()
    """The phases, counted from 0, in the order in which they were taken."""
    gains: tuple[float, ...] | None = None
    """By how much each phase is too bright. (1,) leaves all as they are; None is automatic."""
    as_stored: bool = False
    """Whether to skip the check of the pixels, and keep what looks like a scanner's map."""


@dataclass(frozen=True)
class Question:
    """Why an exam would give wrong numbers, and the fact that would settle it, if any can."""

    text: str
    missing: Missing | None = None
    suggestion: tuple[float, ...] = ()
    """The likeliest answer, in the form of its field of `Answers`."""


class PhaseOrigin(NamedTuple):
    """Where a phase came from. It can name a patient, as `Identity` does."""

    series: int | None
    description: str
    file: Path
    """Its file, or the first of them."""
    volume: int | None = None
    """Its place in a 4-D file, counted from 0."""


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
    answers: Answers = Answers()
    origins: tuple[PhaseOrigin, ...] = field(default=(), compare=False, repr=False)
    """For each phase that was read."""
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


@dataclass(frozen=True, eq=False, repr=False)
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
    gains: tuple[float, ...] = ()
    """What each phase that was read was divided by, to bring all to one scale. Usually empty."""
    questions: tuple[Question, ...] = ()
    """What reading could not settle. See `consistency.questions`."""

    def __repr__(self) -> str:
        """Short, and with nothing about the patient."""
        grid, phases = self.grid, self.timing.phases
        size = " × ".join(f"{mm:.3g}" for mm in grid.spacing_mm) + " mm"
        times = f"{self.times_s[0]:.0f} to {self.times_s[-1]:.0f} s" if self.times_s else "no times"
        parts = (
            f"{phases} phases of {' × '.join(map(str, grid.shape))}",
            size if grid.sized else "no voxel size",
            times,
            *map(str.lower, self.flags),
        )
        return f"<Exam: {', '.join(parts)}>"

    def _repr_png_(self) -> bytes:
        """For notebooks. Drawing lies in a higher layer, so it is found by name."""
        return bytes(import_module("kinemap.api.notebook").exam_png(self))

    @property
    def flags(self) -> tuple[str, ...]:
        """What must be marked on every picture of it."""
        marks = {
            "Synthetic": self.synthetic,
            "Motion corrected": self.motion_corrected,
            "Phases rescaled": self.gains,
        }
        return tuple(mark for mark, applies in marks.items() if applies)

    @property
    def times_s(self) -> tuple[float, ...] | None:
        """Frame centres in seconds from injection, or None when the files give no usable time."""
        return self.timing.times_s
