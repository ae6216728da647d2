"""Studies whose headers mislead, or have lost something."""

import gzip
import shutil

import numpy as np
import pydicom
import pytest
from pydicom import uid

from kinemap.errors import Missing
from kinemap.imaging.consistency.questions import open_questions
from kinemap.imaging.exam import Answers
from kinemap.io.reading.found_exams import BadPhase, ChoiceNeeded
from tests.io.body_phantom import BODY
from tests.io.exam_files import (
    TEN_AM_S,
    TRUTH,
    Volumes,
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
from tests.samples import sample


def asked(exam):
    return [question.missing for question in open_questions(exam)]


def test_a_scanners_maps_are_left_out_by_their_headers_or_else_their_pixels(tmp_path):
    exam = opened(sample("uta11-13"))
    assert [origin.series for origin in exam.source.origins] == [8, 9, 13, 15, 17, 19]
    assert (exam.times_s, exam.timing.baseline_frames, asked(exam)) == (None, 1, [])
    stored = opened(sample("uta11-13"), answers=Answers(as_stored=True))
    middle = Volumes(stored.signal[:, 40:120:8].astype(np.int16), stored.grid.affine)
    save(images(middle, None, range(9)), tmp_path)
    again = opened(tmp_path)
    assert np.array_equal(again.signal, exam.signal[:, 40:120:8])
    assert (again.timing.baseline_frames, asked(again), again.cautions) == (1, [], ())


@pytest.mark.parametrize(
    ("names", "series", "acquisitions", "lost"),
    [
        (("pre", "2nd pass", "3rd pass", "4th pass"), (2, 7, 12, 17), None, True),
        (("pre", "1st pass", "2nd pass", "3rd pass"), (2, 4, 5, 6), None, False),
        (("dyn", "Ph2/dyn", "Ph3/dyn", "Ph4/dyn"), (6, 602, 603, 604), None, True),
        (("dyn 1", "dyn 2", "dyn 3", "dyn 4"), (2, 4, 5, 6), None, False),
        (("dyn",) * 4, (5, 7, 8, 9), None, True),
        (("dyn",) * 4, (5, 9, 13, 15), (1, 3, 4, 5), True),
        (("dyn",) * 4, (5, 7, 8, 9), (1, 2, 3, 4), False),
    ],
)
def test_a_lost_first_post_contrast_series(tmp_path, names, series, acquisitions, lost):
    numbers = {"AcquisitionNumber": lambda t, z: acquisitions and acquisitions[t]}
    save(images(series=series, SeriesDescription=lambda t, z: names[t], **numbers), tmp_path)
    assert asked(opened(tmp_path)) == [Missing.INJECTION] * lost
    assert asked(opened(tmp_path, times_s=(-100, 135, 225, 315))) == []


def test_a_skipped_series_number_that_another_series_has(tmp_path):
    t2 = images(TRUTH.phases(0), [100], 6, EchoTime=90, RepetitionTime=4000)
    save(images(series=(5, 7, 8, 9)) + t2, tmp_path)
    assert asked(opened(tmp_path)) == []


@pytest.mark.parametrize(
    "stamps",
    [
        {"AcquisitionTime": lambda t, z: hhmmss(TEN_AM_S + (2, 0, 6, 4)[t])},
        {"ContentTime": lambda t, z: hhmmss(TEN_AM_S + 9 * (1, 0, 3, 2)[t])},
        {"ContentTime": lambda t, z: hhmmss(TEN_AM_S - 70 * t), "ContentDate": "20250101"},
    ],
)
def test_the_moment_of_export_gives_neither_order_nor_times(tmp_path, stamps):
    save(images(starts_s=None, series=(3, 4, 5, 6), **stamps), tmp_path)
    assert_exam(opened(tmp_path), times_s=None)


@pytest.mark.parametrize("by_file", [False, True])
def test_study_uids_that_were_made_anew(tmp_path, by_file):
    study = {"StudyInstanceUID": lambda t, z: f"1.2.{t}.{z * by_file}"}
    save(images(series=3 if by_file else (3, 4, 5, 6), **study), tmp_path)
    assert_exam(opened(tmp_path))


@pytest.mark.parametrize("lag_s", [0, 20])
def test_a_further_declared_dimension(tmp_path, lag_s):
    other = Volumes(TRUTH.signal + 9, TRUTH.affine)
    index = {"TemporalPositionIdentifier": lambda t, z: t + 1}
    later_s = [start_s + lag_s for start_s in (0, 200, 290, 380)]
    frames = images(ImageComments="0", **index) + images(other, later_s, ImageComments="1", **index)

    def dimensions(image):
        place = (image.InstanceNumber - 1) % 5 + 1
        values = [1, place, image.TemporalPositionIdentifier, int(image.ImageComments)]
        return {"DimensionIndexValues": values}

    save([enhanced(frames, dimensions)], tmp_path)
    candidates = sorted(refusal(tmp_path, kind=ChoiceNeeded).candidates, key=lambda c: c.kind)
    for candidate, truth in zip(candidates, (TRUTH, other), strict=True):
        assert_exam(opened(tmp_path, choice=candidate.key), truth)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_files_that_are_gzipped_one_by_one(tmp_path, syntax):
    for path in save(images(), tmp_path, syntax, ".dcm"):
        (packed := path.with_suffix(".dcm.gz")).write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert_exam(exam := opened(tmp_path))
    assert exam.source.header[128:132] == b"DICM"
    cut(packed, -20)
    assert refusal(tmp_path, kind=BadPhase).phases == (3,)


def test_tiled_slices_are_refused_as_such(tmp_path):
    save(images(ImageType=["ORIGINAL", "PRIMARY", "M", "VFRAME"]), tmp_path)
    assert "mosaics" in str(refusal(tmp_path))


def test_a_laterality_against_the_position(tmp_path):
    on_the_left = phantom("sagittal").moved(60, 0, 0)
    save(images(on_the_left, Laterality="L"), tmp_path)
    assert asked(opened(tmp_path)) == []
    shutil.rmtree(tmp_path)
    save(images(on_the_left, Laterality="R"), tmp_path)
    assert asked(opened(tmp_path)) == [Missing.SIDE]
    for side in ("left", "right"):
        exam = opened(tmp_path, answers=Answers(side=side))
        assert (asked(exam), exam.grid.oriented) == ([], side == "left")


def test_a_slope_that_was_stripped_from_one_series(tmp_path):
    paths = save(images(BODY, (0, 150, 240, 330, 420), (3, 4, 4, 4, 4)), tmp_path)
    for path in paths[:10]:
        image = pydicom.dcmread(path)
        image.RescaleSlope, image.RescaleIntercept = 1.4, 0
        image.save_as(path)
    assert opened(tmp_path).gains == pytest.approx((1.4, 1, 1, 1, 1), rel=0.02)
