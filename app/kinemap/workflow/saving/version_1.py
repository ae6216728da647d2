"""The schema of version 1 of the workspace. It was released, so nothing here may ever change.

It imports no live class.
"""

from pathlib import Path
from typing import Literal

from msgspec import field

from kinemap.arrays import Array
from kinemap.io.formats.schema import Schema

Millimetres = tuple[float, float, float]
Index = tuple[int, int, int]


class CorrectionsV1(Schema, frozen=True):
    times_s: tuple[float, ...] | None = None
    injection_s: float = 0.0
    baseline_frames: int | None = None
    dropped: tuple[int, ...] = ()


class ExamV1(Schema, frozen=True):
    paths: tuple[Path, ...]
    relative: tuple[Path, ...]
    digest: str
    shape: Index
    series: tuple[int, ...] = ()
    choice: str = ""
    skipped: tuple[int, ...] = ()
    corrections: CorrectionsV1 = CorrectionsV1()
    motion_corrected: bool = False
    motion_under: CorrectionsV1 | None = None


class T1MapV1(Schema, frozen=True):
    t1_ms: Array
    affine: Array
    oriented: bool = True


class InputFunctionV1(Schema, frozen=True):
    times_s: Array
    values: Array
    in_mm: bool


class LessonV1(Schema, frozen=True):
    name: str
    voxels: Array


class ClassifierV1(Schema, frozen=True):
    classes: tuple[str, ...]
    times_s: tuple[float, ...] | None
    centres: Array
    gamma: float
    weights: Array
    bias: Array


class ColoursV1(Schema, frozen=True):
    name: str | None = None
    early_s: float | None = None
    late_s: float | None = None
    gated: bool = True
    gate_percent: float = 50.0
    colour_blind: bool = False
    parameters: dict[str, float] = field(default_factory=dict)
    t1_map: T1MapV1 | None = None
    input_function: InputFunctionV1 | None = None
    lessons: tuple[LessonV1, ...] = ()
    classifier: ClassifierV1 | None = None


class PrototypesV1(Schema, frozen=True):
    weights: Array
    positions: Array
    edges: Array
    kind: str


class MapSettingsV1(Schema, frozen=True):
    model: Literal["som", "gcs"] = "som"
    rows: int = 10
    cols: int = 10
    cells: int = 100
    steps: int | None = None
    sampling: Literal["balanced", "uniform"] = "balanced"
    seed: int = 0


class ScaleV1(Schema, frozen=True):
    map: PrototypesV1
    times_s: tuple[float, ...]
    exams: int = 1


class MapV1(Schema, frozen=True):
    map: PrototypesV1
    settings: MapSettingsV1
    scale: ScaleV1 | None = None
    magnified: Array | None = None
    strength: float = 0.0


class BoxV1(Schema, frozen=True):
    low_mm: Millimetres
    high_mm: Millimetres


class FtvRuleV1(Schema, frozen=True):
    box: BoxV1 | None = None
    omit: tuple[BoxV1, ...] = ()
    background_percent: float = 60.0
    enhancement_percent: float = 70.0
    minimum_ser: float = 0.0
    neighbours: int = 4


class BiradsV1(Schema, frozen=True):
    finding: str = ""
    shape: str = ""
    margin: str = ""
    distribution: str = ""
    internal_enhancement: str = ""
    category: str = ""


class LesionV1(Schema, frozen=True):
    """`origin` is one of these, and all but the first may end in ", corrected by hand":

    "Drawn by hand", "Grown at 50% of its enhancement at 1:30", "Counted in an FTV box",
    "From a mask", "From the selected voxels". It may also be empty.
    """

    name: str
    corner: Index
    mask: Array
    note: str = ""
    reading: BiradsV1 = BiradsV1()
    ftv: FtvRuleV1 = FtvRuleV1()
    origin: str = ""
    seed_mm: Millimetres | None = None
    level_percent: float | None = None


class MarkV1(Schema, frozen=True):
    shape: Literal["point", "line", "ellipse", "circle"]
    plane: Literal["axial", "coronal", "sagittal"]
    start_mm: Millimetres
    end_mm: Millimetres


class CaseV1(Schema, frozen=True):
    exam: ExamV1
    region: str
    region_mask: Array | None
    colours: ColoursV1
    maps: tuple[MapV1, ...]
    lesions: tuple[LesionV1, ...] = ()
    nipples_mm: dict[str, Millimetres] = field(default_factory=dict)
    marks: tuple[MarkV1, ...] = ()


class StyleV1(Schema, frozen=True):
    phase: int | None = None
    subtraction: bool = False
    level: float = 0.5
    width: float = 1.0
    show_colours: bool = True
    opacity: float = 0.8
    show_distance: bool = False
    show_region: bool = False
    outside_in_full: bool = False


class ViewV1(Schema, frozen=True):
    cursor_mm: Millimetres | None = None
    zoom: float = 1.0
    centre_mm: Millimetres | None = None
    style: StyleV1 = StyleV1()
    selected_tiles: frozenset[int] = frozenset()
    selected_mask: Array | None = None
    switches: tuple[str, ...] = ()
    other_series: tuple[str, ...] = ()


class PriorV1(Schema, frozen=True):
    """`picks_mm` is by a lesion's name. A name that no lesion has is of the prior exam alone."""

    exam: ExamV1
    picks_mm: dict[str, Millimetres] = field(default_factory=dict)


class WorkspaceV1(Schema, frozen=True):
    case: CaseV1
    view: ViewV1 = ViewV1()
    prior: PriorV1 | None = None
