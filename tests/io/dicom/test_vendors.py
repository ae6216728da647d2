"""Whole breast studies, laid out as Siemens, GE and Philips export them."""

from dataclasses import replace

import numpy as np
import pytest

from kinemap.io.reading.found_exams import BadPhase, ChoiceNeeded
from tests.io.exam_files import (
    STARTS_S,
    TEN_AM_S,
    TIMES_S,
    TRUTH,
    add_private,
    assert_exam,
    enhanced,
    hhmmss,
    images,
    opened,
    phantom,
    refusal,
    save,
)

FAT = replace(TRUTH, signal=TRUTH.signal[:, ::-1] // 2)
SUBTRACTED = replace(TRUTH, signal=np.maximum(TRUTH.signal[1:], 210) - TRUTH.signal[:1])
POST_S = STARTS_S[1:]
AT_ONCE = (0, 0, 0, 0)


def listed(folder, **options):
    return [c.series_text for c in refusal(folder, kind=ChoiceNeeded, **options).candidates]


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("multi_frame", [False, True])
def test_siemens_dixon_with_a_series_for_each_phase_and_kind(tmp_path, typed, multi_frame):
    study = []
    words = {"in": "IN_PHASE", "opp": "OUT_PHASE", "F": "FAT", "W": "WATER"}
    for place, (ending, word) in enumerate(words.items()):
        study += images(
            TRUTH if ending == "W" else replace(FAT, signal=FAT.signal + place),
            series=range(5 + place, 25, 5),
            SeriesDescription=f"t1_vibe_dyn_{ending}",
            ImageType=["DERIVED", "PRIMARY", "DIXON", word if typed else "NONE"],
            AcquisitionNumber=lambda t, z: t + 1,
        )
    study += images(
        SUBTRACTED,
        POST_S,
        (14, 19, 24),
        SeriesDescription="t1_vibe_dyn_W_SUB",
        ImageType=["DERIVED", "PRIMARY", "DIXON", "WATER"],
    )
    volumes = [enhanced(study[at : at + 5]) for at in range(0, len(study), 5)]
    save(volumes if multi_frame else study, tmp_path)
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize("name", ["t1_fl3d_dyn", "t1_fl3d_dyn_sub"])
def test_siemens_inline_subtractions_projections_and_a_sharp_scan_in_between(tmp_path, name):
    derived = ["DERIVED", "PRIMARY", "M", "SUB"]
    flat = phantom(shape=(1, 8, 10)).phases(1, 2, 3)
    study = images(series=(5, 6, 9, 13), SeriesDescription=name, ScanOptions=["PFP", "SFS"])
    study += images(FAT.phases(0), [-200], 4, SeriesDescription="t1_fl3d", ScanOptions="PFP")
    study += images(
        SUBTRACTED, POST_S, (7, 10, 14), SeriesDescription=f"{name}_SUB", ImageType=derived
    )
    study += images(flat, POST_S, (8, 11, 15), SeriesDescription=f"{name}_SUB_MIP_TRA")
    sharp = phantom(shape=(6, 16, 20)).phases(1)
    study += images(sharp, [330], 12, SeriesDescription="t1_fl3d_iso", ScanOptions="SFS")
    save(study, tmp_path)
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize("start_s", [TEN_AM_S, 86400 - 250])
@pytest.mark.parametrize("mask_apart", [False, True])
def test_ge_phases_that_share_an_acquisition_time(tmp_path, start_s, mask_apart):
    began_s = (0, 200, 200, 200) if mask_apart else AT_ONCE
    study = images(
        series=(5, 501, 502, 503),
        SeriesDescription=lambda t, z: f"Ph{t}/Ax Vibrant" if t else "Ax Vibrant",
        ImageType=["ORIGINAL", "PRIMARY", "OTHER"],
        AcquisitionTime=lambda t, z: hhmmss(start_s + began_s[t]),
        TriggerTime=lambda t, z: 1000 * (STARTS_S[t] - began_s[t]) if t else None,
        TemporalPositionIdentifier=lambda t, z: max(1, t + 1 - mask_apart),
    )
    study += images(
        SUBTRACTED,
        AT_ONCE,
        (100, 101, 102),
        SeriesDescription=lambda t, z: f"({501 + t}/1..5)-(5/1..5)",
        ImageType=["DERIVED", "SECONDARY", "PROCESSED"],
    )
    save(study, tmp_path)
    assert_exam(opened(tmp_path))


def test_series_that_share_a_time_and_have_no_other_are_still_phases(tmp_path):
    save(images(starts_s=(0, 200, 200, 200), series=(5, 501, 502, 503)), tmp_path)
    assert_exam(opened(tmp_path), times_s=None)


@pytest.mark.parametrize("series", [(5,) * 4, (5, 6, 6, 6), (5, 6, 7, 8)])
def test_unfiltered_copies_of_the_same_type_are_no_further_phases(tmp_path, series):
    raw = replace(TRUTH, signal=TRUTH.signal + 3)
    copies = images(raw, series=np.add(series, 20000), SeriesDescription="ORIG t1 dyn")
    save(images(series=series) + copies, tmp_path)
    assert len(listed(tmp_path)) == 2
    assert_exam(opened(tmp_path, choice="1"))
    assert_exam(opened(tmp_path, choice="2"), raw)


def test_series_of_equal_times_can_be_joined_by_naming_them(tmp_path):
    save(images(starts_s=(0, 0, 60, 60), series=(1, 2, 3, 4)), tmp_path)
    assert_exam(opened(tmp_path, series=(1, 2, 3, 4)), times_s=None)


def test_an_abbreviated_exam_of_two_protocols_is_offered_joined(tmp_path):
    pair = TRUTH.phases(0, 1)
    save(images(pair, (0, 100), (1, 2), RepetitionTime=lambda t, z: 4.5 + t), tmp_path)
    assert listed(tmp_path) == ["series 1,2 (mixed protocols)"]
    assert_exam(opened(tmp_path, choice="1"), pair, (-50, 50))


def test_registered_phases_are_offered_with_the_scan_they_were_aligned_to(tmp_path):
    registered = ["DERIVED", "SECONDARY", "PROCESSED"]
    study = images(TRUTH.phases(1, 2, 3), POST_S, 9, ImageType=registered)
    save(images(TRUTH.phases(0)) + study, tmp_path)
    assert opened(tmp_path).cautions
    assert_exam(opened(tmp_path, choice="2"))


def test_a_processed_copy_of_one_phase_is_no_further_phase(tmp_path):
    save(images() + images(SUBTRACTED.phases(0), POST_S, 9, SeriesDescription="saved"), tmp_path)
    assert_exam(opened(tmp_path))


def philips(volumes, starts_s, series, name, first=1, kind=("M_FFE", "M", "FFE"), **attributes):
    own = images(
        volumes,
        AT_ONCE,
        series,
        SeriesDescription=name,
        ImageType=["ORIGINAL", "PRIMARY", *kind],
        TemporalPositionIdentifier=lambda t, z: t + first,
        InstanceNumber=lambda t, z: z * len(starts_s) + t + 1,
        AcquisitionNumber=6,
        RescaleSlope=1.7,
        RescaleIntercept=0,
        **attributes,
    )
    for image, start_s in zip(own, np.repeat(starts_s, volumes.signal.shape[1]), strict=True):
        add_private(image, 0x2005, "Philips MR Imaging DD 001", 0xA0, "FL", float(start_s))
        add_private(image, 0x2005, "Philips MR Imaging DD 001", 0x0E, "FL", 1.0)
    return own


@pytest.mark.parametrize("name", ["sdyn_eTHRIVE", "Soustraction"])
def test_a_philips_subtraction_that_calls_itself_original(tmp_path, name):
    study = philips(TRUTH, STARTS_S, 601, "dyn_eTHRIVE") + philips(SUBTRACTED, POST_S, 602, name, 2)
    save(study, tmp_path)
    assert listed(tmp_path, choice="list")[0] == "series 601"
    assert_exam(opened(tmp_path, choice="" if name[0] == "s" else "1"))


def test_philips_mdixon_in_one_series(tmp_path):
    shared = {"SeriesInstanceUID": "1.2.3.6", "EchoTime": 0}
    study = []
    for word in ("IP", "OP", "F", "W"):
        volumes = TRUTH if word == "W" else FAT
        study += philips(volumes, STARTS_S, 601, "mDIXON", kind=(word, word, "DERIVED"), **shared)
    save(study, tmp_path)
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize("series", [(3,) * 4, (2, 3, 3, 3), (2, 3, 4, 5)])
@pytest.mark.parametrize("shift_mm", [(120, 0, 0), (13.7, 0, 0), (12.5, 6, 0)])
def test_a_slab_for_each_breast_within_one_series(tmp_path, series, shift_mm):
    right = phantom("sagittal").moved(-90, 0, 0)
    left = replace(right, signal=right.signal + 7).moved(*shift_mm)
    shared = {"series": series, "SeriesInstanceUID": lambda t, z: f"1.2.8.{series[t]}"}
    save(images(right, **shared) + images(left, **shared), tmp_path)
    candidates = refusal(tmp_path, kind=ChoiceNeeded).candidates
    keys = {candidate.kind: candidate.key for candidate in candidates}
    assert len(candidates) == 2
    assert_exam(opened(tmp_path, choice=keys["right side"]), right)
    assert_exam(opened(tmp_path, choice=keys["left side"]), left)


def test_slices_lost_from_a_sagittal_stack_make_no_slabs(tmp_path):
    study = images(phantom("sagittal", shape=(12, 8, 10)), series=(1, 2, 3, 4))
    save(study[:28] + study[31:], tmp_path)
    assert "Phase 3 of 4 lacks 3 of its 12 slices" in str(refusal(tmp_path, kind=BadPhase))


def test_a_late_scan_of_the_other_breast_is_no_phase(tmp_path):
    right = phantom("sagittal").moved(-90, 0, 0)
    save(images(right) + images(right.moved(120, 0, 0).phases(3), [600], 9), tmp_path)
    assert_exam(opened(tmp_path), right, TIMES_S)
