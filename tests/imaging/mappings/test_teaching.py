import json
from dataclasses import replace

import numpy as np
import pytest

from kinemap.errors import InputError
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.classifier import UNFAMILIAR
from kinemap.imaging.mappings.teaching import train_classifier, with_label
from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.io.formats.classifier_file import read_classifier, write_classifier
from kinemap.progress import finish
from kinemap.workflow.analysis import prepare_case
from tests.imaging.mappings.made import colouring

GRID = phantom_grid((36, 112, 160))


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(GRID)


@pytest.fixture(scope="module", params=[2, 3], ids=["two classes", "three classes"])
def taught(phantom, request):
    case = finish(prepare_case(phantom.exam))
    one_slice = np.arange(GRID.shape[0])[:, None, None] == GRID.shape[0] // 2
    rest = phantom.breast & ~(phantom.cancer | phantom.benign | phantom.focus)
    labels = [("malignant", phantom.cancer), ("benign", phantom.benign), ("normal", rest)]
    lessons = ()
    for name, mask in labels[: request.param]:
        lessons = with_label(lessons, name, mask & one_slice)
    return train_classifier(lessons, case.curves, phantom.exam.timing)


def shares_right(phantom, classifier):
    """Of the cancer's and the benign mass's voxels, off the slice that was labelled."""
    case = finish(prepare_case(phantom.exam, ColourSettings("classifier", classifier=classifier)))
    for mask, channel in (phantom.cancer, 0), (phantom.benign, 2):
        others = mask.copy()
        others[GRID.shape[0] // 2] = False
        colours = case.colours(np.flatnonzero(others & case.enhancing))
        yield np.mean(colours[:, :3].argmax(axis=1) == channel)


def test_labels_on_one_slice_classify_the_lesions_on_the_others(phantom, taught):
    assert min(shares_right(phantom, taught)) > 0.85


def test_a_saved_classifier_serves_an_exam_with_other_times(taught, tmp_path):
    write_classifier(tmp_path / "mine.kclass", taught)
    other = make_phantom(GRID, times_s=(-60, 70, 160, 280, 420), seed=1)
    assert min(shares_right(other, read_classifier(tmp_path / "mine.kclass"))) > 0.8
    with pytest.raises(InputError, match="do not cover"):
        colouring("classifier", (-60, 90, 180), classifier=taught)


def test_a_damaged_or_untimed_classifier_is_refused(taught, tmp_path):
    path = tmp_path / "mine.kclass"
    with pytest.raises(InputError, match="times"):
        write_classifier(path, replace(taught, times_s=None))
    write_classifier(path, taught)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"bias": [1]}))
    with pytest.raises(InputError, match="damaged: 'bias'"):
        read_classifier(path)


def test_a_class_name_never_becomes_a_file_name(taught):
    named = replace(taught, classes=("../cyst", *taught.classes[1:]))
    prepared = colouring("classifier", classifier=named)
    assert prepared.legend.keys[0].label == "../cyst"
    assert next(iter(prepared.values(np.ones((1, 5), np.float32), None))) == "probability_class_1"


def test_a_new_label_replaces_the_old():
    index = np.arange(8).reshape(2, 2, 2)
    lessons = with_label(with_label((), "benign", index < 4), "cyst", index > 1)
    lessons = with_label(lessons, None, index > 4)
    assert [(each.name, each.voxels.tolist()) for each in lessons] == [
        ("benign", [0, 1]),
        ("cyst", [2, 3, 4]),
    ]
    with pytest.raises(InputError, match="name"):
        with_label(lessons, "", index > 1)


def test_a_curve_like_no_label_is_not_painted_as_a_class(phantom):
    case = finish(prepare_case(phantom.exam))
    lessons = with_label((), "normal", phantom.breast & ~case.enhancing & ~phantom.cancer)
    lessons = with_label(lessons, "benign", phantom.benign)
    taught = train_classifier(lessons, case.curves, phantom.exam.timing)
    case = finish(prepare_case(phantom.exam, ColourSettings("classifier", classifier=taught)))
    for mask, least, most in (phantom.cancer, 0.7, 1), (phantom.benign, 0, 0.05):
        colours = case.colours(np.flatnonzero(mask & case.enhancing))[:, :3].astype(int)
        assert least <= np.mean(np.abs(colours - UNFAMILIAR).max(axis=1) < 40) <= most
    assert case.colouring.legend.keys[-1].label == "like none of these"
