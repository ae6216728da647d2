"""Everything that is measured on a lesion."""

from dataclasses import dataclass

from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Point
from kinemap.imaging.kinetics.settings import KineticSettings
from kinemap.imaging.lesions.diameters import measure_diameters
from kinemap.imaging.lesions.ftv import Ftv, measure_ftv
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.lesion_kinetics import LesionKinetics, measure_kinetics
from kinemap.imaging.lesions.location import Location, locate
from kinemap.imaging.preprocessing import Preprocessing


@dataclass(frozen=True, eq=False)
class Measurements:
    """`ftv` is None when the times of the phases are unknown."""

    voxels: int
    volume_cc: float
    diameters_mm: Point
    location: Location
    kinetics: LesionKinetics
    ftv: Ftv | None


def measure_lesion(
    exam: Exam,
    preprocessing: Preprocessing,
    lesion: Lesion,
    settings: KineticSettings | None = None,
    nipples_mm: dict[str, Point] | None = None,
) -> Measurements:
    """`settings` give the time points and thresholds; `nipples_mm` the reader's own markers."""
    if not lesion.voxels:
        raise InputError(f"{lesion.name} holds no voxel of this exam.")
    grid = exam.grid
    grid.require_size()
    return Measurements(
        lesion.voxels,
        lesion.volume_cc(grid),
        measure_diameters(lesion, grid),
        locate(lesion, grid, preprocessing.landmarks, nipples_mm or {}),
        measure_kinetics(exam, preprocessing.floor, lesion, settings or KineticSettings()),
        None if exam.times_s is None else measure_ftv(exam, lesion),
    )


def measured(case: Case, lesion: Lesion) -> Measurements:
    """Measure a lesion with a case's settings and nipple markers. Nothing is kept."""
    return measure_lesion(
        case.exam, case.preprocessing, lesion, case.colour_settings.kinetics, case.nipples_mm
    )
