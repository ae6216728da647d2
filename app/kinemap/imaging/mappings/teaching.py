"""From the user's labels to a classifier: logistic regression on Gaussian kernel features."""

from collections.abc import Callable

import numpy as np

from kinemap.arrays import Array, Floats, Mask
from kinemap.errors import InputError
from kinemap.imaging.mappings.classifier import CLASSES, LONGEST_NAME, MOST_OWN_CLASSES, features
from kinemap.imaging.mappings.fitting import evenly, gamma_for, kernel_sums
from kinemap.imaging.mappings.inputs import Classifier, Lesson
from kinemap.imaging.timing.phase_times import Timing
from kinemap.imaging.timing.protocols import post_contrast_s

MOST_KEPT = 20_000
"""Voxels kept of one labelling: a tile of fat has millions, all alike."""
_EXAMPLES_PER_CLASS = 1000
_CENTRES = 48
_FIT_WEIGHT = 3000
"""The labels' total weight against the penalty, so that confidence does not follow their number."""


def with_label(lessons: tuple[Lesson, ...], name: str | None, mask: Mask) -> tuple[Lesson, ...]:
    """Give the voxels of a mask a class in place of any that they had; None takes it away."""
    voxels = {lesson.name: lesson.voxels[~mask.take(lesson.voxels)] for lesson in lessons}
    if name is not None:
        added = evenly(np.flatnonzero(mask), MOST_KEPT)
        voxels[name] = np.union1d(voxels.get(name, added), added)
    taught = tuple(Lesson(name, each) for name, each in voxels.items() if len(each))
    if problem := faulty_classes([lesson.name for lesson in taught]):
        raise InputError(f"Cannot label: {problem}.")
    return taught


def faulty_classes(names: list[str]) -> str | None:
    if len(set(names) - set(CLASSES)) > MOST_OWN_CLASSES:
        return f"there can be up to {MOST_OWN_CLASSES} classes of your own"
    if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in names):
        return f"a class needs a name of one line and up to {LONGEST_NAME} characters"
    return "two classes have the same name" if len(set(names)) < len(names) else None


def train_classifier(
    lessons: tuple[Lesson, ...], curves_of: Callable[[Array], Floats], timing: Timing
) -> Classifier:
    """Each of two or more classes gets equal weight. `curves_of` takes flat voxel indices."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    by_class = [
        features(curves_of(evenly(lesson.voxels, _EXAMPLES_PER_CLASS))[:, timing.baseline_frames :])
        for lesson in lessons
    ]
    centres = np.concatenate([evenly(points, _CENTRES // len(lessons)) for points in by_class])
    gamma, points = gamma_for(centres), np.concatenate(by_class)
    kernels = kernel_sums(points, centres, gamma, np.eye(len(centres), dtype=np.float32))
    truth = np.repeat(np.arange(len(lessons)), [len(each) for each in by_class])
    model = LogisticRegression(
        C=_FIT_WEIGHT / len(points), class_weight="balanced", solver="newton-cholesky"
    )
    # On matrices this small, threads cost more than they save.
    with threadpool_limits(1):
        model.fit(kernels.T.astype(np.float64), truth)
    weights, bias = model.coef_.T, model.intercept_
    if len(lessons) == 2:
        # For two classes, scikit-learn keeps only the second's odds against the first.
        weights, bias = weights * (-0.5, 0.5), bias * (-0.5, 0.5)
    return Classifier(
        tuple(lesson.name for lesson in lessons),
        timing.times_s and post_contrast_s(timing, "A classifier"),
        np.ascontiguousarray(centres),
        gamma,
        weights.astype(np.float32),
        bias.astype(np.float32),
    )
