"""Saved classifiers: numbers and class names, and nothing about any patient."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from kinemap.errors import InputError
from kinemap.imaging.mappings.inputs import Classifier
from kinemap.imaging.mappings.teaching import faulty_classes
from kinemap.io.formats.model_file import numbers, read_model, rising_times_s, write_model

SUFFIX = ".kclass"
MOST_CENTRES = 10_000


def write_classifier(path: Path, classifier: Classifier) -> None:
    if classifier.times_s is None:
        raise InputError(
            "Without the times of the phases, a classifier cannot serve another exam. "
            "Enter them under File > Exam details, and teach it again."
        )
    write_model(path, "classifier", asdict(classifier))


def read_classifier(path: Path) -> Classifier:
    return read_model(path, "classifier", _build)


def _build(document: dict[str, Any]) -> Classifier:
    classes = [str(name) for name in document["classes"]]
    if problem := faulty_classes(classes):
        raise ValueError(problem)
    times_s = rising_times_s(document)
    centres = numbers(document, "centres", None, len(times_s))
    gamma = float(numbers(document, "gamma"))
    if gamma <= 0 or len(centres) > MOST_CENTRES:
        raise ValueError("its kernel is not one that Kinemap makes")
    weights = numbers(document, "weights", len(centres), len(classes))
    bias = numbers(document, "bias", len(classes))
    return Classifier(tuple(classes), times_s, centres, gamma, weights, bias)
