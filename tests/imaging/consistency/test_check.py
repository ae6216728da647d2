"""The check of the pixels, through the door by which arrays come in."""

import numpy as np
import pytest
from scipy import ndimage

from kinemap.errors import InputError, Missing
from kinemap.imaging.consistency.questions import OpenQuestion, open_questions, require_answers
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.imaging.preprocessing import preprocess_exam
from kinemap.io.exams.in_memory import read_from_memory
from kinemap.io.exams.opening import read_exam
from kinemap.io.exams.options import source_of
from kinemap.progress import finish
from tests.io.body_phantom import BODY, BREASTS, CHEST, GLAND, TUMOUR, body, scaled
from tests.io.exam_files import fast_gains
from tests.samples import BREAST_EXAMS, sample

SIGNAL = BODY.signal.astype(np.float32)
SUBTRACTIONS = SIGNAL[1:] - SIGNAL[0]


def read(signal, **options):
    return finish(read_from_memory([signal], source_of((), **options)))


def asked(exam):
    return [question.missing for question in open_questions(exam)]


def ultrafast():
    gains = fast_gains(30, 6).reshape(-1, 1, 1, 1)
    clean = (BREASTS | CHEST) * 150 * (1 + (gains - 1) * (0.1 + 0.2 * GLAND + TUMOUR))
    return np.abs(clean + np.random.default_rng(0).normal(0, 12, clean.shape))


def with_clock(signal):
    signal = signal.copy()
    for phase, volume in enumerate(signal):
        volume[:, 1:6, 2 + 3 * phase : 20 : 2] = 4000
    return signal


def moved(signal):
    return np.array(
        [ndimage.shift(v, (0, 0.5 * t, -0.3 * t), order=1) for t, v in enumerate(signal)]
    )


LEGITIMATE = {
    "plain": lambda: SIGNAL,
    "fat is bright": lambda: body(fat=600).signal,
    "two phases": lambda: SIGNAL[:2],
    "two baselines": lambda: np.concatenate([body(1).signal[:1], BODY.signal]),
    "ultrafast": ultrafast,
    "burnt-in text": lambda: with_clock(SIGNAL),
    "no background": lambda: SIGNAL * (BREASTS | CHEST),
    "no noise": lambda: body(noise=0).signal,
    "signed noise": lambda: (
        body(noise=0).signal + np.random.default_rng(0).normal(0, 7, SIGNAL.shape)
    ),
    "all of it enhances": lambda: (
        SIGNAL + (BREASTS | CHEST) * np.reshape((0, 200, 260, 280, 290), (-1, 1, 1, 1))
    ),
    "motion": lambda: moved(SIGNAL),
    "a drift of 6%": lambda: scaled(BODY, (1, 1, 1, 0.94, 0.94)).signal,
    "no contrast": lambda: np.array([body(seed).signal[0] for seed in range(3)]),
    "the demo": lambda: make_phantom(phantom_grid((12, 56, 80)), fat_suppressed=False).exam.signal,
}


@pytest.mark.parametrize("name", LEGITIMATE)
def test_a_legitimate_exam_passes_unasked_and_unchanged(name):
    signal = LEGITIMATE[name]()
    exam = read(signal)
    assert (asked(exam), exam.gains) == ([], ())
    assert np.array_equal(exam.signal, signal.astype(exam.signal.dtype))


@pytest.mark.parametrize(
    "stranger",
    [
        SUBTRACTIONS[0],
        np.maximum(SUBTRACTIONS[0], 0),
        2047 - np.maximum(SUBTRACTIONS[0], 0),
        TUMOUR + 2 * GLAND,
        SIGNAL[2, :, ::-1],
        np.where(GLAND, 0.3, np.where(BREASTS, 6, 1)) * SIGNAL[0],
    ],
    ids=["subtraction", "clipped", "wash-out map", "labels", "another body", "T2"],
)
@pytest.mark.parametrize("place", [0, 2, 5])
def test_what_is_not_the_same_scan_is_left_out(stranger, place):
    exam = read(np.insert(SIGNAL, place, stranger, axis=0))
    assert np.array_equal(exam.signal, SIGNAL)
    assert asked(exam) == []
    assert any(f"volume {place + 1} of 6" in note for note in exam.notes)
    assert len(read(np.insert(SIGNAL, place, stranger, axis=0), as_stored=True).signal) == 6


@pytest.mark.parametrize("gains", [(1.5, 1, 1, 1, 1), (1, 1, 0.85, 1, 1), (1, 1, 1, 1.2, 1.2)])
def test_fat_and_noise_bring_phases_to_one_scale(gains):
    stored = scaled(BODY, gains).signal
    exam = read(stored)
    assert exam.gains == pytest.approx(gains, rel=0.025)
    assert asked(exam) == []
    assert "Phases rescaled" in exam.flags
    assert "rescaled" in exam.cautions[0]
    assert np.array_equal(read(stored, gains=[1]).signal, stored)


@pytest.mark.parametrize("gain", [0.8, 1.2])
def test_without_the_noise_as_a_witness_the_user_is_asked(gain):
    gains = (1, 1, 1, 1, gain)
    stored = scaled(body(noise=0), gains).signal
    (question,) = open_questions(read(stored))
    assert question.missing is Missing.GAINS
    assert question.suggestion == pytest.approx(gains, rel=0.03)
    answered = read(stored, gains=gains)
    assert asked(answered) == []
    assert np.allclose(answered.signal, body(noise=0).signal, atol=1)


@pytest.mark.parametrize(
    ("signal", "cause"),
    [
        ([(volume - volume.mean()) / volume.std() for volume in SIGNAL], "z-scoring"),
        (SUBTRACTIONS, "subtraction"),
        (np.maximum(SUBTRACTIONS, 0), "subtraction"),
        (SIGNAL - SIGNAL[0], "blank"),
        (SIGNAL[1:], "pre-contrast scan seems to be missing"),
    ],
)
def test_without_a_true_baseline_nothing_is_analysed(signal, cause):
    with pytest.raises(OpenQuestion, match=cause):
        finish(preprocess_exam(read(np.array(signal))))


def test_the_user_can_vouch_for_the_baseline():
    require_answers(read(SIGNAL[1:], baseline=1))
    assert asked(read(SIGNAL[1:])) == [Missing.BASELINE]


@pytest.mark.parametrize(
    "order", [(1, 0, 2, 3, 4), (1, 2, 3, 4, 0), (0, 4, 2, 3, 1), (0, 1, 4, 2, 3), (0, 4, 3, 2, 1)]
)
def test_phases_out_of_order(order):
    assert asked(read(SIGNAL[list(order)])) == [Missing.ORDER]
    exam = read(SIGNAL[list(order)], order=(np.argsort(order) + 1).tolist())
    assert asked(exam) == []
    assert np.array_equal(exam.signal, SIGNAL)


def test_labels_are_no_exam():
    with pytest.raises(InputError, match="label volumes"):
        read(np.array([TUMOUR, GLAND, BREASTS], np.uint8))


@pytest.mark.parametrize(
    ("times_s", "doubted"),
    [
        ((0, 584, 714, 846, 977), True),
        ((0, 170, 260, 350, 440), True),
        ((0, 90, 180, 270, 360), False),
        ((-400, 300, 400, 500, 600), False),
    ],
)
def test_times_typed_from_the_pre_contrast_scan(times_s, doubted):
    assert asked(read(SIGNAL, times_s=times_s)) == [Missing.INJECTION] * doubted
    assert asked(read(SIGNAL, times_s=times_s, injection_s=0)) == []


@pytest.mark.parametrize("name", [*BREAST_EXAMS, "uta11-13"])
def test_real_exams_pass_but_not_when_they_are_spoiled(name):
    exam = finish(read_exam([sample(name)]))
    assert (asked(exam), exam.gains, exam.cautions) == ([], (), ())
    signal = exam.signal[:, :: len(exam.signal[0]) // 20].astype(np.float32)
    assert asked(read(signal[1:])) == [Missing.BASELINE]
    for gain in (0.85, 1.15):
        gains = np.append(np.ones(len(signal) - 1), gain)
        spoiled = read(np.rint(signal * gains.reshape(-1, 1, 1, 1)))
        assert asked(spoiled) == [Missing.GAINS] or spoiled.gains == pytest.approx(gains, rel=0.03)


@pytest.mark.parametrize("name", ["breast-slice", "madym"])
def test_real_fast_series_pass(name):
    exam = finish(read_exam([sample(name)]))
    assert (asked(exam), exam.gains) == ([], ())
