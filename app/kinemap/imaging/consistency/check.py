"""The check that every exam passes after reading, whatever its format."""

from dataclasses import dataclass

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError, Missing
from kinemap.imaging.consistency import contrast
from kinemap.imaging.consistency.blocks import BlockSample
from kinemap.imaging.consistency.gains import estimate_gains
from kinemap.imaging.consistency.rules import RULES
from kinemap.imaging.consistency.same_scan import holds_labels, same_scan
from kinemap.imaging.exam import Answers, Question
from kinemap.imaging.timing.phase_times import FAST_FROM_PHASES

NOT_SIGNAL = (
    "Enhancement in percent and kinetic classes need the scanner's own signal, before and after "
    "contrast. Open the original phases."
)


@dataclass(frozen=True)
class Verdict:
    """`phases` are those of the signal that make the exam, in order. `gains` divide them."""

    phases: tuple[int, ...]
    gains: tuple[float, ...] = ()
    questions: tuple[Question, ...] = ()
    dip: Question | None = None
    """A further question, for an exam whose files do not record when each phase was taken."""


def check_signal(signal: Array, answers: Answers) -> Verdict:
    """Judge a signal (t, z, y, x). What the user has answered is not asked again."""
    phases = list(range(len(signal)))
    sample = None if answers.as_stored else BlockSample.of(signal)
    if sample is None or sample.blocks < RULES.least_blocks:
        phases = _ordered(phases, answers)
        return Verdict(tuple(phases), _given_gains(answers, len(phases)))
    if holds_labels(sample):
        raise InputError("These are masks or label volumes, and not the phases of an exam.")
    alike = same_scan(sample)
    problem = ""
    if contrast.starts_blank(sample) and (0 in alike or sample.distinct[0] == 1):
        problem = f"The first phase is blank, as in a series of subtractions. {NOT_SIGNAL}"
    elif len(alike) < 2:
        problem = (
            "No two phases are the same scan of the same anatomy: some may be subtractions, maps "
            "or other sequences. Open the original phases."
        )
    elif contrast.is_shifted(sample.phases(alike)):
        problem = f"Much of each phase is negative, as after z-scoring or subtraction. {NOT_SIGNAL}"
    elif contrast.are_subtractions(sample.phases(alike)):
        problem = f"These images look like subtractions. {NOT_SIGNAL}"
    if problem:
        return Verdict(tuple(phases), questions=(Question(problem),))
    phases = _ordered(alike, answers)
    sample = sample.phases(phases)
    gains, questions = _given_gains(answers, len(phases)), []
    few, dip = len(phases) < FAST_FROM_PHASES and not answers.order, None
    if few and (later := contrast.misplaced_baseline(sample)):
        text = f"Phase {later + 1} looks like the pre-contrast scan, so the order may be wrong."
        order = (later, *(phase for phase in range(len(phases)) if phase != later))
        return Verdict(tuple(phases), gains, (Question(text, Missing.ORDER, order),))
    arrival = contrast.first_enhanced(sample)
    if answers.gains is None and (estimate := estimate_gains(sample, arrival)):
        if estimate.unsure is not None:
            question = _scale_question(estimate.gains, estimate.unsure)
            return Verdict(tuple(phases), questions=(question,))
        gains = estimate.gains
    if gains:
        sample = sample.divided(np.array(gains))
    if contrast.lacks_baseline(sample):
        text = (
            "No contrast is seen to arrive after phase 1, so the pre-contrast scan seems to be "
            "missing. Without it there is no enhancement in percent and no kinetic class."
        )
        questions.append(Question(text, Missing.BASELINE))
    elif few and (dipping := contrast.dipping_phase(sample, arrival)):
        text = (
            f"Phase {dipping + 1} shows less contrast than both an earlier and a later phase, so "
            "the order may be wrong."
        )
        dip = Question(text, Missing.ORDER, tuple(range(len(phases))))
    elif few and contrast.runs_backward(sample, arrival):
        text = "The post-contrast phases seem to run backward, so the order may be wrong."
        dip = Question(
            text, Missing.ORDER, (*range(arrival), *range(len(phases))[: arrival - 1 : -1])
        )
    return Verdict(tuple(phases), gains, tuple(questions), dip)


def _ordered(phases: list[int], answers: Answers) -> list[int]:
    if answers.order and sorted(answers.order) != list(range(len(phases))):
        raise InputError(f"The order must name each of the {len(phases)} phases once.")
    return [phases[place] for place in answers.order] or phases


def _given_gains(answers: Answers, phases: int) -> tuple[float, ...]:
    gains = answers.gains or ()
    if set(gains) <= {1}:
        return ()
    if len(gains) != phases or not all(1e-6 < gain < 1e6 for gain in gains):
        raise InputError(f"The exam has {phases} phases, and each needs a gain above 0.")
    return gains


def _scale_question(gains: tuple[float, ...], phase: int) -> Question:
    step = 100 * (gains[phase] / gains[phase - 1] - 1)
    return Question(
        f"Phases {phase} and {phase + 1} seem to be on different scales, by about {step:+.0f}%, "
        "but fat and the background noise do not confirm one factor. The likeliest gains are "
        f"{','.join(f'{gain:.3g}' for gain in gains)}.",
        Missing.GAINS,
        gains,
    )
