"""Lesions on the three real exams, against their published figures and masks."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

import kinemap
from kinemap.imaging.findings.listing import find_findings
from kinemap.imaging.findings.outlines import grow_lesion
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.imaging.lesions.measurements import measure_lesion
from kinemap.io.masks.reading import read_mask
from kinemap.progress import finish
from tests.imaging.lesions.made import dice
from tests.imaging.preprocessed import preprocessing
from tests.samples import BREAST_EXAMS, data_file, sample

SIDES = {"duke-153": "right", "ispy1-1002": "right", "ucsf-br-06": "left"}


@pytest.fixture(scope="module", params=BREAST_EXAMS)
def real(request):
    exam = kinemap.open_exam(sample(request.param))
    cancer = read_mask(data_file(f"lesions/{request.param}.nii.gz"), exam.grid)
    return request.param, exam, preprocessing(exam), cancer


def test_one_click_anywhere_in_the_core_gives_the_cancer(real):
    name, exam, preprocessed, cancer = real
    truth = Lesion.from_mask("", cancer)
    depth_mm = distance_transform_edt(np.pad(truth.mask, 1), exam.grid.spacing_mm)
    core = np.argwhere(depth_mm > 2) - 1 + truth.corner
    for voxel in np.random.default_rng(3).choice(core, 40 if name == "duke-153" else 4):
        lesion = grow_lesion(exam, preprocessed, exam.grid.point(voxel))
        assert lesion.voxels == pytest.approx(truth.voxels, rel=1 / 3)
        assert dice(lesion, cancer) >= 0.7


def test_the_cancer_is_the_first_candidate_and_none_is_an_organ(real):
    name, exam, preprocessed, cancer = real
    found = finish(find_findings(exam, preprocessed))
    assert dice(found[0], cancer) >= 0.7
    assert measure_lesion(exam, preprocessed, found[0]).location.side == SIDES[name]
    for each in found:
        assert preprocessed.breast[each.crop][each.mask].mean() > 0.9
        if name == "duke-153":
            x, y, _ = exam.grid.to_mm(each.indices()).T
            assert not ((x > -90) & (x < 77) & (y > 54)).any()
