"""Saved classifiers: numbers and class names, and nothing about any patient."""

from pathlib import Path

from kinemap.errors import InputError
from kinemap.imaging.mappings.inputs import Classifier
from kinemap.imaging.mappings.teaching import faulty_classes
from kinemap.io.formats.model_file import (
    Matrix,
    ModelSchema,
    Vector,
    floats,
    read_model,
    rising_times_s,
    write_model,
)

SUFFIX = ".kclass"
VERSION = 1
MOST_CENTRES = 10_000


class ClassifierFile(ModelSchema, frozen=True, tag="kinemap-classifier"):
    """The schema of a classifier: a softmax over Gaussian radial basis functions."""

    classes: list[str]
    times_s: Vector
    centres: Matrix
    gamma: float
    weights: Matrix
    bias: Vector


def write_classifier(path: Path, classifier: Classifier) -> None:
    if classifier.times_s is None:
        raise InputError(
            "Without the times of the phases, a classifier cannot serve another exam. "
            "Enter them under File > Exam details, and teach it again."
        )
    saved = ClassifierFile(
        version=VERSION,
        classes=list(classifier.classes),
        times_s=list(map(float, classifier.times_s)),
        centres=classifier.centres.tolist(),
        gamma=float(classifier.gamma),
        weights=classifier.weights.tolist(),
        bias=classifier.bias.tolist(),
    )
    write_model(path, saved)


def read_classifier(path: Path) -> Classifier:
    return read_model(path, ClassifierFile, _build, VERSION)


def _build(saved: ClassifierFile) -> Classifier:
    if problem := faulty_classes(saved.classes):
        raise ValueError(problem)
    times_s = rising_times_s(saved.times_s)
    centres = floats("centres", saved.centres, None, len(times_s))
    gamma = float(floats("gamma", saved.gamma))
    if gamma <= 0 or len(centres) > MOST_CENTRES:
        raise ValueError("its kernel is not one that Kinemap makes")
    weights = floats("weights", saved.weights, len(centres), len(saved.classes))
    bias = floats("bias", saved.bias, len(saved.classes))
    return Classifier(tuple(saved.classes), times_s, centres, gamma, weights, bias)
