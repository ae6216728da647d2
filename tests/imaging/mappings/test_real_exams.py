"""The mappings and scales on the two sagittal exams, against what UCSF published for them."""

import numpy as np
import pydicom
import pytest

from kinemap.imaging.case.selection import Selection, selected_voxels
from kinemap.imaging.kinetics.classes import PERSISTENT, delayed_classes
from kinemap.imaging.kinetics.curves import curves_at
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.io.exams.opening import read_exam
from kinemap.io.masks.reading import read_mask
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam
from kinemap.workflow.scales import apply_scale, scale_of
from tests.samples import data_file, sample

MAPS = {"ispy1-1002": ("31001*", "31000*"), "ucsf-br-06": ("*pe1", "*ser")}


@pytest.fixture(scope="module")
def cases():
    exams = {name: finish(read_exam([sample(name)])) for name in MAPS}
    return {
        name: finish(analyse_exam(exam, colours=ColourSettings("ser")))
        for name, exam in exams.items()
    }


def tumour(name, case):
    return read_mask(data_file(f"lesions/{name}.nii.gz"), case.exam.grid)


def published(folder, grid):
    volume = np.full(grid.shape, np.nan)
    for path in folder.iterdir():
        image = pydicom.dcmread(path)
        z, y, x = grid.nearest_voxel(image.ImagePositionPatient)
        assert (y, x) == (0, 0)
        volume[z] = image.pixel_array * float(image.get("RescaleSlope", 1))
    return volume


@pytest.mark.parametrize("name", MAPS)
def test_pe_and_ser_agree_with_ucsfs_maps(cases, name):
    case = cases[name]
    voxels = np.flatnonzero(tumour(name, case))
    ours = case.colouring.values(curves_at(case.exam, case.preprocessing.floor, voxels), voxels)
    folders = (next(sample(name).glob(pattern)) for pattern in MAPS[name])
    pe, ser = (published(folder, case.exam.grid).take(voxels) for folder in folders)
    agree = np.abs(np.minimum(ours["ser"], 3) - ser) <= 0.001 + 1e-6
    assert np.abs(ours["pe"] - pe).max() <= 1 + 1e-3
    assert agree.mean() >= 0.99


@pytest.mark.parametrize(("source", "target"), [list(MAPS), list(MAPS)[::-1]])
def test_a_scale_from_one_exam_lights_up_the_others_tumour(cases, source, target):
    taught = cases[source]
    points = taught.colour_settings.points(taught.exam)
    delayed = delayed_classes(taught.map.weights, points)
    suspicious = np.flatnonzero((taught.map.weights[:, 1] >= 70) & (delayed != PERSISTENT))
    case = finish(apply_scale(cases[target], scale_of(taught)))
    lit = selected_voxels(case, Selection(frozenset(suspicious.tolist())))
    lesion = tumour(target, case)
    assert lit[lesion].mean() > 0.7
    assert lit[case.region.mask & ~lesion].mean() < 0.03
