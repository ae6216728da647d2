import shutil
from dataclasses import replace

import numpy as np
import pytest

from kinemap.io.exams.companions import read_other_series, read_study_series
from kinemap.progress import finish
from tests.io.exam_files import images, opened, phantom, save, save_nifti
from tests.samples import sample

T2 = phantom("sagittal", 5, shape=(4, 12, 12)).phases(1)


@pytest.mark.parametrize("zipped", [False, True])
def test_the_other_series_of_the_same_frame_of_reference(tmp_path, zipped):
    slow = {"EchoTime": 90, "RepetitionTime": 4000}
    own = images() + images(T2.flipped(0), [-300], 2, SeriesDescription="t2 tse", **slow)
    own += images(phantom().phases(0, 1), [900, 910], 5, SeriesDescription="dwi", **slow)
    own += images(T2, [-200], 6, FrameOfReferenceUID="1.9", **slow)
    own += images(T2, [-200], 7, PatientID="P2", **slow)
    own += images(T2, [-900], 1, SeriesDescription="localizer")
    save(own, tmp_path / "study")
    path = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "study") if zipped else tmp_path
    exam = opened(path)
    study = finish(read_study_series(exam))
    assert [(each.label, each.role, each.frame_names) for each in study.listed] == [
        ("2: t2 tse, T2-weighted", "t2", ()),
        ("5: dwi, diffusion", "diffusion", ("image 1 of 2", "image 2 of 2")),
    ]
    assert study.of("adc") is None
    for series in (study.of("t2"), finish(read_other_series(exam, study.listed[0]))):
        assert np.array_equal(series.values, T2.signal)
        assert series.grid.matches(T2.grid)


def test_none_without_dicom_or_once_the_files_have_gone(tmp_path):
    assert finish(read_study_series(opened(save_nifti(tmp_path / "a.nii")))).listed == ()
    save(images(), tmp_path / "study")
    exam = opened(tmp_path / "study")
    shutil.rmtree(tmp_path / "study")
    assert finish(read_study_series(exam)).listed == ()


B_VALUES = (0, 400, 800)
ADC = np.linspace(0.5, 2.5, 10)
"""Across the phantom's columns, in 10⁻³ mm²/s."""


def diffusion(b_values, gains=1):
    decay = np.exp(-np.multiply.outer(np.multiply(b_values, gains), ADC) / 1000)
    signal = np.broadcast_to(4000 * decay[:, None, None], (len(b_values), 5, 8, 10))
    volumes = replace(phantom(), signal=signal.round().astype(np.uint16))
    slow = {"EchoTime": 70, "RepetitionTime": 6000, "ScanningSequence": "EP"}
    return images(volumes, [900] * len(b_values), 5, SeriesDescription="ax ep2d", **slow)


def in_private(group, creator, element, vr):
    return lambda image, b: image.private_block(group, creator, True).add_new(element, vr, b)


def old_ge(image, b):
    block = image.private_block(0x43, "GEMS_PARM_01", True)
    block.add_new(0x39, "IS", [b or 800, 8, 0, 0])
    block.add_new(0x30, "SS", 15 if b else 14)


STATED = {
    "standard": lambda image, b: setattr(image, "DiffusionBValue", b),
    "sequence name": lambda image, b: setattr(image, "SequenceName", f"*ep_b{b}t"),
    "Siemens": in_private(0x19, "SIEMENS MR HEADER", 0x0C, "IS"),
    "Philips": in_private(0x2001, "Philips Imaging DD 001", 0x03, "FL"),
    "GE": lambda image, b: in_private(0x43, "GEMS_PARM_01", 0x39, "IS")(image, [10**9 + b, 8]),
    "old GE": old_ge,
}


def study_with(tmp_path, b_values, state=STATED["standard"], gains=1, more=()):
    own = diffusion(b_values, gains)
    for image, b in zip(own, np.repeat(b_values, 5).tolist(), strict=True):
        state(image, b)
    save([*images(), *own, *more], tmp_path)
    return finish(read_study_series(opened(tmp_path)))


@pytest.mark.parametrize("maker", STATED)
def test_adc_is_computed_from_each_makers_b_values_in_any_order(tmp_path, maker):
    study = study_with(tmp_path, (800, 0, 400), STATED[maker])
    assert study.of("diffusion").info.frame_names == ("b = 0", "b = 400", "b = 800")
    adc = study.of("adc")
    assert (adc.info.computed, adc.info.b_values) == (True, B_VALUES)
    np.testing.assert_allclose(adc.values, np.broadcast_to(ADC, (1, 5, 8, 10)), rtol=0.003)


def test_directions_give_the_mean_diffusivity(tmp_path):
    study = study_with(tmp_path, (0, 800, 800, 800), gains=(1, 0.5, 1.1, 1.4))
    assert len(study.of("diffusion").values) == 2
    np.testing.assert_allclose(study.of("adc").values[0, 0, 0], ADC, rtol=0.003)


@pytest.mark.parametrize("b_values", [(800,), (0, 100), (0, 2500)])
def test_no_adc_from_b_values_that_cannot_give_one(tmp_path, b_values):
    study = study_with(tmp_path, b_values)
    assert study.of("adc") is None
    assert study.of("diffusion").info.b_values == b_values


@pytest.mark.parametrize(
    ("name", "slope", "scanners"),
    [("ADC", 1, True), ("dADC", 1e-3, True), ("ADC", 1e-6, True), ("ADC", 30, False),
     ("eADC", 1, False)],
)  # fmt: skip
def test_the_scanners_map_comes_first_if_its_unit_is_clear(tmp_path, name, slope, scanners):
    volume = replace(phantom(), signal=np.full((1, 5, 8, 10), 1234, np.uint16))
    scale = {"RescaleSlope": slope, "RescaleIntercept": 0}
    own = images(volume, [900], 6, SeriesDescription=name, RepetitionTime=6000, **scale)
    adc = study_with(tmp_path, B_VALUES, more=own).of("adc")
    assert adc.info.computed != scanners
    assert adc.values[0, 0, 0, 0] == pytest.approx(1.234 if scanners else ADC[0], rel=0.003)


def test_the_computed_adc_of_a_real_exam_is_the_scanners():
    exam = opened(sample("uta11-13"))
    study = finish(read_study_series(exam))
    (info,) = [each for each in study.listed if each.computed]
    ours, theirs = finish(read_other_series(exam, info)).values, study.of("adc").values
    with_signal = (ours > 0) & (theirs > 0)
    assert with_signal.sum() > 0.9 * (theirs > 0).sum()
    assert np.median(np.abs(ours[with_signal] / theirs[with_signal] - 1)) < 0.05


def test_of_two_real_diffusion_series_the_fat_suppressed_one_is_measured():
    study = finish(read_study_series(opened(sample("ispy1-1002"))))
    assert [(each.info.number, each.info.b_values) for each in study.read] == [
        (2, ()),
        (5, (0, 600)),
        (5, (0, 600)),
    ]
