"""The settings of a cohort."""

import hashlib
import json
from dataclasses import asdict, dataclass, field

from kinemap.errors import InputError
from kinemap.imaging.case.case import MapSettings
from kinemap.imaging.mappings.base import ColourSettings


@dataclass(frozen=True)
class CohortSettings:
    """What is done to every exam."""

    map: MapSettings = field(default_factory=MapSettings)
    colours: ColourSettings = field(default_factory=ColourSettings)
    times_s: tuple[float, ...] | None = None
    series: tuple[int, ...] = ()
    correct_motion: bool = True
    habitats_only: bool = False
    """Whether a study leaves out the anatomy, the measurements and the retests."""

    def __post_init__(self) -> None:
        if self.colours.t1_map is not None:
            raise InputError("A T1 map belongs to one exam. For a cohort, give --t1 a number.")

    def as_json(self) -> str:
        """The arrays of a classifier or an input function appear as their SHA-256."""
        return json.dumps(
            asdict(self), default=lambda array: hashlib.sha256(array.tobytes()).hexdigest()
        )
