"""Measuring a lesion within its case."""

from kinemap.imaging.case.case import Case
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import Measurements, measure_lesion


def measured(case: Case, lesion: Lesion) -> Measurements:
    """Measure a lesion with a case's settings and nipple markers. Nothing is kept."""
    return measure_lesion(
        case.exam, case.preprocessing, lesion, case.colour_settings.kinetics, case.nipples_mm
    )
