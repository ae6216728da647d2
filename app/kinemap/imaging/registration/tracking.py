"""Where each phase lies, relative to where the patient lay before contrast."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.registration.displacement import Displacement
from kinemap.imaging.registration.multiresolution import SearchStage, pyramid, register
from kinemap.imaging.registration.pyramid import Level, level_of
from kinemap.imaging.registration.similarity import Pair
from kinemap.imaging.registration.warping import warped
from kinemap.imaging.timing.phase_times import Timing
from kinemap.progress import Steps, span

RUN_S = 60.0
RUN_FRAMES = (5, 11)
"""Frames are taken in runs when at least 5 fit in `RUN_S`. A run holds about 11 at most."""
MEMORY = 3
"""The template follows the contrast over about this many runs."""
STILL_VOXELS = {50: 0.07, 95: 0.4, 99.5: 1.0}
"""A phase lies still if these percentages of its edges moved by less than these many voxels."""
CLEARLY_MOVED = 1.6
"""An exam is left alone unless some phase moved by this multiple of those limits. Enhancement by
itself can mimic motion up to about the limits, most of all on coarse grids."""
BEYOND_CHANCE = 0.7
"""A block's agreement at r² = 0.5. Below it, some shift always lays noise on noise a bit better."""
LEAST_GAIN = 3.0
"""In agreement, over all blocks above that. Noise along an edge can give a smaller one."""


def runs_of(timing: Timing) -> list[range]:
    """Consecutive phases that show about the same contrast. Slow phases each stand alone."""
    if timing.times_s is None:
        size = timing.phases // 8
    else:
        size = int(RUN_S / max(float(np.median(np.diff(timing.times_s))), 1e-3))
    runs: list[range] = []
    for part in (range(timing.baseline_frames), range(timing.baseline_frames, timing.phases)):
        # The median of two frames would show both, and each would match its own ghost.
        alone = size < RUN_FRAMES[0] or len(part) < 3
        count = len(part) if alone else max(1, round(len(part) / min(size, RUN_FRAMES[1])))
        runs += [part[i * len(part) // count : (i + 1) * len(part) // count] for i in range(count)]
    return runs


def track(
    exam: Exam, scales: Sequence[SearchStage], runs: Sequence[Sequence[int]]
) -> Steps[dict[int, Displacement]]:
    """The displacement of each phase of `runs` that is the better for it.

    The median of each run is laid on a template, the running mean of those before it. So only one
    comparison spans the arrival of contrast, and what error it has is shared by all later phases,
    where it cannot pass for wash-out. A run's frames are then laid on their median, which puts a
    breathing patient in the usual position and not in that of whichever frame came first.
    """
    fields: dict[int, Displacement] = {}
    template, baseline, held, farthest = None, list[Level](), 0, 0.0
    for done, run in enumerate(runs):
        marks = (done + np.linspace(0, 1, 2 + (len(run) > 1) * len(run))) / len(runs)
        frames = [level_of(exam.signal[phase], exam.grid, scales[-1].voxel_mm) for phase in run]
        usual, field = frames[0], None
        if len(run) > 1:
            usual = replace(usual, image=np.median([frame.image for frame in frames], axis=0))
        if template is not None:
            steps = _place(template, usual, exam.grid, scales, baseline=baseline)
            field, moved = yield from span(steps, *marks[:2])
            farthest = max(farthest, moved)
            if field is not None and (run is not runs[-1] or len(run) > 1):
                image = warped(usual, field, template)
                usual = replace(usual, image=np.where(np.isnan(image), template.image, image))
        for index, (phase, frame) in enumerate(zip(run, frames, strict=True)):
            if len(run) > 1:
                steps = _place(usual, frame, exam.grid, scales, alike=True)
                field, moved = yield from span(steps, *marks[index + 1 : index + 3])
                farthest = max(farthest, moved)
            if field is not None:
                fields[phase] = field
        if template is None or runs[done - 1][0] < exam.timing.baseline_frames <= run[0]:
            baseline = pyramid(template, scales) if template else []
            template, held = usual, 1
        else:
            held = min(held + 1, MEMORY)
            template = replace(usual, image=template.image + (usual.image - template.image) / held)
    return fields if farthest >= CLEARLY_MOVED else {}


def _place(
    fixed: Level,
    moving: Level,
    grid: Grid,
    scales: Sequence[SearchStage],
    alike: bool = False,
    baseline: Sequence[Level] = (),
) -> Steps[tuple[Displacement | None, float]]:
    """The displacement that lays `moving` on `fixed`, or None if it lay still; and its `_size`."""
    levels = zip_longest(pyramid(fixed, scales), pyramid(moving, scales), baseline)
    pairs = [Pair(own, other, alike, before) for own, other, before in levels]
    field = yield from register(pairs, grid, scales)
    size = _size(pairs[-1], grid, field)
    return (field, size) if size >= 1 else (None, 0.0)


def _size(pair: Pair, grid: Grid, field: Displacement) -> float:
    """How far a field moves edges, as a multiple of `STILL_VOXELS`, or 0 if that is no gain."""
    before, after = pair.match(Displacement.zero(grid, 1e6)), pair.match(field)
    telling = np.maximum(before.agreement, after.agreement) > BEYOND_CHANCE
    if not (after.agreement - before.agreement)[telling].sum() > LEAST_GAIN:
        return 0.0
    moved_voxels = after.visible_mm(field, list(STILL_VOXELS)) / max(grid.spacing_mm[1:])
    return float(np.max(moved_voxels / list(STILL_VOXELS.values())))
