"""Everything that is measured on a lesion."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary, ref

from kinemap.errors import InputError
from kinemap.imaging.anatomy.landmarks import find_landmarks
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
    return Measurements(
        lesion.voxels,
        lesion.volume_cc(grid),
        measure_diameters(lesion, grid),
        locate(lesion, grid, find_landmarks(grid, preprocessing), nipples_mm or {}),
        measure_kinetics(exam, preprocessing.floor, lesion, settings or KineticSettings()),
        None if exam.times_s is None else measure_ftv(exam, lesion),
    )


_latest: WeakKeyDictionary[Lesion, tuple[object, Measurements]] = WeakKeyDictionary()


def measured(case: Case, lesion: Lesion) -> Measurements:
    """A lesion's measurements under a case's settings, kept for as long as they hold."""
    known = already_measured(case, lesion)
    if known is None:
        known = measure_lesion(
            case.exam, case.preprocessing, lesion, case.colour_settings.kinetics, case.nipples_mm
        )
        _latest[lesion] = (_conditions(case), known)
    return known


def already_measured(case: Case, lesion: Lesion) -> Measurements | None:
    conditions, known = _latest.get(lesion, (None, None))
    return known if conditions == _conditions(case) else None


def annotated(lesion: Lesion, **entries: Any) -> Lesion:
    """A lesion with another name, note or reading, which keeps its measurements."""
    changed = replace(lesion, **entries)
    if lesion in _latest:
        _latest[changed] = _latest[lesion]
    return changed


def _conditions(case: Case) -> object:
    """The exam is held weakly, so that an old lesion does not keep its signal in memory."""
    return ref(case.exam), case.colour_settings.kinetics, case.nipples_mm
