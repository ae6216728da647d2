import numpy as np
import pytest
from pydicom import uid

from tests.io.exam_files import (
    EVEN_TIMES_S,
    STARTS_S,
    TEN_AM_S,
    TIMES_S,
    TRUTH,
    add_private,
    assert_exam,
    enhanced,
    fast_gains,
    hhmmss,
    images,
    opened,
    phantom,
    save,
)


def clock(t, z):
    return hhmmss(TEN_AM_S + STARTS_S[t])


def backwards(t, z):
    return 20 - 5 * t - z


FROZEN = {"AcquisitionTime": "100000", "ContentTime": "100000", "SeriesTime": "100000"}
CLOCKS = {
    "acquisition time": {"AcquisitionTime": clock, "ContentTime": lambda t, z: hhmmss(500 * t)},
    "acquisition time, with its date": {
        "AcquisitionDateTime": lambda t, z: f"20240305{clock(t, z)}+0100"
    },
    "acquisition time, drifting": {
        "AcquisitionTime": lambda t, z: hhmmss(TEN_AM_S + STARTS_S[t] + (0, 48, 16, 64, 32)[z])
    },
    "trigger time": FROZEN | {"TriggerTime": lambda t, z: 1000 * STARTS_S[t]},
    "trigger time, absent at first": {"TriggerTime": lambda t, z: 1000 * STARTS_S[t] or None},
    "trigger time, after a series of its own": {
        "series": (1, 2, 2, 2),
        "AcquisitionTime": lambda t, z: clock(min(t, 1), z),
        "TriggerTime": lambda t, z: t and 1000 * (STARTS_S[t] - 200),
    },
    "content time": FROZEN | {"ContentTime": clock, "TriggerTime": lambda t, z: 700 - 9 * t},
    "content time, as triggers span no series": {
        "series": (4, 3, 2, 1),
        "ContentTime": clock,
        "TriggerTime": lambda t, z: 30000 * t,
    },
    "series time": FROZEN | {"series": (4, 3, 2, 1), "SeriesTime": clock},
}


@pytest.mark.parametrize("name", CLOCKS)
def test_each_clock_gives_the_order_and_the_times(tmp_path, name):
    save(images(starts_s=None, InstanceNumber=backwards, **CLOCKS[name]), tmp_path)
    exam = opened(tmp_path)
    assert_exam(exam)
    assert exam.timing.source.startswith(name.partition(",")[0])


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian])
def test_philips_dynamic_time_in_whichever_block_it_reserved(tmp_path, syntax):
    own = images(starts_s=None, InstanceNumber=backwards, **FROZEN)
    for at, image in enumerate(own):
        add_private(image, 0x2005, "Someone else", 0xA0, "FL", 1000 - at)
        add_private(image, 0x2005, "Philips MR Imaging DD 001", 0xA0, "FL", STARTS_S[at // 5])
    save(own, tmp_path, syntax)
    assert_exam(opened(tmp_path))


def test_temporal_resolution_is_the_last_resort(tmp_path):
    save(images(starts_s=None, TemporalResolution=90000), tmp_path)
    assert_exam(opened(tmp_path), times_s=EVEN_TIMES_S)


@pytest.mark.parametrize("series", [3, (4, 3, 2, 1)])
@pytest.mark.parametrize(
    "date", [None, "20240305", lambda t, z: "20240306" if t > 1 else "20240305"]
)
def test_across_midnight(tmp_path, series, date):
    starts_s = [14 * 3600 - 250 + start for start in STARTS_S]
    save(images(TRUTH, starts_s, series, AcquisitionDate=date, InstanceNumber=backwards), tmp_path)
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize(
    "blank",
    [
        {"AcquisitionTime": "", "ContentTime": ""},
        dict.fromkeys(FROZEN, "000000"),
        {"ContentTime": lambda t, z: hhmmss(TEN_AM_S + 0.3 * t + 0.01 * z)},
        {"TemporalResolution": 4.5, "TriggerTime": lambda t, z: 200 * t},
    ],
)
def test_no_time_is_invented(tmp_path, blank):
    save(images(starts_s=None, RepetitionTime=40, **blank), tmp_path)
    assert_exam(opened(tmp_path), times_s=None)
    assert_exam(opened(tmp_path, times_s=TIMES_S))


@pytest.mark.parametrize(("recorded_s", "half_s"), [(70.0, 35), (380.0, 45), (0.0, 45)])
def test_half_a_recorded_duration_is_added_unless_it_is_that_of_the_series(
    tmp_path, recorded_s, half_s
):
    save(images(AcquisitionDuration=recorded_s), tmp_path)
    assert_exam(opened(tmp_path), times_s=np.add(STARTS_S, half_s - 200))


@pytest.mark.parametrize(("injected_s", "zero_s"), [(180, 180), (-3000, 200), (0, 200), (300, 200)])
def test_a_recorded_injection_is_used_if_the_images_agree(tmp_path, injected_s, zero_s):
    save(images(ContrastBolusStartTime=hhmmss(TEN_AM_S + injected_s)), tmp_path)
    exam = opened(tmp_path)
    assert_exam(exam, times_s=np.add(STARTS_S, 45 - zero_s))
    assert ("as recorded" in exam.timing.source) == (zero_s == injected_s)


@pytest.mark.parametrize(("started", "first_s"), [(True, 30), (False, 45)])
def test_frame_reference_times_are_centres(tmp_path, started, first_s):
    def content(image):
        start_s = STARTS_S[(image.InstanceNumber - 1) // 5]
        centre = {"FrameReferenceDateTime": f"20240305{hhmmss(TEN_AM_S + start_s + 30)}"}
        return centre if started else centre | {"FrameAcquisitionDateTime": None}

    save([enhanced(images(), content)], tmp_path)
    assert_exam(opened(tmp_path), times_s=np.add(STARTS_S, first_s - 200))


def test_a_thousand_frames_of_one_slice(tmp_path):
    truth = phantom(shape=(1, 8, 10), gains=fast_gains(1100, 90))
    save([enhanced(images(truth, [0.5 * t for t in range(1100)]))], tmp_path)
    exam = opened(tmp_path)
    assert_exam(exam, truth, 0.5 * (np.arange(1100) - 89.5))
    assert exam.timing.baseline_frames == 90
