from kinemap.api.cohorts import CohortResult, cohort
from kinemap.api.exams import convert, info, open_exam
from kinemap.api.lesions import find, measure, report
from kinemap.api.maps import analyse, scale
from kinemap.api.projections import ProjectionResult, project
from kinemap.errors import InputError
from kinemap.estimators.gcs import GCS
from kinemap.estimators.projection import DeterministicProjection
from kinemap.estimators.som import SOM
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.scale import Scale
from kinemap.imaging.exam import Exam
from kinemap.workflow.demo import demo_exam

__version__: str
__all__ = [
    "GCS",
    "SOM",
    "Case",
    "CohortResult",
    "DeterministicProjection",
    "Exam",
    "InputError",
    "ProjectionResult",
    "Scale",
    "analyse",
    "cohort",
    "convert",
    "demo_exam",
    "find",
    "info",
    "measure",
    "open_exam",
    "project",
    "report",
    "scale",
]
