"""Where slices lie, in which order phases come, and what is said when some are lost."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pydicom import uid

from kinemap.io.dicom import codecs
from kinemap.io.exams.opening import read_source
from kinemap.io.reading.found_exams import BadPhase
from kinemap.progress import finish
from tests.io.exam_files import (
    STARTS_S,
    TEN_AM_S,
    TIMES_S,
    TRUTH,
    assert_exam,
    cut,
    enhanced,
    hhmmss,
    images,
    opened,
    phantom,
    refusal,
    save,
)

RANDOM = np.random.default_rng(0).permutation(20).reshape(4, 5) + 1


@pytest.mark.parametrize(
    ("plane", "tilt_deg"), list(product(["axial", "sagittal", "coronal"], [0, 17]))
)
@pytest.mark.parametrize("flips", [(), (0,), (1, 2), (0, 1)])
def test_any_orientation_comes_out_upright(tmp_path, plane, tilt_deg, flips):
    truth = phantom(plane, tilt_deg)
    stored = truth.flipped(*flips)
    own = images(stored.swapped() if flips == (0, 1) else stored, PatientPosition="FFP")
    save(own, tmp_path)
    exam = opened(tmp_path)
    assert_exam(exam, truth)
    for t, z in np.ndindex(4, 5):
        source = own[5 * t + (4 - z if 0 in flips else z)]
        assert exam.source.images[t][z].instance_uid == source.SOPInstanceUID


def test_instance_numbers_and_counts_are_not_believed(tmp_path):
    wrong = {"NumberOfTemporalPositions": 7, "ImagesInAcquisition": 3, "SliceLocation": 0}
    save(images(InstanceNumber=lambda t, z: RANDOM[t, z], SliceThickness=9, **wrong), tmp_path)
    assert_exam(opened(tmp_path))


ORDERS = {
    "temporal index": {
        "TemporalPositionIdentifier": lambda t, z: t + 1,
        "AcquisitionNumber": lambda t, z: 4 - t,
        "InstanceNumber": lambda t, z: RANDOM[t, z],
    },
    "acquisition number": {
        "TemporalPositionIdentifier": 1,
        "AcquisitionNumber": lambda t, z: t + 1,
        "InstanceNumber": lambda t, z: 20 - 5 * t - z,
    },
    "series number": {"series": (2, 3, 10, 11)},
    "instance number": {"AcquisitionNumber": lambda t, z: min(t, 1)},
    "instance number, by slice": {"InstanceNumber": lambda t, z: 4 * z + t + 1},
    "instance number, shuffled in each phase": {
        "InstanceNumber": lambda t, z: 5 * t + RANDOM[t].argsort()[z]
    },
    "content time stamped by an anonymiser": {
        "ContentTime": lambda t, z: hhmmss(TEN_AM_S + 3 * RANDOM[t, z])
    },
}


@pytest.mark.parametrize("marks", ORDERS.values(), ids=ORDERS)
def test_the_order_of_phases_without_times(tmp_path, marks):
    save(images(starts_s=None, **marks), tmp_path)
    assert_exam(opened(tmp_path), times_s=None)


@pytest.mark.parametrize("number", [None, 1, lambda t, z: RANDOM[t, z]])
def test_an_order_that_nothing_tells_is_not_guessed(tmp_path, number):
    save(images(starts_s=None, InstanceNumber=number), tmp_path)
    assert "do not tell in which order" in str(refusal(tmp_path))


@pytest.mark.parametrize("layout", ["by phase", "by slice", "shuffled", "a file per phase"])
@pytest.mark.parametrize(
    "syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, codecs.RLE]
)
def test_enhanced_files(tmp_path, layout, syntax):
    truth = phantom("sagittal", 10)
    frames = images(truth.flipped(0), TemporalPositionIdentifier=lambda t, z: t + 1)
    files = {
        "by phase": [range(20)],
        "by slice": [np.arange(20).reshape(4, 5).T.ravel()],
        "shuffled": [RANDOM.ravel() - 1],
        "a file per phase": np.arange(20).reshape(4, 5),
    }[layout]
    save([enhanced([frames[at] for at in file]) for file in files], tmp_path, syntax)
    exam = opened(tmp_path)
    assert_exam(exam, truth)
    assert exam.acquisition.repetition_time_ms == 4.5
    assert exam.source.images[0][4].frame == list(files[0]).index(0) + 1


def test_a_single_slice(tmp_path):
    truth = phantom("coronal", shape=(1, 8, 10))
    save(images(truth), tmp_path)
    assert_exam(opened(tmp_path), truth)


def test_images_without_orientation_name_no_side(tmp_path):
    bare = {"ImagePositionPatient": None, "ImageOrientationPatient": None}
    save(images(SliceLocation=lambda t, z: 2.5 * z, **bare), tmp_path)
    exam = opened(tmp_path)
    assert np.array_equal(exam.signal, TRUTH.signal)
    assert exam.grid.side_letters(2) == ("", "")


def go_on_without(tmp_path, phase, words, times_s=TIMES_S):
    error = refusal(tmp_path, kind=BadPhase)
    assert f"Phase {phase + 1} of 4 " in str(error)
    assert words in str(error)
    assert f"--skip-phases {phase + 1}" in error.for_command
    kept = [t for t in range(4) if t != phase]
    exam = finish(read_source(error.source))
    assert_exam(exam, TRUTH.phases(*kept), times_s and [times_s[t] for t in kept])
    assert f"Phase {phase + 1} of 4 was left out." in exam.notes


LOSSES = {
    "one series": {},
    "a series per phase": {"series": (1, 2, 3, 4)},
    "drifting times": {
        "AcquisitionTime": lambda t, z: hhmmss(TEN_AM_S + STARTS_S[t] + z * (z > 1))
    },
    "instance numbers alone": {"starts_s": None},
    "instance numbers by slice": {"starts_s": None, "InstanceNumber": lambda t, z: 4 * z + t},
    "temporal index": {"TemporalPositionIdentifier": lambda t, z: t + 1},
}


@pytest.mark.parametrize("marks", LOSSES.values(), ids=LOSSES)
@pytest.mark.parametrize(("phase", "lost"), [(1, 0), (2, 2), (3, 4)])
def test_a_missing_slice_is_laid_to_the_right_phase(tmp_path, marks, phase, lost):
    save(images(TRUTH.flipped(0), **marks), tmp_path)[5 * phase + 4 - lost].unlink()
    times_s = marks.get("starts_s", TIMES_S)
    go_on_without(tmp_path, phase, f"lacks slice {lost + 1} of 5", times_s)


@pytest.mark.parametrize("marks", LOSSES.values(), ids=LOSSES)
def test_a_cut_off_last_phase(tmp_path, marks):
    save(images(**marks)[:-3], tmp_path)
    go_on_without(tmp_path, 3, "from slice 3 to 5", marks.get("starts_s", TIMES_S))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, codecs.JPEG[-1], codecs.RLE])
def test_a_file_cut_off_in_its_pixels(tmp_path, syntax):
    cut(save(images(), tmp_path, syntax)[11], -30)
    go_on_without(tmp_path, 2, "the file of slice 2 is")


@pytest.mark.parametrize("keep", [0, 100, 300, 700])
def test_a_file_cut_off_in_its_header(tmp_path, keep):
    cut(save(images(), tmp_path)[11], keep)
    go_on_without(tmp_path, 2, "lacks slice 2")


@pytest.mark.parametrize("keep", [0, 400, 900, -30])
def test_a_damaged_file_that_held_a_whole_phase(tmp_path, keep):
    frames = images()
    files = [enhanced(frames[first : first + 5]) for first in range(0, 20, 5)]
    cut(save(files, tmp_path, suffix=".dcm")[3], keep)
    go_on_without(tmp_path, 3, "")


@pytest.mark.parametrize("keep", [400, -30])
def test_a_cut_off_copy_gives_way_to_the_whole_one(tmp_path, keep):
    own = [enhanced(images())]
    save(own, tmp_path / "b")
    for name in "ac":
        cut(save(own, tmp_path / name)[0], keep)
    assert_exam(opened(tmp_path))


def test_a_phase_missing_from_the_count(tmp_path):
    own = images(TemporalPositionIdentifier=lambda t, z: t + 1, AcquisitionDuration=90.0)
    save(own[:10] + own[15:], tmp_path)
    go_on_without(tmp_path, 2, "is missing")


ELSEWHERE = {
    "along the normal": TRUTH.moved(0, 0, 1.25),
    "by a whole slice": TRUTH.moved(0, 0, 2.5),
    "in the plane": TRUTH.moved(3, 0, 0),
    "tilted": phantom(tilt_deg=4),
    "another matrix": phantom(shape=(5, 16, 10)),
}


@pytest.mark.parametrize("other", ELSEWHERE.values(), ids=ELSEWHERE)
@pytest.mark.parametrize("series", [(3, 3, 3, 3), (1, 2, 3, 4), (1, 1, 1, 2)])
@pytest.mark.parametrize("phase", [2, 3])
def test_a_phase_on_another_grid(tmp_path, other, series, phase):
    own, strays = (
        images(v, series=series, SeriesInstanceUID=lambda t, z: f"1.2.{series[t]}")
        for v in (TRUTH, other)
    )
    own[5 * phase : 5 * phase + 5] = strays[5 * phase : 5 * phase + 5]
    save(own, tmp_path)
    go_on_without(tmp_path, phase, "is on another grid")


def test_a_slice_missing_from_every_phase(tmp_path):
    save([image for at, image in enumerate(images()) if at % 5 != 2], tmp_path)
    error = refusal(tmp_path)
    assert "5 mm after slice 2" in str(error)
    assert not isinstance(error, BadPhase)


def test_no_exam_is_made_without_its_only_pre_contrast_phase(tmp_path):
    save(images()[1:], tmp_path)
    error = refusal(tmp_path, kind=BadPhase)
    assert "no phase from before the contrast" in str(refusal(tmp_path, skipped=error.phases))


def test_the_first_of_two_pre_contrast_phases_can_go(tmp_path):
    truth = phantom(gains=(1, 1, 3, 2.5))
    save(images(truth)[1:], tmp_path)
    assert_exam(opened(tmp_path, skipped=[0]), truth.phases(1, 2, 3), (-45, 45, 135))


def test_of_two_phases_neither_can_go(tmp_path):
    save(images(replace(TRUTH, signal=TRUTH.signal[:2]))[:-1], tmp_path)
    error = refusal(tmp_path)
    assert "Phase 2 of 2 lacks slice 5" in str(error)
    assert not isinstance(error, BadPhase)
