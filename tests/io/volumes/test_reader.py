import json
from dataclasses import replace

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK

from kinemap.io.exams.opening import read_source
from kinemap.io.reading.found_exams import BadPhase, ChoiceNeeded
from kinemap.progress import finish
from tests.io.exam_files import (
    EVEN_TIMES_S,
    TIMES_S,
    TRUTH,
    assert_exam,
    cut,
    fast_gains,
    opened,
    phantom,
    refusal,
    save_each,
    save_nifti,
    save_nrrd,
)

TWELVE = phantom(gains=fast_gains(12, 3))


def with_header(path, **fields):
    """Change a .nii file's header as it lies, past nibabel's mending."""
    content = path.read_bytes()
    header = nibabel.Nifti1Header(content[:348], check=False)
    for name, value in fields.items():
        header[name] = value
    path.write_bytes(header.binaryblock + content[348:])
    return path


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.img"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_one_4d_nifti(tmp_path, name, kind):
    truth = phantom("sagittal", 20)
    path = save_nifti(tmp_path / name, truth.flipped(0, 2).swapped(), kind=kind)
    assert_exam(opened(path), truth, EVEN_TIMES_S)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("truth", [TRUTH, TRUTH.flipped(2)])
def test_a_qform_that_mirrors_the_sform_gives_a_caution(tmp_path, truth, mirrored):
    image = nibabel.load(save_nifti(tmp_path / "a.nii", truth))
    image.header.set_qform(np.diag([-1 if mirrored else 1, 1, 1, 1]) @ image.affine, 1)
    nibabel.save(image, tmp_path / "b.nii")
    exam = opened(tmp_path / "b.nii")
    assert_exam(exam, times_s=EVEN_TIMES_S)
    assert any("left and right" in caution for caution in exam.cautions) == mirrored


def test_the_qform_serves_when_there_is_no_sform_and_metres_are_converted(tmp_path):
    image = nibabel.load(save_nifti(tmp_path / "a.nii", TRUTH.flipped(1)))
    image.set_qform(np.diag([1e-3, 1e-3, 1e-3, 1]) @ image.affine, 1)
    image.set_sform(None, 0)
    image.header.set_xyzt_units("meter", "sec")
    nibabel.save(image, tmp_path / "b.nii")
    assert_exam(opened(tmp_path / "b.nii"), times_s=EVEN_TIMES_S)


@pytest.mark.parametrize(
    ("step", "unit", "believed"),
    [
        (90000, "msec", True),
        (90, "unknown", True),
        (0, "sec", False),
        (1, "unknown", False),
        (1, "sec", False),
        (0.0045, "sec", False),
        (4.5, "msec", False),
        (4.5, "sec", False),
        (90000, "sec", False),
        (90, "hz", False),
        (np.nan, "sec", False),
    ],
)
def test_the_time_step(tmp_path, step, unit, believed):
    exam = opened(save_nifti(tmp_path / "a.nii", step=step, unit=unit))
    assert_exam(exam, times_s=EVEN_TIMES_S if believed else None)


@pytest.mark.parametrize(("slope", "factor", "offset"), [(0.5, 0.5, 7), (0, 1, 0), (1.4e-45, 1, 0)])
def test_the_scale_factor(tmp_path, slope, factor, offset):
    path = with_header(save_nifti(tmp_path / "a.nii"), scl_slope=slope, scl_inter=7)
    assert_exam(opened(path), replace(TRUTH, signal=TRUTH.signal * factor + offset), EVEN_TIMES_S)


@pytest.mark.parametrize(
    ("name", "saver"), [("dyn_{}.nii.gz", save_nifti), ("dyn_{}.nrrd", save_nrrd)]
)
def test_a_file_per_phase_in_the_order_of_their_numbers(tmp_path, name, saver):
    paths = save_each(tmp_path, name, saver, TWELVE)
    save_nifti(tmp_path / "mask.nii", TRUTH.phases(0))
    save_each(tmp_path, "sub_{}.nii")
    assert_exam(opened(tmp_path), TWELVE, None)
    assert_exam(opened(*sorted(paths)), TWELVE, None)
    assert opened(tmp_path).timing.baseline_frames == 3


@pytest.mark.parametrize(
    "names",
    [
        ("pre", "post1", "post2", "post3"),
        ("t1_pre", "t1_post_1", "t1_post_2", "t1_late"),
        ("pre", "dyn_1", "dyn_2", "dyn_3"),
        ("p7_pre", "p7_dyn_1", "p7_dyn_2", "p7_dyn_3"),
        ("1_pre", "1_post", "2_post", "3_post"),
        ("3_pre", "5_post", "7_post", "11_post"),
        ("case7_0000", "case7_0001", "case7_0002", "case7_0003"),
        ("s2_081500", "s4_081820", "s7_082000", "s12_082100"),
    ],
)
def test_common_names(tmp_path, names):
    paths = [save_nifti(tmp_path / f"{name}.nii", TRUTH.phases(t)) for t, name in enumerate(names)]
    assert_exam(opened(tmp_path), times_s=None)
    assert_exam(opened(*sorted(paths)), times_s=None)


def test_unlike_names_keep_the_order_in_which_they_are_given(tmp_path):
    paths = [save_nifti(tmp_path / f"{name}.nii", TRUTH.phases(t)) for t, name in enumerate("zbya")]
    assert_exam(opened(*paths, times_s=TIMES_S))


def test_a_pre_contrast_file_joins_a_4d_one(tmp_path):
    save_nifti(tmp_path / "dce_pre.nii", TRUTH.phases(0).flipped(0))
    save_nifti(tmp_path / "dce_post.nii", TRUTH.phases(1, 2, 3))
    assert_exam(opened(tmp_path), times_s=None)


@pytest.mark.parametrize(
    "names", [("visit1_dyn_{}.nii", "visit2_dyn_{}.nii"), ("a/{}.nii", "b/{}.nii")]
)
def test_two_exams_are_a_choice(tmp_path, names):
    other = replace(TRUTH, signal=TRUTH.signal + 1)
    save_each(tmp_path, names[0])
    save_each(tmp_path, names[1], volumes=other)
    keys = [candidate.key for candidate in refusal(tmp_path, kind=ChoiceNeeded).candidates]
    assert_exam(opened(tmp_path, choice=keys[0]), times_s=None)
    assert_exam(opened(tmp_path, choice=keys[1]), other, None)


def test_times_beside_the_files_outrank_their_names(tmp_path):
    for t, time in enumerate(("23:57:00.0", "00:00:20.0", "00:01:50.0", "00:03:20.0")):
        save_nifti(tmp_path / f"s{9 - t}.nii.gz", TRUTH.phases(t))
        sidecar = {"AcquisitionTime": time, "RepetitionTime": 0.0045, "FlipAngle": 10}
        (tmp_path / f"s{9 - t}.json").write_text(json.dumps(sidecar))
    exam = opened(tmp_path)
    assert_exam(exam)
    assert exam.acquisition.repetition_time_ms == pytest.approx(4.5)


def test_analyze_names_no_side(tmp_path):
    for t, volume in enumerate(TWELVE.signal.astype(">i2")):
        image = nibabel.AnalyzeImage(
            volume.T, np.diag([1.1, 0.8, 2.5, 1]), nibabel.AnalyzeHeader(endianness=">")
        )
        image.set_data_dtype(">i2")
        nibabel.save(image, tmp_path / f"dyn_{t + 1}.img")
    for exam in (opened(tmp_path), opened(*tmp_path.glob("*.img")), opened(*tmp_path.iterdir())):
        assert np.array_equal(exam.signal, TWELVE.signal[:, :, ::-1])
        assert exam.grid.spacing_mm == pytest.approx((2.5, 0.8, 1.1))
        assert not exam.grid.oriented
        assert exam.times_s is None


@pytest.mark.parametrize("time_first", [True, False])
@pytest.mark.parametrize(
    ("name", "space", "encoding"),
    [("a.nrrd", "RAS", "gzip"), ("a.nhdr", "LPS", "raw"), ("a.nrrd", "LPS", "bzip2")],
)
def test_4d_nrrd(tmp_path, time_first, name, space, encoding):
    truth = phantom("coronal", 15)
    stored = truth.flipped(1)
    path = save_nrrd(tmp_path / name, stored, time_first=time_first, space=space, encoding=encoding)
    assert_exam(opened(path), truth)
    assert_exam(opened(path, skipped=[2]), truth.phases(0, 1, 3), (-155, 45, 225))


def test_nrrd_with_a_repeated_field_and_labels_that_are_no_times(tmp_path):
    mark = {"MultiVolume.FrameIdentifyingDICOMTagName": "FlipAngle"}
    path = save_nrrd(tmp_path / "a.nrrd", **mark)
    path.write_bytes(path.read_bytes().replace(b"\n\n", b"\nspace:=left-posterior-superior\n\n", 1))
    assert_exam(opened(path), times_s=None)


@pytest.mark.parametrize("line", [b"dimension: 4\n", b"space: left-posterior-superior\n"])
def test_nrrd_that_lost_a_required_field(tmp_path, line):
    path = save_nrrd(tmp_path / "a.nrrd")
    path.write_bytes(path.read_bytes().replace(line, b""))
    assert "cannot be read" in str(refusal(path))


def test_nrrd_without_a_space(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), TRUTH.signal.T, {"spacings": [1.1, 0.8, 2.5, 1]})
    exam = opened(tmp_path)
    assert not exam.grid.oriented
    assert exam.grid.spacing_mm == pytest.approx((2.5, 0.8, 1.1))


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
def test_files_written_by_itk(tmp_path, suffix):
    truth = phantom(tilt_deg=25)
    axes = truth.affine[:3, [2, 1, 0]]
    for t, volume in enumerate(truth.signal):
        image = SimpleITK.GetImageFromArray(volume)
        image.SetSpacing(np.linalg.norm(axes, axis=0))
        image.SetDirection((axes / np.linalg.norm(axes, axis=0)).ravel())
        image.SetOrigin(truth.affine[:3, 3])
        SimpleITK.WriteImage(image, tmp_path / f"{t}{suffix}")
    assert_exam(opened(tmp_path), truth, None)


def test_a_single_slice_along_any_axis(tmp_path):
    truth = phantom("sagittal", shape=(1, 8, 10))
    assert_exam(opened(save_nifti(tmp_path / "a.nii", truth)), truth, EVEN_TIMES_S)
    turned = replace(
        truth, signal=truth.signal.swapaxes(1, 3), affine=truth.affine[:, [2, 1, 0, 3]]
    )
    assert_exam(opened(save_nifti(tmp_path / "b.nii", turned)), truth, EVEN_TIMES_S)


@pytest.mark.parametrize("harm", ["deleted", "header", "voxels", "moved"])
def test_a_bad_file_among_the_phases(tmp_path, harm):
    path = save_each(tmp_path, "dyn_{}.nii")[2]
    if harm == "deleted":
        path.unlink()
    elif harm == "moved":
        save_nifti(path, TRUTH.phases(2).moved(0, 2, 0))
    else:
        cut(path, 200 if harm == "header" else -10)
    error = refusal(tmp_path, kind=BadPhase)
    assert "Phase 3 of 4" in str(error)
    assert_exam(finish(read_source(error.source)), TRUTH.phases(0, 1, 3), None)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_a_cut_off_4d_file(tmp_path, name):
    # A gzip stream is read 8 KB ahead, so phases must be larger than that to be told apart.
    truth = phantom(shape=(5, 48, 64))
    cut(save_nifti(tmp_path / name, truth), -60)
    error = refusal(tmp_path, kind=BadPhase)
    assert f"Phase 4 of 4 cannot be read: “{name}” is cut off" in str(error)
    assert_exam(finish(read_source(error.source)), truth.phases(0, 1, 2), EVEN_TIMES_S[:3])


def test_curves_computed_from_an_exam_give_way_to_it(tmp_path):
    save_nifti(tmp_path / "dce.nii")
    for name in ("a_conc.nii", "dce_sub.nii"):
        save_nifti(tmp_path / name, TRUTH.flipped(0))
    assert_exam(opened(tmp_path), TRUTH, EVEN_TIMES_S)


def test_voxels_without_a_number_are_empty_in_every_phase(tmp_path):
    signal = TRUTH.signal.astype(np.float64)
    signal[0, 1, 2, 3], signal[2, 0, 0, 0], signal[3, 4, 4, 4] = np.nan, np.inf, -1e300
    signal[0, 2, 5, 5], signal[0, 2, 5, 6] = 0, -4
    exam = opened(save_nifti(tmp_path / "a.nii", replace(TRUTH, signal=signal)))
    signal[:, [1, 0, 4], [2, 0, 4], [3, 0, 4]] = 0
    assert_exam(exam, replace(TRUTH, signal=signal), EVEN_TIMES_S)
    assert any(note.startswith("3 voxels held NaN") for note in exam.notes)


@pytest.mark.parametrize("value", [0, 100, -5, np.nan])
def test_no_enhancement_is_said(tmp_path, value):
    flat = replace(TRUTH, signal=np.full(TRUTH.signal.shape, value, np.float32))
    exam = opened(save_nifti(tmp_path / "a.nii", flat))
    assert exam.cautions[0].startswith("No enhancement")
    assert np.isfinite(exam.signal).all()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"srow_x": 0}, "geometry"),
        ({"datatype": 32}, "plain numbers"),
        ({"dim": [5, 10, 8, 5, 2, 2, 1, 1]}, "more than four"),
        ({"dim": [4, 30000, 30000, 30000, 4, 1, 1, 1]}, "over the limit"),
        ({"dim": [4, 1000, 1000, 900, 4, 1, 1, 1]}, "cut off"),
    ],
)
def test_a_useless_header_is_explained(tmp_path, fields, cause):
    assert cause in str(refusal(with_header(save_nifti(tmp_path / "a.nii"), **fields)))


def test_seconds_that_dcm2niix_writes_with_one_digit(tmp_path):
    for t, time in enumerate(("16:20:45.000000", "16:24:5.000000", "16:25:35.000000", "16:27:5.0")):
        save_nifti(tmp_path / f"s{t + 8}.nii", TRUTH.phases(t))
        (tmp_path / f"s{t + 8}.json").write_text(json.dumps({"AcquisitionTime": time}))
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize(
    "names",
    [
        ("p{}_pre", "p{}_post"),
        ("pre_case{}", "post_case{}", "late_case{}"),
        ("p{}_pre", "p{}_dyn_1", "p{}_dyn_2"),
        ("p{}_dyn_1", "p{}_dyn_2", "p{}_dyn_3"),
    ],
)
@pytest.mark.parametrize("wildcard", [False, True])
def test_two_patients_in_one_folder_are_never_mixed(tmp_path, names, wildcard):
    first = TRUTH.phases(*range(len(names)))
    patients = first, replace(first, signal=first.signal + 1)
    for number, patient in enumerate(patients, 1):
        for t, name in enumerate(names):
            save_nifti(tmp_path / f"{name.format(number)}.nii", patient.phases(t))
    paths = sorted(tmp_path.iterdir()) if wildcard else [tmp_path]
    candidates = refusal(*paths, kind=ChoiceNeeded).candidates
    for candidate, patient in zip(candidates, patients, strict=True):
        assert_exam(opened(*paths, choice=candidate.key), patient, None)


def test_a_wildcard_that_takes_a_mask_and_an_unlike_name(tmp_path):
    save_each(tmp_path, "dyn_{}.nii", volumes=TWELVE.phases(*range(1, 12)))
    for name in ("t1_pre.nii", "mask.nii"):
        save_nifti(tmp_path / name, TWELVE.phases(0))
    exam = opened(*sorted(tmp_path.iterdir()))
    assert_exam(exam, TWELVE, None)
    assert any(note.startswith("Left out") for note in exam.notes)


def test_a_wildcard_that_misses_a_phase(tmp_path):
    paths = save_each(tmp_path, "dyn_{}.nii")
    assert refusal(*paths[:2], paths[3], kind=BadPhase).phases == (2,)


def test_a_phase_that_is_a_link_to_nowhere(tmp_path):
    last = save_each(tmp_path, "dyn_{}.nii")[-1]
    last.unlink()
    last.symlink_to(tmp_path / "another disk")
    assert refusal(tmp_path, kind=BadPhase).phases == (3,)
