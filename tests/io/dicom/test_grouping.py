"""Which images make the exam."""

from dataclasses import replace

import numpy as np
import pytest
from pydicom import FileMetaDataset, uid
from pydicom.fileset import FileSet

from kinemap.io.reading.found_exams import ChoiceNeeded
from tests.io.exam_files import (
    STARTS_S,
    TIMES_S,
    TRUTH,
    add_private,
    assert_exam,
    dataset,
    enhanced,
    fast_gains,
    images,
    opened,
    phantom,
    refusal,
    save,
)

OTHER = replace(TRUTH, signal=TRUTH.signal[:, ::-1] // 2)
ONE = OTHER.phases(0)


@pytest.mark.parametrize("series", [3, (2, 4, 7, 12), (2, 3, 3, 3), (3, 3, 3, 9), (9, 5, 5, 1)])
def test_phases_in_any_division_into_series(tmp_path, series):
    save(images(series=series), tmp_path)
    assert_exam(opened(tmp_path))


def the_rest_of_a_study():
    derived = ["DERIVED", "SECONDARY"]
    return [
        *(
            image
            for number, start in ((1, -900), (2, -800))
            for plane in ("axial", "sagittal", "coronal")
            for image in images(
                phantom(plane).phases(0),
                [start],
                number,
                SeriesInstanceUID=f"1.2.{number}",
                SeriesDescription="",
            )
        ),
        *images(ONE, [-700], 20, RepetitionTime=5000, EchoTime=90, SeriesDescription="t2 tse"),
        *images(ONE, [-600], 21, RepetitionTime=5000, EchoTime=90, SeriesDescription="t2 again"),
        *images(OTHER, series=22, RepetitionTime=6000, EchoTime=60, ScanningSequence="EP"),
        *images(ONE, [-200], 23, FlipAngle=2, SeriesDescription="t1 map"),
        *images(ONE, [-100], 24, SeriesDescription="t1 non fs"),
        *images(OTHER, series=(30, 31, 32, 33), ImageType=[*derived, "M", "SUB"]),
        *images(OTHER, series=34, SeriesDescription="t1 dyn_SUB"),
        *images(OTHER, series=35, ImageType=[*derived, "PROCESSED"]),
        *images(phantom(shape=(1, 8, 10)), series=36, ImageType=[*derived, "PROJECTION IMAGE"]),
        *images(phantom(shape=(6, 16, 20)).phases(1), [600], 40, SeriesDescription="hi res"),
        *images(OTHER, series=41, Modality="CT", SOPClassUID=uid.CTImageStorage),
    ]


def test_a_whole_study_on_a_disc(tmp_path):
    required = {"StudyTime": "0900", "StudyID": "1", "AccessionNumber": "1"}
    disc = FileSet()
    for image in images(series=(4, 5, 6, 7), **required):
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        disc.add(image)
    disc.write(tmp_path)
    disc._stage["t"].cleanup()
    save(the_rest_of_a_study(), tmp_path / "dynamic")
    report = dataset(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.2", Modality="SR")
    report.file_meta = FileMetaDataset()
    report.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    report.save_as(tmp_path / "report.dcm", enforce_file_format=True)
    for name, content in {"viewer.exe": b"MZ" * 300, "empty": b"", "._IM1.dcm": b"x"}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "loop").symlink_to(tmp_path)
    exam = opened(tmp_path)
    assert_exam(exam)
    notes = " ".join(exam.notes)
    assert all(f"series {left}" in notes for left in ("1 (locator)", "20 (T2", "34 (subtraction)"))
    assert exam.cautions == ()
    assert_exam(opened(tmp_path / "DICOMDIR"))


def test_a_study_without_a_dynamic_series_opens_nothing_by_itself(tmp_path):
    save(images(EchoTime=70, ScanningSequence="EP"), tmp_path)
    assert "Nothing in these files looks like" in str(refusal(tmp_path, kind=ChoiceNeeded))
    assert_exam(opened(tmp_path, series=[3]))


@pytest.mark.parametrize(
    "difference",
    [
        {"PatientID": "P2"},
        {"PatientName": "Phantom^Two"},
        {"StudyInstanceUID": "1.2.3.44"},
        {"StudyDate": "20230101"},
    ],
)
def test_two_patients_or_visits_are_a_choice_even_with_equal_series_numbers(tmp_path, difference):
    save(images(series=(1, 2, 3, 4)) + images(OTHER, series=(1, 2, 3, 4), **difference), tmp_path)
    for series in ((), (1, 2, 3, 4)):
        choice = refusal(tmp_path, kind=ChoiceNeeded, series=series)
        assert len(choice.candidates) == 2
        assert "more than one patient or visit" in str(choice)
        firsts = {opened(tmp_path, choice=n, series=series).signal.tobytes() for n in "12"}
        assert firsts == {TRUTH.signal.tobytes(), OTHER.signal.tobytes()}


def test_the_phases_of_two_patients_are_never_joined(tmp_path):
    save(images(TRUTH.phases(0)) + images(TRUTH.phases(1), [90], 4, PatientID="P2"), tmp_path)
    assert "only one phase" in str(refusal(tmp_path))


def test_a_poor_series_of_another_patient_still_forces_a_choice(tmp_path):
    save(images() + images(OTHER, PatientID="P2", RepetitionTime=300), tmp_path)
    choice = refusal(tmp_path, kind=ChoiceNeeded)
    assert_exam(opened(tmp_path, choice=choice.candidates[0].key))


def image_type(*words):
    return {"ImageType": ["DERIVED" if "DIXON" in words else "ORIGINAL", "PRIMARY", *words]}


@pytest.mark.parametrize("one_series", [True, False])
@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (image_type("DIXON", "WATER"), [image_type("DIXON", "FAT"), image_type("M", "IN_PHASE")]),
        (image_type("W", "W"), [image_type("F", "F"), image_type("IP", "IP"), image_type("OP")]),
        (image_type("M", "ND"), [image_type("P", "ND")]),
        (image_type("M_FFE", "M", "FFE"), [image_type("R_FFE", "R"), image_type("I_FFE", "I")]),
        ({"EchoNumbers": 1}, [{"EchoNumbers": 2, "EchoTime": 3.2}, {"EchoTime": 4.8}]),
        ({"EchoTime": 20}, [{"EchoTime": 21}]),
        ({"SeriesDescription": "WATER: dyn"}, [{"SeriesDescription": "FAT: dyn"}, {}]),
    ],
)
def test_water_magnitude_and_the_first_echo_are_the_default(tmp_path, wanted, others, one_series):
    shared = {"SeriesInstanceUID": "1.2.3.6", "SeriesNumber": 3} if one_series else {}
    everything = images(series=9, **shared, **wanted)
    for number, other in enumerate(others):
        everything += images(OTHER, series=number + 1, **shared, **other)
    save(everything, tmp_path)
    assert_exam(opened(tmp_path))
    listed = refusal(tmp_path, kind=ChoiceNeeded, choice="list").candidates
    assert len(listed) == 1 + len(others)
    assert_exam(opened(tmp_path, choice="2"), OTHER)
    if one_series:
        assert_exam(opened(tmp_path, series=[3]))


def test_ge_marks_phase_images_privately(tmp_path):
    magnitude, phase = (images(v, SeriesInstanceUID="1.2.3.6") for v in (TRUTH, OTHER))
    for component, own in enumerate((magnitude, phase)):
        for image in own:
            add_private(image, 0x43, "GEMS_PARM_01", 0x2F, "SS", component)
    save(magnitude + phase, tmp_path, uid.ImplicitVRLittleEndian)
    assert_exam(opened(tmp_path))


def test_water_and_fat_in_one_enhanced_file(tmp_path):
    frames = images(OTHER, **image_type("DIXON", "FAT")) + images(**image_type("DIXON", "WATER"))
    save([enhanced(frames)], tmp_path)
    assert_exam(opened(tmp_path))


def test_two_reconstructions_share_the_one_pre_contrast_scan(tmp_path):
    moved = replace(TRUTH, signal=np.concatenate([TRUTH.signal[:1], TRUTH.signal[1:] + 1]))
    corrected = ["DERIVED", "PRIMARY", "M", "MOCO"]
    late = images(moved.phases(1, 2, 3), STARTS_S[1:], (12, 13, 14), ImageType=corrected)
    save(images(series=(1, 2, 3, 4)) + late, tmp_path)
    listed = refusal(tmp_path, kind=ChoiceNeeded).candidates
    assert [candidate.series for candidate in listed] == [(1, 2, 3, 4), (1, 12, 13, 14)]
    assert_exam(opened(tmp_path, series=(1, 12, 13, 14)), moved)


@pytest.mark.parametrize("series", [3, (1, 2, 3, 4)])
def test_a_series_exported_twice_under_new_uids(tmp_path, series):
    save(images(series=series) + images(series=series), tmp_path)
    assert_exam(opened(tmp_path))


def test_images_stored_twice_under_new_uids(tmp_path):
    save([image for _ in "12" for image in images(SeriesInstanceUID="1.2.3.6")], tmp_path)
    assert_exam(opened(tmp_path))


def test_an_anonymiser_that_gives_every_image_one_uid(tmp_path):
    save(images(SOPInstanceUID="1.2.3.7"), tmp_path)
    assert_exam(opened(tmp_path))


def test_an_anonymiser_that_gives_every_image_a_series_of_its_own(tmp_path):
    save(images(series=(1, 2, 2, 2), SeriesInstanceUID=lambda t, z: f"1.2.{t}.{z}"), tmp_path)
    assert_exam(opened(tmp_path))


def test_ultrafast_and_standard_are_two_candidates_and_the_standard_is_first(tmp_path):
    fast = phantom(shape=(3, 6, 8), gains=fast_gains(14, 4))
    save(images(fast, range(100, 170, 5), 2) + images(series=(1, 3, 4, 5)), tmp_path)
    choice = refusal(tmp_path, kind=ChoiceNeeded)
    assert [(c.series, c.phases) for c in choice.candidates] == [((1, 3, 4, 5), 4), ((2,), 14)]
    assert "--series" in choice.for_command
    assert [preview.signal.shape for preview in choice.previews] == [(1, 1, 8, 10), (1, 1, 6, 8)]
    assert_exam(opened(tmp_path, series=[1, 3, 4, 5]))
    exam = opened(tmp_path, series=[2])
    assert_exam(exam, fast, 5 * np.arange(14) - 17.5)
    assert exam.timing.baseline_frames == 4


def test_each_breast_in_a_stack_of_its_own(tmp_path):
    right = phantom("sagittal")
    left = right.moved(120, 0, 0)
    save(images(right, series=(1, 3, 5, 7)) + images(left, series=(2, 4, 6, 8)), tmp_path)
    assert len(refusal(tmp_path, kind=ChoiceNeeded).candidates) == 2
    assert_exam(opened(tmp_path, series=(2, 4, 6, 8)), left)


def test_two_dynamic_series_of_the_same_slices_are_offered_joined_and_apart(tmp_path):
    save(images(series=(1, 1, 2, 2)), tmp_path)
    listed = refusal(tmp_path, kind=ChoiceNeeded).candidates
    assert [candidate.series for candidate in listed] == [(1, 2), (1,), (2,)]
    assert_exam(opened(tmp_path, series=(1, 2)))


def test_a_pre_contrast_scan_of_another_protocol_is_pointed_out_and_can_be_joined(tmp_path):
    save(images(series=(1, 2, 2, 2), RepetitionTime=lambda t, z: 4.5 if t else 6), tmp_path)
    exam = opened(tmp_path)
    assert exam.timing.phases == 3
    assert exam.cautions
    assert any("same slices are in series 1" in note for note in exam.notes)
    assert_exam(opened(tmp_path, series=(1, 2)))
    offer = refusal(tmp_path, kind=ChoiceNeeded, choice="list").candidates[1]
    assert offer.series_text == "series 1,2 (mixed protocols)"
    assert_exam(opened(tmp_path, choice=offer.key))


def test_an_abbreviated_protocol(tmp_path):
    save(images(TRUTH.phases(0, 1), (0, 100), (1, 2)), tmp_path)
    exam = opened(tmp_path)
    assert_exam(exam, TRUTH.phases(0, 1), (-50, 50))
    assert "taken to last 100 s" in exam.timing.source
    assert not exam.timing.has_delayed(exam.timing.early(), exam.timing.late())


def test_an_absent_series_number_is_told_with_those_present(tmp_path):
    save(images(series=(2, 4, 7, 12)), tmp_path)
    assert "no MR series 5. The series are: 2, 4, 7, 12" in str(refusal(tmp_path, series=[2, 5]))
    assert_exam(opened(tmp_path, series=(7, 2, 4)), TRUTH.phases(0, 1, 2), TIMES_S[:3])


def test_the_description_is_what_the_series_share(tmp_path):
    names = ("ax dyn pre", "Ph1/ax dyn", "Ph2/ax dyn", "Ph3/ax dyn")
    save(images(series=(1, 2, 3, 4), SeriesDescription=lambda t, z: names[t]), tmp_path)
    assert opened(tmp_path).identity.description == "ax dyn"
