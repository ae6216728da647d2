"""Training one map on several exams, and applying it to another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kinemap.arrays import Floats
from kinemap.errors import InputError
from kinemap.imaging.case import Case, MapSettings, Training
from kinemap.imaging.exam import Exam
from kinemap.imaging.labelling import label_voxels
from kinemap.imaging.protocols import covers, post_contrast_s, resampling, span_label
from kinemap.imaging.sampling import draw_sample
from kinemap.imaging.scale import Scale, misfit
from kinemap.imaging.survey import survey_exam
from kinemap.progress import Steps, relay, span
from kinemap.workflow.analysis import choose_region, counted, train_map

MOST_CURVES = 1_000_000
"""Shared equally among the exams, so that memory does not grow with their number."""

Times = tuple[float, ...]


def scale_of(case: Case) -> Scale:
    """The scale that a case shows, or its own map as one."""
    return case.trained.scale or Scale.of(case.map, case.exam.timing)


def apply_scale(case: Case, scale: Scale) -> Steps[Case]:
    """Give a case the scale's tiles in place of a map of its own."""
    tiles = scale.map_for(case.exam.timing)
    labels = yield from label_voxels(case.exam, case.survey, tiles.weights)
    if tiles.kind == "gcs":
        settings = MapSettings("gcs", cells=len(tiles))
    else:
        cols, rows = (len(np.unique(along)) for along in tiles.positions.T)
        settings = MapSettings("som", rows, cols)
    return counted(replace(case, training=Training(tiles, labels, settings, scale=scale)))


def train_scale(
    readers: Sequence[Callable[[], Steps[Exam]]], settings: MapSettings | None = None
) -> Steps[Scale]:
    """One map on which each exam has equal weight. Only one exam is in memory at a time.

    Each of `readers` opens an exam, as `partial(read_exam, [path])` does.
    """
    settings = settings or MapSettings()
    drawn: list[tuple[Times, Floats]] = []
    share = 0.9 / len(readers)
    for index, reader in enumerate(readers):
        name = f"Exam {index + 1} of {len(readers)}"
        steps = _named(_draw(reader, settings, MOST_CURVES // len(readers)), name)
        try:
            drawn.append((yield from span(steps, index * share, (index + 1) * share)))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    times_s = common_times([times for times, _ in drawn])
    count = min(max(len(curves) for _, curves in drawn), MOST_CURVES // len(drawn))
    sample = np.concatenate(
        [
            np.resize(curves @ resampling(times, times_s), (count, len(times_s)))
            for times, curves in drawn
        ]
    )
    prototype_map = yield from span(train_map(sample, settings), 0.9, 1)
    return Scale(prototype_map, times_s, len(readers))


def common_times(protocols: Sequence[Times]) -> Times:
    """The times of one of the exams, such that a scale at those times serves them all."""
    distinct = list(dict.fromkeys(protocols))
    middle_s = np.median([times[-1] for times in protocols])
    candidates = sorted(distinct, key=lambda times: (-len(times), abs(times[-1] - middle_s)))

    def unserved(scale_s: Times) -> list[Times]:
        return [each for each in distinct if misfit(scale_s, each) or not covers(each, scale_s)]

    best = min(candidates, key=lambda times: len(unserved(times)))
    if others := unserved(best):
        first, second = (
            f"exam {protocols.index(times) + 1} ({span_label(times)})"
            for times in (best, others[0])
        )
        raise InputError(f"The times of {first} and {second} differ too much for one scale.")
    return best


def _draw(
    reader: Callable[[], Steps[Exam]], settings: MapSettings, most: int
) -> Steps[tuple[Times, Floats]]:
    exam = yield from span(reader(), 0, 0.6)
    times_s = post_contrast_s(exam.timing, "A scale")
    survey = yield from span(survey_exam(exam), 0.6, 1)
    region, balanced = choose_region(survey, "auto").mask, settings.sampling == "balanced"
    curves = draw_sample(exam, survey, region, balanced=balanced, seed=settings.seed)
    kept = np.random.default_rng(settings.seed).permutation(len(curves))[:most]
    return times_s, curves[kept, exam.timing.baseline_frames :]


def _named(steps: Steps[tuple[Times, Floats]], name: str) -> Steps[tuple[Times, Floats]]:
    return relay(steps, lambda step: replace(step, stage=f"{name}: {step.stage}", snapshot=None))
