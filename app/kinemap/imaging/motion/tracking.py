"""Where each phase lies, relative to the pre-contrast scan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinemap.imaging.exam import Exam
from kinemap.imaging.motion.field import Displacement
from kinemap.imaging.motion.pyramid import level_of
from kinemap.imaging.motion.registration import Pair, Scale, pairs_at, register
from kinemap.imaging.motion.resampling import warped
from kinemap.progress import Steps, span

MEMORY_FRAMES = 8
"""The template follows the contrast over about this many frames."""
LEAST_GAIN = 0.005


def track(exam: Exam, scales: Sequence[Scale], phases: Sequence[int]) -> Steps[list[Displacement | None]]:
    """The displacement of each of `phases` from the first; None where it is best left alone.

    Each is compared with a running mean of those before it, already in place. So only one
    comparison spans the arrival of contrast, and what error it has is shared by all later phases,
    where it cannot pass for wash-out.
    """
    voxel_mm = scales[-1].voxel_mm
    template = level_of(exam.signal[phases[0]], exam.grid, voxel_mm)
    fields: list[Displacement | None] = [None]
    held = 1
    for done, phase in enumerate(phases[1:]):
        moving = level_of(exam.signal[phase], exam.grid, voxel_mm)
        pairs = pairs_at(template, moving, scales)
        share = 1 / (len(phases) - 1)
        field = yield from span(register(pairs, exam.grid, scales), done * share, (done + 1) * share)
        helps = _helps(pairs[-1], field)
        fields.append(field if helps else None)
        placed = warped(moving, field, template) if helps else moving.image
        placed = np.where(np.isnan(placed), template.image, placed)
        held = 1 if done + 2 == len(phases) or phase == exam.timing.baseline_frames else min(held + 1, MEMORY_FRAMES)
        template = replace(template, image=template.image + (placed - template.image) / held)
    return fields


def _helps(pair: Pair, field: Displacement) -> bool:
    before = pair.match(field.with_controls(0 * field.controls_mm)).agreement
    after = pair.match(field).agreement
    both = np.isfinite(before + after)
    return bool(after[both].sum() > (1 + LEAST_GAIN) * before[both].sum())
