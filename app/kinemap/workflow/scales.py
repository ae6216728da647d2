"""Training one map on several exams, and applying it to another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Floats
from kinemap.errors import InputError
from kinemap.imaging.case.case import Case, MapSettings, Training
from kinemap.imaging.case.labelling import label_voxels
from kinemap.imaging.case.sampling import draw_sample
from kinemap.imaging.case.scale import Scale, misfit
from kinemap.imaging.exam import Exam
from kinemap.imaging.features.shared_times import shared_times
from kinemap.imaging.preprocessing import preprocess_exam
from kinemap.imaging.timing.phase_times import Timing
from kinemap.imaging.timing.protocols import covers, post_contrast_s, resampling, span_label
from kinemap.learning.nearest.search import nearest
from kinemap.progress import Steps, relay, span
from kinemap.workflow.analysis import choose_region, counted, train_map

MOST_CURVES = 1_000_000
"""Shared equally among the exams, so that memory does not grow with their number."""
_MOST_CANDIDATES = 200
_VOXELS_AT_ONCE = 2**18

Times = tuple[float, ...]
Drawn = tuple[Times, Floats]
"""An exam's post-contrast times, and a sample of its curves at them."""


def scale_of(case: Case) -> Scale:
    """The scale that a case shows, or its own map as one."""
    scale = case.trained.scale or Scale.of(case.map, case.exam.timing)
    return replace(scale, habitats=case.trained.settings.habitats)


def apply_scale(case: Case, scale: Scale) -> Steps[Case]:
    """Give a case the scale's tiles in place of a map of its own."""
    tiles = scale.map_for(case.exam.timing)
    labels = yield from label_voxels(case.exam, case.preprocessing, tiles.weights)
    if tiles.kind == "gcs":
        settings = MapSettings("gcs", cells=len(tiles), habitats=scale.habitats)
    else:
        cols, rows = (len(np.unique(along)) for along in tiles.positions.T)
        settings = MapSettings("som", rows, cols, habitats=scale.habitats)
    return counted(replace(case, training=Training(tiles, labels, settings, scale=scale)))


def outlasts(timing: Timing, scale: Scale) -> bool:
    """Whether an exam has phases before or after a scale's, and can be read at the scale's times.

    The scale cannot be drawn at such an exam's phases, but its voxels can still be counted by tile.
    """
    exam_s = post_contrast_s(timing, "A saved scale")
    return misfit(scale.times_s, exam_s) is not None and covers(exam_s, scale.times_s)


def counts_at_scale_times(case: Case, scale: Scale, voxels: Array) -> Array:
    """(tiles,) how many of some flat voxels lie on each tile, by their curves at its times."""
    timing, counts = case.exam.timing, np.zeros(len(scale.map), np.int64)
    carry = resampling(post_contrast_s(timing, "A saved scale"), scale.times_s)
    for start in range(0, len(voxels), _VOXELS_AT_ONCE):
        curves = case.curves(voxels[start : start + _VOXELS_AT_ONCE])[:, timing.baseline_frames :]
        counts += np.bincount(nearest(curves @ carry, scale.map.weights), minlength=len(counts))
    return counts


def train_scale(
    readers: Sequence[Callable[[], Steps[Exam]]], settings: MapSettings | None = None
) -> Steps[Scale]:
    """One map on which each exam has equal weight. Only one exam is in memory at a time.

    Each of `readers` opens an exam, as `partial(read_exam, [path])` does.
    """
    settings = settings or MapSettings()
    drawn: list[Drawn] = []
    share = 0.9 / len(readers)
    for index, reader in enumerate(readers):
        name = f"Exam {index + 1} of {len(readers)}"
        steps = _named(draw_curves(reader, settings, MOST_CURVES // len(readers)), name)
        try:
            drawn.append((yield from span(steps, index * share, (index + 1) * share)))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return (yield from span(pooled_scale(drawn, settings), 0.9, 1))


def draw_curves(
    reader: Callable[[], Steps[Exam]], settings: MapSettings, most: int
) -> Steps[Drawn]:
    exam = yield from span(reader(), 0, 0.6)
    times_s = post_contrast_s(exam.timing, "A scale")
    preprocessing = yield from span(preprocess_exam(exam), 0.6, 1)
    region, balanced = choose_region(preprocessing, "auto").mask, settings.sampling == "balanced"
    curves = draw_sample(exam, preprocessing, region, balanced=balanced, seed=settings.seed)
    kept = np.random.default_rng(settings.seed).permutation(len(curves))[:most]
    return times_s, curves[kept, exam.timing.baseline_frames :]


def pooled_scale(drawn: Sequence[Drawn], settings: MapSettings) -> Steps[Scale]:
    protocols = [times for times, _ in drawn]
    scale_s = _common_times(protocols)
    if unserved := [times for times in protocols if not _serves(scale_s, times)]:
        first, second = (
            f"exam {protocols.index(times) + 1} ({span_label(times)})"
            for times in (scale_s, unserved[0])
        )
        raise InputError(f"The times of {first} and {second} differ too much for one scale.")
    return (yield from _scale_at(scale_s, drawn, settings))


def widest_scale(drawn: Sequence[Drawn], settings: MapSettings) -> Steps[Scale]:
    """A scale on as many exams as can share one: at one exam's times, or else at common times."""
    protocols = [times for times, _ in drawn]
    own_s, shared_s = _common_times(protocols), shared_times(protocols)
    on_own = [one for one in drawn if _serves(own_s, one[0])]
    on_shared = [one for one in drawn if covers(one[0], shared_s)]
    if len(on_shared) > len(on_own):
        return _scale_at(shared_s, on_shared, settings)
    return _scale_at(own_s, on_own, settings)


def _scale_at(scale_s: Times, drawn: Sequence[Drawn], settings: MapSettings) -> Steps[Scale]:
    shape = max(len(curves) for _, curves in drawn), len(scale_s)
    sample = np.concatenate(
        [np.resize(curves @ resampling(times, scale_s), shape) for times, curves in drawn]
    )
    return Scale((yield from train_map(sample, settings)), scale_s, len(drawn), settings.habitats)


def _common_times(protocols: Sequence[Times]) -> Times:
    """The exam's times that serve most exams; of those, the most phases and the most usual end."""
    distinct = sorted(set(protocols), key=lambda times: times[-1])
    middle_s = np.median([times[-1] for times in protocols])

    def merit(scale_s: Times) -> tuple[int, int, float]:
        count = sum(_serves(scale_s, times) for times in protocols)
        return count, len(scale_s), -abs(scale_s[-1] - middle_s)

    return max(distinct[:: 1 + len(distinct) // _MOST_CANDIDATES], key=merit)


def _serves(scale_s: Times, exam_s: Times) -> bool:
    return covers(exam_s, scale_s) and misfit(scale_s, exam_s) is None


def _named(steps: Steps[Drawn], name: str) -> Steps[Drawn]:
    return relay(steps, lambda step: replace(step, stage=f"{name}: {step.stage}", snapshot=None))
