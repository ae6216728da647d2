"""Volume files as dcm2niix, ITK and public sets leave them."""

import json
import subprocess
from dataclasses import replace

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK

from kinemap.errors import InputError, Missing
from kinemap.imaging.consistency.questions import open_questions
from kinemap.imaging.exam import Answers
from kinemap.io.nifti_output import write_on_exam
from kinemap.io.reading.found_exams import ChoiceNeeded
from tests.io.body_phantom import BODY, TUMOUR
from tests.io.exam_files import (
    EVEN_TIMES_S,
    STARTS_S,
    TEN_AM_S,
    TRUTH,
    assert_exam,
    hhmmss,
    images,
    opened,
    phantom,
    refusal,
    save,
    save_each,
    save_nifti,
    save_nrrd,
)
from tests.samples import BREAST_EXAMS, program, sample

PASSES = ("pre", "1st_pass", "2nd_pass", "3rd_pass")


def with_sidecar(path, start_s=None, **fields):
    if start_s is not None:
        fields["AcquisitionTime"] = hhmmss(TEN_AM_S + start_s)
    path.with_suffix(".json").write_text(json.dumps({"Modality": "MR", **fields}))
    return path


def converted(folder, out):
    out.mkdir()
    command = [program("dcm2niix"), "-g", "i", "-o", out, folder]
    subprocess.run(command, check=True, capture_output=True)
    return out


@pytest.mark.parametrize(
    ("name", "inside"),
    [(name, "") for name in (*BREAST_EXAMS, "uta11-13")]
    + [("vendors", "philips-classic"), ("vendors", "siemens-xa10-enh")],
)
def test_dcm2niix_gives_what_the_dicom_gives(tmp_path, name, inside):
    exam = opened(sample(name) / inside)
    again = opened(out := converted(sample(name) / inside, tmp_path / "out"))
    for path in out.iterdir():
        path.unlink()
    turn = again.grid.reorientation_like(exam.grid)
    assert turn.grid.matches(exam.grid, 0.05)
    for theirs, ours in zip(turn.view(again.signal), exam.signal, strict=True):
        assert np.array_equal(theirs, ours) or np.allclose(theirs, ours, rtol=1e-5)
    assert again.times_s is None or again.times_s == pytest.approx(exam.times_s, abs=0.1)
    assert (again.times_s is None) == (name != "duke-153")
    assert again.acquisition.field_strength_t == exam.acquisition.field_strength_t
    assert not open_questions(again)


def test_dcm2niix_names_by_protocol_so_the_side_cars_tell_the_kinds_apart(tmp_path):
    other = replace(TRUTH, signal=TRUTH.signal // 2)
    kinds = {"WATER": (TRUTH, 5), "FAT": (other, 6), "SUB": (other, 7)}
    for kind, (volumes, first) in kinds.items():
        own = {"ImageType": ["DERIVED", "PRIMARY", "DIXON", kind], "ProtocolName": "dixon"}
        own["AcquisitionDate"] = "20240305"
        save(images(volumes, series=range(first, 17, 3), **own), tmp_path / "study")
    assert_exam(opened(converted(tmp_path / "study", tmp_path / "out")))
    assert np.array_equal(opened(tmp_path / "out", series=(6, 9)).signal, other.signal[:2])


def test_a_3d_file_beside_a_4d_one(tmp_path):
    with_sidecar(save_nifti(tmp_path / "b.nii", TRUTH.phases(0)), 0, SeriesNumber=4)
    later = save_nifti(tmp_path / "a.nii", TRUTH.phases(1, 2, 3))
    with_sidecar(later, 200, SeriesNumber=5, FrameTimesStart=[0, 90, 180])
    assert_exam(exam := opened(tmp_path))
    assert [(o.series, o.volume) for o in exam.source.origins] == [
        (4, None),
        (5, 0),
        (5, 1),
        (5, 2),
    ]


def test_trigger_times_order_and_time_the_files_of_one_series(tmp_path):
    for t, start_s in enumerate(STARTS_S):
        path = save_nifti(tmp_path / f"dyn_{'xcba'[t]}.nii", TRUTH.phases(t))
        trigger = {"TriggerDelayTime": 1000 * start_s} if t else {}
        with_sidecar(path, 0, SeriesNumber=301, SeriesDescription="dyn", **trigger)
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize("key", ["FrameTimesStart", "VolumeTiming"])
def test_frame_times_outrank_the_mean_step(tmp_path, key):
    path = save_nifti(tmp_path / "a.nii", step=126.7)
    assert_exam(opened(with_sidecar(path, **{key: STARTS_S})))
    assert_exam(opened(with_sidecar(path, ConversionSoftware="dcm2niix")), times_s=None)


def test_two_patients_that_were_converted_into_one_folder(tmp_path):
    for stamp, minutes in (("20240305095000", 0), ("20240305105000", 60)):
        for t, name in enumerate(PASSES):
            volume = replace(TRUTH, signal=TRUTH.signal + minutes).phases(t)
            path = save_nifti(tmp_path / f"in_{name}_{stamp}_{t + 2}.nii", volume)
            with_sidecar(path, 60 * minutes + STARTS_S[t], ProtocolName=name)
    assert [each.phases for each in refusal(tmp_path, kind=ChoiceNeeded).candidates] == [4, 4]


def test_ordinals_in_names_order_the_phases_and_show_a_lost_one(tmp_path):
    paths = [save_nifti(tmp_path / f"ax_{n}.nii", TRUTH.phases(t)) for t, n in enumerate(PASSES)]
    assert_exam(opened(tmp_path), times_s=None)
    paths[1].unlink()
    assert open_questions(opened(tmp_path))[0].missing is Missing.TIMES
    assert not open_questions(opened(tmp_path, times_s=(-100, 135, 225)))


@pytest.mark.parametrize("wildcard", [False, True])
@pytest.mark.parametrize(
    ("phase", "others"),
    [
        ("DUKE_001_000{}.nii.gz", ["DUKE_001.nii.gz"]),
        ("case_spy2_vis1_dce_aqc_{}.nii.gz", ["case_spy2_vis1_mask.nii.gz"]),
        ("Post_{}.nii.gz", ["T2.nii.gz", "Sub_1.nii.gz"]),
    ],
)
def test_public_sets_give_their_phases_alone(tmp_path, phase, others, wildcard):
    for t in range(5):
        save_nifti(tmp_path / phase.format(t).replace("Post_0", "Pre"), BODY.phases(t))
    for name in others:
        values = BODY.signal[:1] + 1 if name[0] in "TS" else TUMOUR[None].astype(np.uint16)
        save_nifti(tmp_path / name, replace(BODY, signal=values))
    assert_exam(opened(*sorted(tmp_path.iterdir()) if wildcard else [tmp_path]), BODY, None)


@pytest.mark.parametrize(("kind", "suffix"), [(np.uint8, ".nii"), (np.float32, ".nii")])
def test_a_folder_of_labels_is_no_exam(tmp_path, kind, suffix):
    masks = np.array([np.roll(TUMOUR, shift, 2) for shift in range(3)], kind)
    save_each(tmp_path, "SITE_00{}" + suffix, volumes=replace(BODY, signal=masks))
    assert "masks or label" in str(refusal(tmp_path))


@pytest.mark.parametrize("signs", [(1, 1, 1, 1), (-1, -1, 1, 1)])
def test_an_identity_affine_gives_no_side_and_no_size_until_the_user_does(tmp_path, signs):
    stored = TRUTH.flipped(0, 2)
    nibabel.save(nibabel.Nifti1Image(stored.signal.T, np.diag(signs) * 1.0), tmp_path / "a.nii")
    grid = opened(tmp_path).grid
    assert (grid.oriented, grid.volume_cc(5), grid.side_letters(2)) == (False, None, ("", ""))
    with pytest.raises(InputError) as caught:
        grid.require_size()
    assert "--spacing" in caught.value.for_command
    assert "--" not in str(caught.value)
    write_on_exam(mask := tmp_path / "mask.nii", np.ones(grid.shape, bool), opened(tmp_path))
    assert np.array_equal(nibabel.load(mask).affine, np.diag(signs))
    sized = opened(tmp_path, answers=Answers((2.5, 0.8, 1.1))).grid
    assert (sized.oriented, sized.volume_cc(1000)) == (False, pytest.approx(2.2))
    exam = opened(tmp_path, answers=Answers((2.5, 0.8, 1.1), "IPR"))
    assert_exam(exam, TRUTH.moved(-30, 40, -12), None)


@pytest.mark.parametrize(("name", "packed"), [("a.mha", False), ("a.mha", True), ("a.mhd", True)])
@pytest.mark.parametrize("join", [SimpleITK.JoinSeries, SimpleITK.Compose, None])
def test_metaimage_as_itk_writes_it(tmp_path, name, packed, join):
    truth = phantom("coronal", 25)
    phases = [SimpleITK.ReadImage(p) for p in save_each(tmp_path / "in", "{}.nii", volumes=truth)]
    (out := tmp_path / "out").mkdir()
    for t, image in enumerate([join(phases)] if join else phases):
        SimpleITK.WriteImage(image, out / f"{t}{name}", packed)
    assert_exam(opened(out), truth, None)


@pytest.mark.parametrize(("unit", "size"), [("ms", 1000), ("min", 1 / 60), ("frame", 1)])
def test_the_units_of_a_slicer_sequence(tmp_path, unit, size):
    values = " ".join(str(90 * t * size) for t in range(4))
    fields = {"axis 0 index type": "numeric", "axis 0 index values": values}
    path = save_nrrd(tmp_path / "a.nrrd", starts_s=None, units=[unit, "", "", ""], **fields)
    assert_exam(opened(path), times_s=None if unit == "frame" else EVEN_TIMES_S)


def test_nrrd_in_centimetres(tmp_path):
    small = replace(TRUTH, affine=np.diag([0.1, 0.1, 0.1, 1]) @ TRUTH.affine)
    assert_exam(opened(save_nrrd(tmp_path / "a.nrrd", small, **{"space units": ["cm"] * 3})))
    assert nrrd.read_header(str(tmp_path / "a.nrrd"))["space units"] == ["cm"] * 3


def test_written_volumes_lie_on_the_grid_of_the_input_file(tmp_path):
    path = save_nifti(tmp_path / "a.nii", phantom("sagittal", 10).flipped(0, 1).swapped())
    exam = opened(path)
    write_on_exam(tmp_path / "b.nii", exam.signal[1], exam)
    written, read = nibabel.load(tmp_path / "b.nii"), nibabel.load(path)
    assert np.allclose(written.affine, read.affine, atol=1e-4)
    assert np.array_equal(written.dataobj, read.dataobj[..., 1])


def test_what_is_not_read_is_refused_by_its_name(tmp_path):
    (tmp_path / "Smith.PAR").write_text("# === DATA DESCRIPTION FILE")
    error = refusal(tmp_path)
    assert "PAR/REC" in error.anonymous
    assert tmp_path.name in str(error)
    assert tmp_path.name not in error.anonymous


def test_messages_have_a_form_that_names_no_file(tmp_path):
    path = save_each(tmp_path, "Smith_{}.nii")[2]
    path.write_bytes(path.read_bytes()[:100])
    for error in (refusal(tmp_path), refusal(path), refusal(tmp_path / "Smith")):
        assert "Smith" in str(error)
        assert "Smith" not in error.anonymous
