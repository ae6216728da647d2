"""An exam and the work on it: the unit of undo and of saving."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from kinemap.arrays import Array, Bytes, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.case.label_counts import LabelCounts
from kinemap.imaging.case.scale import Scale
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.geometry.shapes import Mark
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.mappings.base import Colouring, ColourSettings
from kinemap.imaging.preprocessing import Preprocessing
from kinemap.learning.prototype_map import PrototypeMap


@dataclass(frozen=True)
class MapSettings:
    """`rows` and `cols` size a SOM, `cells` a GCS. `steps` None suits them to the size."""

    model: Literal["som", "gcs"] = "som"
    rows: int = 10
    cols: int = 10
    cells: int = 100
    steps: int | None = None
    sampling: Literal["balanced", "uniform"] = "balanced"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.model not in ("som", "gcs"):
            raise InputError(f"The model must be som or gcs, not {self.model!r}.")
        if self.sampling not in ("balanced", "uniform"):
            raise InputError(f"Sampling must be balanced or uniform, not {self.sampling!r}.")
        if min(self.rows, self.cols) < 1 or self.cells < 3:
            raise InputError("A SOM needs at least 1 row and 1 column, and a GCS 3 cells.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    @property
    def title(self) -> str:
        return f"GCS {self.cells}" if self.model == "gcs" else f"SOM {self.rows}×{self.cols}"


@dataclass(frozen=True, eq=False)
class Region:
    """The voxels that the map is trained on."""

    kind: Literal["breast", "tissue", "file"]
    mask: Mask


@dataclass(frozen=True, eq=False)
class Magnification:
    """Voxels whose curves were drawn more often, and the map to go back to."""

    mask: Mask
    strength: float
    earlier: "Training | None" = None


@dataclass(frozen=True, eq=False)
class Training:
    """A map and how it came about. `labels[z, y, x]` is 0 off tissue, else the prototype + 1."""

    map: PrototypeMap
    labels: Array
    settings: MapSettings
    magnification: Magnification | None = None
    scale: Scale | None = None
    _latest_counts: list[LabelCounts] = field(default_factory=list, init=False)

    def label_counts(self, region: Mask, enhancing: Mask) -> LabelCounts:
        for label_counts in self._latest_counts:
            if label_counts.region is region and label_counts.enhancing is enhancing:
                return label_counts
        label_counts = LabelCounts(self.labels, region, enhancing, len(self.map))
        self._latest_counts[:] = [label_counts]
        return label_counts


@dataclass(frozen=True, eq=False)
class Case:
    """`enhancing` is the voxels that pass the colour gate, whether or not it is switched on.

    `colour_sample` is the curves that mappings are fitted on. `nipples_mm` holds the markers that
    the user moved, by side.
    """

    exam: Exam
    preprocessing: Preprocessing
    region: Region
    colour_settings: ColourSettings
    colour_sample: Floats
    colouring: Colouring
    enhancing: Mask
    training: Training | None = None
    lesions: tuple[Lesion, ...] = ()
    nipples_mm: dict[str, Point] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()

    @property
    def trained(self) -> Training:
        if self.training is None:
            raise InputError("There is no map yet. Press Retrain first.")
        return self.training

    @property
    def map(self) -> PrototypeMap:
        return self.trained.map

    @property
    def labels(self) -> Array:
        return self.trained.labels

    @property
    def label_counts(self) -> LabelCounts:
        return self.trained.label_counts(self.region.mask, self.enhancing)

    @cached_property
    def tile_colours(self) -> Bytes:
        """(prototypes, 4) RGBA, by the function that colours the voxels."""
        return self.colouring.colours(self.map.weights, None)

    def curves(self, voxels: Array) -> Floats:
        """The denoised curves (n, t) in % enhancement, for flat voxel indices."""
        return self.preprocessing.curves(self.exam, voxels)

    def colours(self, voxels: Array) -> Bytes:
        """(n, 4) RGBA from the voxels' own curves, before the gate."""
        return self.colouring.colours(self.curves(voxels), voxels)

    @property
    def colourable(self) -> Mask:
        """The voxels that the overlay colours."""
        return self.enhancing if self.colour_settings.gated else self.preprocessing.tissue
