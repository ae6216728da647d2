import io
import json
import shutil
import tarfile
import tempfile
import zipfile

import pytest

from kinemap.io.exams.opening import read_exam
from kinemap.io.reading import limits
from tests.io.exam_files import (
    TRUTH,
    assert_exam,
    cut,
    enhanced,
    images,
    opened,
    refusal,
    save,
    save_each,
    save_nifti,
)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test here also shows that nothing is left behind, inside or beside our folder."""
    folder = tmp_path / "a" / "b" / "scratch"
    folder.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not [path for path in (tmp_path / "a").rglob("*") if not path.is_dir()]
    assert not list(folder.iterdir())


def packed(tmp_path, form):
    save(images(), tmp_path / "study" / "inner")
    return tmp_path / shutil.make_archive(tmp_path / "exam", form, tmp_path / "study")


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archives(tmp_path, form):
    archive = packed(tmp_path, form)
    assert_exam(opened(archive))
    cut(archive, archive.stat().st_size // 2 // 512 * 512 or 300)
    assert "damaged" in str(refusal(archive))


def test_a_zip_of_zips_with_a_series_in_each(tmp_path):
    own = images(series=(1, 2, 3, 4))
    for t in range(4):
        save(own[5 * t : 5 * t + 5], tmp_path / str(t))
        shutil.make_archive(tmp_path / "series" / str(t), "zip", tmp_path / str(t))
    assert_exam(opened(tmp_path / "series"))
    assert_exam(opened(shutil.make_archive(tmp_path / "all", "zip", tmp_path / "series")))


def test_file_names_survive_for_the_formats_that_need_them(tmp_path):
    save_each(tmp_path / "study", "dyn_{}.img")
    archive = shutil.make_archive(tmp_path / "exam", "zip", tmp_path / "study")
    assert_exam(opened(archive), times_s=None)


def test_odd_member_names_stay_inside(tmp_path):
    names = [
        "../up",
        "../../../up",
        f"{tmp_path}/a/up",
        "..\\..\\up",
        "C:\\up",
        "x" * 400,
        "..",
        "a",
        "a/b",
    ]
    contents = [path.read_bytes() for path in save(images(), tmp_path / "study")]
    with zipfile.ZipFile(tmp_path / "exam.zip", "w") as archive:
        for number, content in enumerate(contents[1:]):
            archive.writestr(
                names[number] if number < len(names) else f"a?{'*' * number}"[:3] + str(number),
                content,
            )
        archive.writestr("a*a", b"The same as the next, once made safe")
        archive.writestr("a?a", contents[0])
    assert_exam(opened(tmp_path / "exam.zip"))


def test_links_in_a_tar_are_left_out(tmp_path):
    with tarfile.open(packed(tmp_path, "tar"), "a") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "a")
        archive.addfile(link)
        through = tarfile.TarInfo("link/file")
        through.size = 2
        archive.addfile(through, io.BytesIO(b"hi"))
    assert_exam(opened(tmp_path / "exam.tar"))


def test_cancelling_removes_what_was_unpacked(tmp_path, scratch):
    steps = read_exam([packed(tmp_path, "zip")])
    next(steps)
    assert list(scratch.iterdir())
    steps.close()


def test_a_zip_that_packs_too_tightly_is_refused_before_anything_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "zeros.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.dcm", bytes(2**22))
    with pytest.raises(Exception, match="100 times its own size"):
        next(read_exam([tmp_path / "zeros.zip"]))


@pytest.mark.parametrize("form", ["zip", "gztar"])
@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 10), ("MOST_UNPACKED_BYTES", 5000)])
def test_the_limits_on_archives(tmp_path, monkeypatch, form, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert "limit" in str(refusal(packed(tmp_path, form)))


def test_the_limit_on_files_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_FILES", 10)
    save(images(), tmp_path / "study")
    assert "more files than the limit" in str(refusal(tmp_path / "study"))


@pytest.mark.parametrize("multi_frame", [False, True])
def test_dicom_headers_that_claim_too_much(tmp_path, multi_frame):
    own = images(Rows=65535, Columns=65535)
    if multi_frame:
        own = [enhanced(own)]
        own[0].NumberOfFrames = 10**9
    save(own, tmp_path / "study")
    assert "over the limit" in str(refusal(tmp_path / "study"))


def test_long_names_keep_their_phases_and_sidecars_together(tmp_path):
    def zipped(stem):
        for t, time in enumerate(("10:00:00", "10:03:20", "10:04:50", "10:06:20")):
            save_nifti(tmp_path / stem / f"{stem}_{t + 8}.nii.gz", TRUTH.phases(t))
            sidecar = tmp_path / stem / f"{stem}_{t + 8}.json"
            sidecar.write_text(json.dumps({"AcquisitionTime": time}))
        return tmp_path / shutil.make_archive(tmp_path / "exam", "zip", tmp_path / stem)

    assert_exam(opened(zipped("breast_mri_t1_fl3d_tra_dynaVIEWS_spair_bilateral_20200101160000")))
    assert "very long names" in str(refusal(zipped("dynamic" * 28)))
