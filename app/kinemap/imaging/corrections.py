"""The user's corrections to an exam's times, baseline and phases."""

from dataclasses import replace

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.exam import AsRead, Corrections, Exam
from kinemap.imaging.timing.frame_times import DAY_S, baseline_frames
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES, Injection, Timing

GIVEN = "entered by the user"
_LATEST_FIRST_S = 240.0
_LATE_FIRST_S = 150.0
_PAUSE = 1.25
"""Times that are all positive count from the pre-contrast scan if the first post-contrast phase
comes after the latest, or comes late and after a step longer than the next by this factor."""


def apply_corrections(exam: Exam, corrections: Corrections) -> Exam:
    """The exam with `corrections` in place of its earlier ones. `Corrections()` undoes them all."""
    before = exam.source.corrections
    if corrections == before:
        return exam
    as_read = exam.as_read or AsRead(exam.timing, exam.source.images, {})
    timing = corrected_timing(as_read.timing, corrections)
    phases = range(as_read.timing.phases)
    kept = [phase for phase in phases if phase not in corrections.dropped]
    signal = exam.signal
    if set(corrections.dropped) != set(before.dropped):
        if exam.motion_corrected and set(before.dropped) & set(kept):
            raise InputError("Undo the motion correction before bringing a phase back.")
        present = [phase for phase in phases if phase not in before.dropped]
        volumes = {**as_read.dropped, **dict(zip(present, signal, strict=True))}
        signal = np.stack([volumes[phase] for phase in kept])
        aside = {phase: volumes[phase].copy() for phase in corrections.dropped}
        as_read = replace(as_read, dropped=aside)
    images = tuple(as_read.images[phase] for phase in kept) if as_read.images else ()
    source = replace(exam.source, corrections=corrections, images=images)
    return replace(exam, signal=signal, timing=timing, source=source, as_read=as_read)


def timing_as_read(exam: Exam) -> Timing:
    """The timing that `Corrections` refer to."""
    return exam.as_read.timing if exam.as_read else exam.timing


def corrected_times(timing: Timing, corrections: Corrections) -> tuple[float, ...] | None:
    """The times of all phases, dropped or not. They are not checked."""
    times, shift_s = corrections.times_s, corrections.injection_s or 0.0
    if times is None and (times := timing.times_s) is not None:
        first = corrections.baseline_frames or 0
        # An injection that was placed by the end of the baseline moves with it.
        if timing.injection is Injection.ASSUMED and 0 < first < timing.phases:
            shift_s += times[first] - times[timing.baseline_frames]
    return tuple(time - shift_s for time in times) if times else None


def corrected_timing(timing: Timing, corrections: Corrections) -> Timing:
    """The timing of the phases that are kept, or an `InputError` that says what does not fit."""
    times = corrected_times(timing, corrections)
    source = timing.source if corrections.times_s is None else GIVEN
    if times is None:
        source = "unknown"
    else:
        _check_times(times, timing.phases)
        if corrections.injection_s:
            source = f"{source.partition(';')[0]}; injection set by the user"
    baseline = corrections.baseline_frames
    if baseline is None:
        baseline = timing.baseline_frames
        if times is not None and times != timing.times_s:
            baseline = baseline_frames(times, baseline)
    injection = _injection(timing, corrections, times, baseline)
    if outside := [phase for phase in corrections.dropped if not 0 <= phase < timing.phases]:
        raise InputError(f"There is no phase {outside[0] + 1}: the exam has {timing.phases}.")
    kept = [phase for phase in range(timing.phases) if phase not in corrections.dropped]
    baseline = sum(phase < baseline for phase in kept)
    if baseline < 1:
        raise InputError("At least one phase from before the contrast arrived must be kept.")
    if baseline >= len(kept):
        raise InputError(
            "No phase is left after the injection. Times count in seconds from the injection, "
            "and at least one phase must follow the baseline."
        )
    kept_times = None if times is None else tuple(float(times[phase]) for phase in kept)
    return Timing(len(kept), kept_times, baseline, source, injection)


def spaced_evenly(timing: Timing, baseline: int, step_s: float) -> tuple[float, ...]:
    """Times with the injection at the start of the first post-contrast phase, even a lost one."""
    lost = timing.injection is Injection.UNKNOWN
    places = (phase - baseline + lost * (phase >= baseline) for phase in range(timing.phases))
    return tuple((place + 0.5) * step_s for place in places)


def _injection(
    timing: Timing, corrections: Corrections, times_s: tuple[float, ...] | None, baseline: int
) -> Injection:
    if corrections.injection_s is not None and times_s:
        return Injection.GIVEN
    if corrections.times_s is None:
        return timing.injection
    if not times_s or times_s[0] < 0 or not 0 < baseline < len(times_s) < FAST_FROM_PHASES:
        return Injection.GIVEN
    first_s, steps_s = times_s[baseline], np.diff(times_s[baseline - 1 :])
    paused = len(steps_s) > 1 and steps_s[0] > _PAUSE * steps_s[1]
    late = first_s > (_LATE_FIRST_S if paused else _LATEST_FIRST_S)
    return Injection.UNKNOWN if late else Injection.GIVEN


def _check_times(times_s: tuple[float, ...], phases: int) -> None:
    if len(times_s) != phases:
        raise InputError(f"The exam has {phases} phases, but {len(times_s)} times were given.")
    if not all(abs(time) <= DAY_S for time in times_s):
        raise InputError("Times must be numbers of seconds, within a day of the injection.")
    if (stalls := np.flatnonzero(np.diff(times_s) <= 0)).size:
        phase = int(stalls[0]) + 1
        raise InputError(f"Times must rise, but phase {phase + 1} is not after phase {phase}.")
