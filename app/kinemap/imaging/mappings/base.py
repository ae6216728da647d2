"""What a pixel mapping is: prepared for an exam, it turns curves into colours and values."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kinemap.arrays import Array, Bytes, Floats
from kinemap.imaging.exam import Exam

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


@dataclass(frozen=True)
class Parameter:
    """A number that the user may change, such as a threshold."""

    name: str
    label: str
    default: float
    minimum: float
    maximum: float
    unit: str = ""


@dataclass(frozen=True)
class Key:
    """An entry of a legend: a swatch, or with several colours a ramp that has `ends`."""

    label: str
    colours: tuple[Colour, ...]
    ends: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Legend:
    """`rule` is one short line with the formula and its times."""

    title: str
    keys: tuple[Key, ...]
    rule: str


@dataclass(frozen=True)
class Colouring:
    """A mapping prepared for one exam. Curves are (n, t) in % enhancement, with any strides.

    Both functions also take the curves' flat voxel indices, or None for prototypes.
    colours: (n, 4) RGBA, with alpha 0 where a curve gets no colour and 255 elsewhere.
    values: each value map's name, such as "ktrans", and its (n,) values.
    """

    name: str
    legend: Legend
    colours: Callable[[Floats, Array | None], Bytes]
    values: Callable[[Floats, Array | None], dict[str, Floats]]


@dataclass(frozen=True, eq=False)
class MappingInput:
    """`sample` is (n, t) curves of credibly enhancing voxels, for fitting; retraining keeps it."""

    exam: Exam
    settings: ColourSettings
    sample: Floats


@dataclass(frozen=True)
class Mapping:
    """A registered mapping. `obstacle` says why an exam cannot carry it, or gives None."""

    name: str
    title: str
    prepare: Callable[[MappingInput], Colouring]
    obstacle: Callable[[Exam, ColourSettings], str | None]
    parameters: tuple[Parameter, ...] = ()
    clinical: bool = True
