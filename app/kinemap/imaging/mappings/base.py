"""What a pixel mapping is: prepared for an exam, it turns curves into colours and values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kinemap.arrays import Array, Bytes, Floats
from kinemap.errors import InputError, Missing
from kinemap.imaging.exam import Exam
from kinemap.imaging.habitats.clustering import Habitats
from kinemap.imaging.kinetics.classes import TimePoints, time_points
from kinemap.imaging.kinetics.settings import KineticSettings
from kinemap.imaging.mappings.inputs import Classifier, InputFunction, Lesson, T1Map
from kinemap.learning.prototype_map import PrototypeMap

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class ColourSettings:
    """The user's choices. `name` None means 3tp, or the best mapping that the exam can carry."""

    name: str | None = None
    early_s: float | None = None
    late_s: float | None = None
    gated: bool = True
    gate_percent: float = 50.0
    colour_blind: bool = False
    parameters: dict[str, float] = field(default_factory=dict)
    """By `Parameter.name`; a missing one has its default."""
    t1_map: T1Map | None = None
    input_function: InputFunction | None = None
    """None is Parker's population curve."""
    lessons: tuple[Lesson, ...] = ()
    classifier: Classifier | None = None
    colour_organs: bool = False
    """Whether the heart, the great vessels and the liver pass the gate."""

    @property
    def kinetics(self) -> KineticSettings:
        """The part of these settings that measurements share with the colours."""
        thresholds = (each.value(self) for each in (MEDIUM_FROM, FAST_ABOVE, PLATEAU_WITHIN))
        return KineticSettings(self.early_s, self.late_s, *thresholds)

    def points(self, exam: Exam) -> TimePoints:
        return time_points(exam.timing, self.early_s, self.late_s)


@dataclass(frozen=True)
class Parameter:
    """A number that the user may change, such as a threshold.

    If 0 stands for a value that is found automatically, `at_zero` says where from. One that is
    `of_exam` describes a patient or an acquisition, and is never carried to the next exam.
    """

    name: str
    label: str
    default: float
    minimum: float
    maximum: float
    unit: str = ""
    at_zero: str = ""
    of_exam: bool = False

    def value(self, settings: ColourSettings) -> float:
        value = settings.parameters.get(self.name, self.default)
        if not self.minimum <= value <= self.maximum:
            limits = f"{self.minimum:g} and {self.maximum:g} {self.unit}".strip()
            raise InputError(f"{self.label} ({self.name}) must lie between {limits}.")
        return value


MEDIUM_FROM = Parameter(
    "medium_percent", "Medium rise from", KineticSettings.medium_percent, 0, 500, "%"
)
FAST_ABOVE = Parameter(
    "fast_percent", "Fast rise above", KineticSettings.fast_percent, 0, 1000, "%"
)
PLATEAU_WITHIN = Parameter(
    "plateau_percent", "Plateau within ±", KineticSettings.plateau_percent, 0, 50, "%"
)


@dataclass(frozen=True)
class Key:
    """An entry of a legend: a swatch, or with several colours a ramp that has `ends`."""

    label: str
    colours: tuple[Colour, ...]
    ends: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Legend:
    """`rule` is one short line with the formula and its times; `note` says what is not shown."""

    title: str
    keys: tuple[Key, ...]
    rule: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class LabelledMap:
    """A trained map, its habitats, and the voxels' `labels`, as `Training` has them."""

    map: PrototypeMap
    habitats: Habitats
    labels: Array


@dataclass(frozen=True)
class Colouring:
    """A mapping prepared for one exam. Curves are (n, t) in % enhancement, with any strides.

    Both functions also take the curves' flat voxel indices, or None for prototypes.
    colours: (n, 4) RGBA, with alpha 0 where a curve gets no colour and 255 elsewhere.
    values: each value map's name, such as "ktrans", and its (n,) values.
    concern: (n,) 0, 1 or 2 for a colour that reads as low, middling or high concern, or -1 for
        one that reads as neither. It is None if the colours have no such order.
    fitted: (n, t) curves of the fitted model, NaN where the fit failed. It is None with no model.
    on_map: of a mapping that colours by tile, its colouring on a map, or before there is one.
        A `Case` calls it whenever its map is not the one in `tiles`.
    """

    name: str
    legend: Legend
    colours: Callable[[Floats, Array | None], Bytes]
    values: Callable[[Floats, Array | None], dict[str, Floats]]
    concern: Callable[[Floats], Array] | None = None
    fitted: Callable[[Floats, Array | None], Floats] | None = None
    on_map: Callable[[LabelledMap | None], "Colouring"] | None = None
    tiles: LabelledMap | None = None


@dataclass(frozen=True, eq=False)
class MappingInput:
    """`sample` is (n, t) curves, rich in enhancing ones, for fitting; retraining keeps it."""

    exam: Exam
    settings: ColourSettings
    sample: Floats


@dataclass(frozen=True)
class Mapping:
    """A registered mapping. `obstacle` says why an exam cannot carry it, or gives None.

    lacks: the fact that would remove the obstacle, so that a command can name its option.
    offered: the parameters to show in the settings, given whether the mapping is the chosen one.
        By default, a chosen mapping shows all of its own.
    """

    name: str
    title: str
    prepare: Callable[[MappingInput], Colouring]
    obstacle: Callable[[Exam, ColourSettings], str | None]
    parameters: tuple[Parameter, ...] = ()
    clinical: bool = True
    lacks: Callable[[Exam, ColourSettings], Missing | None] = lambda *_: None
    offered: Callable[[Exam, ColourSettings, bool], Iterable[Parameter]] | None = None


def needs_times(exam: Exam, _: ColourSettings) -> str | None:
    """The obstacle of a mapping that cannot do without seconds."""
    try:
        exam.timing.seconds("This mapping")
    except InputError as error:
        return str(error)
    return None


def no_obstacle(_exam: Exam, _settings: ColourSettings) -> None:
    return None
