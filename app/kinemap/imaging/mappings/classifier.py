"""Class probabilities as colour, from a classifier that the user taught."""

from collections.abc import Sequence

import numpy as np

from kinemap.arrays import Array, Bytes, Floats
from kinemap.errors import Missing
from kinemap.imaging.exam import Exam
from kinemap.imaging.mappings import palette
from kinemap.imaging.mappings.base import (
    Colour,
    Colouring,
    ColourSettings,
    Key,
    Legend,
    Mapping,
    MappingInput,
    needs_times,
)
from kinemap.imaging.mappings.fitting import kernel_sums
from kinemap.imaging.mappings.inputs import Classifier
from kinemap.imaging.timing.protocols import covers, post_contrast_s, resampling, span_label
from kinemap.learning.nearest.search import nearest

CLASSES = ("malignant", "benign", "normal")
_OWN_COLOURS = ((214, 176, 22), (204, 66, 204), (22, 176, 190), (150, 104, 60), (240, 128, 160))
MOST_OWN_CLASSES = len(_OWN_COLOURS)
LONGEST_NAME = 40
_CONCERN = {"malignant": 2, "benign": 0, "normal": 0}
_SHAPE_WEIGHT = 3
UNFAMILIAR: Colour = (170, 124, 255)
_LEAST_REACH = 0.15
"""How far every example vouches for curves, as the RMS difference of `features` over the phases."""
_REACH_SPACINGS = 2.0
"""Where examples are sparse, they vouch for this many times their usual distance apart."""


def features(post_contrast: Floats) -> Floats:
    """(n, d) log(S / S0), with its course over time weighted above its mean level."""
    logs = np.log(np.maximum(1 + np.ascontiguousarray(post_contrast.T) / 100, 0.2))
    weighted: Floats = _SHAPE_WEIGHT * logs - (_SHAPE_WEIGHT - 1) * logs.mean(axis=0)
    return weighted.T


def probabilities(classifier: Classifier, post_contrast: Floats) -> Floats:
    """(classes, n), for curves at the classifier's own times."""
    points = features(post_contrast)
    logits = kernel_sums(points, classifier.centres, classifier.gamma, classifier.weights)
    logits += classifier.bias[:, None]
    odds: Floats = np.exp(logits - logits.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def unfamiliarity(classifier: Classifier, post_contrast: Floats) -> Floats:
    """(n,) 0 for a curve within reach of a taught example, rising to 1 at 1.5 times the reach.

    Probabilities always sum to 1, so alone they would give a class to a curve like no example.
    """
    centres, points = classifier.centres, features(post_contrast)
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    spacing = np.median(np.where(apart > 0, apart, apart.max()).min(axis=1))
    least = _LEAST_REACH * centres.shape[1] ** 0.5
    reach = float(np.clip(_REACH_SPACINGS * spacing, least, 2 * least))
    distance = np.linalg.norm(points - centres[nearest(points, centres)], axis=1)
    return np.asarray(np.clip(2 * (distance / reach - 1), 0, 1), np.float32)


def class_colours(classes: Sequence[str], settings: ColourSettings) -> list[Colour]:
    blue, green, red = (ramp[-1] for ramp in palette.delayed_ramps(settings))
    known, own = dict(zip(CLASSES, (red, blue, green), strict=True)), iter(_OWN_COLOURS)
    return [known.get(name) or next(own) for name in classes]


def _obstacle(exam: Exam, settings: ColourSettings) -> str | None:
    taught, timing = settings.classifier, exam.timing
    if taught is None:
        return "Label two classes under Teach it first, or open a saved classifier."
    if taught.times_s is None:
        same = taught.centres.shape[1] == timing.phases - timing.baseline_frames
        return None if same else "It was taught on a series with other phases."
    if obstacle := needs_times(exam, settings):
        return obstacle
    exam_s = post_contrast_s(timing, "A classifier")
    if covers(exam_s, taught.times_s):
        return None
    return (
        f"It was taught at {span_label(taught.times_s)}, "
        f"which this exam's times ({span_label(exam_s)}) do not cover."
    )


def _prepare(given: MappingInput) -> Colouring:
    taught, timing = given.settings.classifier, given.exam.timing
    assert taught is not None
    swatches = [*class_colours(taught.classes, given.settings), UNFAMILIAR]
    channels = np.array(swatches, np.float32).T
    concern = np.array([*(_CONCERN.get(name, -1) for name in taught.classes), -1])
    exam_s = taught.times_s and post_contrast_s(timing, "A classifier")
    carry = None
    if taught.times_s and exam_s and exam_s != taught.times_s:
        carry = resampling(exam_s, taught.times_s)

    def judged(curves: Floats) -> tuple[Floats, Floats]:
        """The classes' probabilities, and the unfamiliarity."""
        after = curves[:, timing.baseline_frames :]
        after = after if carry is None else np.einsum("nd,de->ne", after, carry)
        return probabilities(taught, after), unfamiliarity(taught, after)

    def shares(curves: Floats) -> Floats:
        """(classes + 1, n), the last being that of none of them."""
        chances, unfamiliar = judged(curves)
        return np.vstack([chances * (1 - unfamiliar), unfamiliar])

    def colours(curves: Floats, _: Array | None) -> Bytes:
        return palette.opaque(np.einsum("ck,kn->cn", channels, shares(curves)))

    def values(curves: Floats, _: Array | None) -> dict[str, Floats]:
        chances, unfamiliar = judged(curves)
        return dict(zip(names, chances, strict=True)) | {"unfamiliarity": unfamiliar}

    # The names become file names, so those that users typed are numbered instead.
    names = [
        f"probability_{name if name in CLASSES else f'class_{number}'}"
        for number, name in enumerate(taught.classes, 1)
    ]
    times = f", from curves at {span_label(taught.times_s)}" if taught.times_s else ""
    return Colouring(
        MAPPING.name,
        Legend(
            MAPPING.title,
            tuple(map(Key, (*taught.classes, "like none of these"), zip(swatches))),
            f"Class colours mixed by probability{times}",
            "It shows likeness to the labels that it was given, not a diagnosis.",
        ),
        colours,
        values,
        lambda curves: concern[shares(curves).argmax(axis=0)],
    )


def _lacks(_: Exam, settings: ColourSettings) -> Missing | None:
    return Missing.CLASSIFIER if settings.classifier is None else None


MAPPING = Mapping(
    "classifier", "Taught classifier", _prepare, _obstacle, clinical=False, lacks=_lacks
)
