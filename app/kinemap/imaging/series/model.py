"""A series of the study other than the dynamic one, and the three that characterise a lesion."""

from dataclasses import dataclass
from typing import Literal

from kinemap.arrays import Array
from kinemap.imaging.geometry.grid import Grid

Role = Literal["t2", "diffusion", "adc", ""]
ADC_UNIT = "×10⁻³ mm²/s"


@dataclass(frozen=True)
class SeriesInfo:
    """What the headers say of a series. `label` holds text from the files, such as "3: t2_tse".

    A diffusion series has rising `b_values` in s/mm², one for each frame, where the headers give
    them. A `computed` ADC map has those that it was fitted to, and its source's `number`.
    """

    key: str
    label: str
    role: Role = ""
    frame_names: tuple[str, ...] = ()
    b_values: tuple[float, ...] = ()
    computed: bool = False
    number: int | None = None


@dataclass(frozen=True, eq=False)
class OtherSeries:
    """`values[frame, z, y, x]` lie upright on a grid of their own, in the exam's millimetres.

    An ADC map is in `ADC_UNIT`, and 0 where there was too little signal.
    """

    info: SeriesInfo
    values: Array
    grid: Grid


@dataclass(frozen=True, eq=False)
class StudySeries:
    """Every other series that is `listed`, the best of each role first, and those best as read."""

    listed: tuple[SeriesInfo, ...] = ()
    read: tuple[OtherSeries, ...] = ()

    def of(self, role: str) -> OtherSeries | None:
        return next((each for each in self.read if each.info.role == role), None)
