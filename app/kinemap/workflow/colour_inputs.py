"""Jobs that make a mapping's inputs from the case itself: a classifier, an artery's curve."""

from dataclasses import replace

from kinemap.arrays import Mask
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case
from kinemap.imaging.mappings import classifier
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.inputs import InputFunction, Lesson
from kinemap.imaging.mappings.teaching import train_classifier
from kinemap.imaging.mappings.tofts_inputs import artery_curve
from kinemap.progress import Progress, Steps
from kinemap.workflow.analysis import recolour


def with_lessons(settings: ColourSettings, lessons: tuple[Lesson, ...]) -> ColourSettings:
    """Settings for `teach_and_recolour`. Labels of two classes switch the classifier on."""
    name = classifier.MAPPING.name
    if len(lessons) >= 2:
        return replace(settings, lessons=lessons, classifier=None, name=name)
    if len(settings.lessons) >= 2:
        other = None if settings.name == name else settings.name
        return replace(settings, lessons=lessons, classifier=None, name=other)
    return replace(settings, lessons=lessons)


def teach_and_recolour(case: Case, settings: ColourSettings) -> Steps[Case]:
    """As `recolour`, but first train the classifier if there are labels and it is wanting."""
    if settings.classifier is None and len(settings.lessons) >= 2:
        yield Progress("Learning the labels", 0)
        taught = train_classifier(settings.lessons, case.curves, case.exam.timing)
        settings = replace(settings, classifier=taught)
    return (yield from recolour(case, settings))


def artery_from(case: Case, mask: Mask) -> InputFunction:
    """The input function of some selected voxels, of those that pass the gate if any do."""
    if not mask.any():
        raise InputError("The selection holds no voxels. Select the tiles of an artery.")
    credible = mask & case.enhancing
    return artery_curve(case.exam, credible if credible.any() else mask)
