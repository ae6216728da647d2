import io
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import zipfile
from dataclasses import fields, is_dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pytest

from kinemap import open_exam
from kinemap.errors import InputError
from kinemap.imaging.case.case import Magnification, MapSettings
from kinemap.imaging.corrections import apply_corrections
from kinemap.imaging.exam import Corrections
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.geometry.shapes import Mark
from kinemap.imaging.lesions.lesion import BiradsEntries, Box, FtvRule, Lesion
from kinemap.imaging.mappings.base import ColourSettings
from kinemap.imaging.mappings.inputs import InputFunction, Lesson, T1Map
from kinemap.imaging.registration.motion_correction import change_under_correction
from kinemap.io.nifti_output import write_exam, write_volume
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam, prepare_case, train
from kinemap.workflow.colour_inputs import teach_and_recolour
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.saved_exam import ExamNotFound
from kinemap.workflow.saving.saved_view import SavedStyle, SavedView
from kinemap.workflow.saving.workspace import (
    VERSION,
    Workspace,
    open_workspace,
    read_workspace,
    write_workspace,
)
from tests.imaging.registration.known_motion import moved_phantom

FORMATS = Path(__file__).parent / "formats"
GRID = Grid.regular((8, 24, 32), (2, 1, 1))
NOTE = "<b>=1+1</b> 乳房"


def write_plain_exam(path, offset=0):
    """Made by arithmetic alone, so that the kept workspaces fit it for ever."""
    t, z, y, x = np.indices((4, *GRID.shape))
    signal = 100 + (7 * x + 3 * y + 5 * z + 11 * t) % 6 + offset
    signal[:, 2:6, 4:10, 4:10] += np.array([0, 150, 120, 90])[:, None, None, None]
    signal[:, 2:6, 12:18, 20:26] += np.array([0, 70, 110, 150])[:, None, None, None]
    write_volume(path, signal.astype(np.int16), GRID)
    return path


def block(*window):
    mask = np.zeros(GRID.shape, bool)
    mask[window] = True
    return mask


CANCER, MASS = (
    block(slice(2, 6), slice(4, 10), slice(4, 10)),
    block(slice(2, 6), slice(12, 18), slice(20, 26)),
)


def worked_case(path):
    """A case with something in every field."""
    exam = apply_corrections(open_exam(path), Corrections((-30, 95, 200, 405), injection_s=5))
    case = finish(analyse_exam(exam, MapSettings(rows=3, cols=4), region=block(slice(1, 7))))
    case = finish(
        train(case, MapSettings("gcs", cells=9), Magnification(CANCER, 0.6, case.training))
    )
    colours = ColourSettings(
        "classifier",
        late_s=200,
        gate_percent=40,
        parameters={"plateau_percent": 12},
        t1_map=T1Map(np.full((2, 2, 2), 1200, np.float32), GRID.affine),
        input_function=InputFunction(np.array([0.0, 60]), np.array([0.0, 2]), True),
        lessons=(
            Lesson("malignant", np.flatnonzero(CANCER)),
            Lesson("benign", np.flatnonzero(MASS)),
        ),
    )
    case = finish(teach_and_recolour(case, colours))
    box = Box((-20, -20, -9), (0, 0, 9))
    lesion = replace(
        Lesion.from_mask("Index", CANCER),
        note=NOTE,
        reading=BiradsEntries(category="5"),
        ftv=FtvRule(box, (Box((0, 0, 0), (1, 1, 1)),), neighbours=9),
    )
    marks = (Mark("line", "axial", (0, 0, 1), (3, 4, 1)),)
    return replace(case, lesions=(lesion,), nipples_mm={"left": (1.5, 2, 3)}, marks=marks)


def workspace_of(case, folder):
    view = SavedView(
        (1, 2, 3), 2.5, (0, 0, 0), SavedStyle(2, True), frozenset({1}), None, ("bars",)
    )
    return Workspace(saved_case(case, folder), view)


def assert_same(first, second, place="workspace"):
    if isinstance(first, msgspec.Struct):
        assert type(first) is type(second), place
        for name in first.__struct_fields__:
            assert_same(getattr(first, name), getattr(second, name), f"{place}.{name}")
    elif is_dataclass(first):
        assert type(first) is type(second), place
        for field in fields(first):
            if field.init:
                assert_same(
                    getattr(first, field.name), getattr(second, field.name), f"{place}.{field.name}"
                )
    elif isinstance(first, np.ndarray):
        assert first.dtype == second.dtype and np.array_equal(first, second), place
    elif isinstance(first, tuple):
        for each, other in zip(first, second, strict=True):
            assert_same(each, other, place)
    else:
        assert first == second, place


@pytest.fixture
def saved(tmp_path):
    folder = tmp_path / "study"
    (folder / "images").mkdir(parents=True)
    case = worked_case(write_plain_exam(folder / "images" / "exam.nii"))
    write_workspace(folder / "work.kinemap", workspace_of(case, folder))
    return case, folder / "work.kinemap"


def test_a_workspace_round_trips_exactly(saved):
    case, path = saved
    assert_same(read_workspace(path), workspace_of(case, path.parent))
    again = finish(open_workspace(path))
    for name in (
        "region",
        "colour_settings",
        "enhancing",
        "training",
        "lesions",
        "nipples_mm",
        "marks",
    ):
        assert_same(getattr(again, name), getattr(case, name), name)
    assert again.exam.timing == case.exam.timing
    assert np.array_equal(again.tile_colours, case.tile_colours)


def test_it_holds_no_pixels_and_no_pickle(saved):
    with zipfile.ZipFile(saved[1]) as archive:
        names = [name for name in archive.namelist() if name != "document.json"]
        arrays = [np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names]
    assert not any(array.dtype == np.int16 or array.size >= CANCER.size for array in arrays)


def test_version_1_opens_on_an_exam_that_has_no_anatomy(tmp_path):
    write_plain_exam(tmp_path / "exam.nii")
    case = finish(open_workspace(Path(shutil.copy(FORMATS / "version-1.kinemap", tmp_path))))
    assert np.array_equal(case.lesions[0].full_mask(GRID.shape), CANCER)
    assert (case.exam.times_s, len(case.map)) == ((-35, 90, 195, 400), 9)


def test_a_moved_exam_is_found_or_asked_for_and_another_is_refused(saved, tmp_path):
    case, path = saved
    moved = path.parent.rename(tmp_path / "moved")
    path = moved / path.name
    assert len(finish(open_workspace(path)).lesions) == 1
    elsewhere = (moved / "images" / "exam.nii").rename(tmp_path / "elsewhere.nii")
    with pytest.raises(ExamNotFound, match="no longer"):
        finish(open_workspace(path))
    assert np.array_equal(finish(open_workspace(path, [elsewhere])).labels, case.labels)
    write_plain_exam(moved / "images" / "exam.nii", offset=1)
    with pytest.raises(ExamNotFound, match="different exam"):
        finish(open_workspace(path))


def test_a_damaged_file_gives_its_own_content_or_a_message(saved):
    _, path = saved
    whole, content, chance = path.read_bytes(), read_workspace(path), random.Random(0)
    refused = 0
    for trial in range(300):
        damaged = bytearray(whole[: chance.randrange(len(whole))] if trial % 10 == 0 else whole)
        if damaged:
            damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        try:
            assert_same(read_workspace(path), content)
        except InputError as error:
            assert path.name in str(error)
            refused += 1
    assert refused > 150


def test_a_newer_file_asks_for_an_update(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.kinemap", "w") as archive:
        newer = {"format": "kinemap-workspace", "version": VERSION + 1, "content": []}
        archive.writestr("document.json", json.dumps(newer))
    with pytest.raises(InputError, match="newer Kinemap"):
        read_workspace(tmp_path / "new.kinemap")


def with_zoom(workspace, zoom):
    view = msgspec.structs.replace(workspace.view, zoom=zoom)
    return msgspec.structs.replace(workspace, view=view)


def save_without_room(path):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    for room in range(0, path.stat().st_size - 50, 211):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        with pytest.raises(InputError, match="Cannot write"):
            write_workspace(path, with_zoom(read_workspace(path), 7))


def test_a_full_disk_leaves_a_whole_file(saved):
    _, path = saved
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        before = path.read_bytes()
        pool.apply(save_without_room, [path])
    assert (path.read_bytes(), set(path.parent.iterdir())) == (
        before,
        {path, path.parent / "images"},
    )


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, names are always Unicode")
def test_an_exam_whose_name_is_not_unicode_is_found_again(tmp_path):
    exam = write_plain_exam(tmp_path / os.fsdecode(b"M\xfcller.nii"))
    case, path = worked_case(exam), tmp_path / "work.kinemap"
    write_workspace(path, Workspace(saved_case(case, tmp_path)))
    assert np.array_equal(finish(open_workspace(path)).labels, case.labels)


def test_a_phase_dropped_after_motion_correction_gives_the_same_voxels(tmp_path):
    moved, path = moved_phantom(), tmp_path / "work.kinemap"
    write_exam(tmp_path / "exam.nii", moved.exam)
    exam = open_exam(tmp_path / "exam.nii", correct_motion=True)
    dropping = partial(apply_corrections, corrections=Corrections(dropped=(1,)))
    exam = finish(change_under_correction(exam, dropping))
    write_workspace(path, Workspace(saved_case(finish(prepare_case(exam)), tmp_path)))
    again = finish(open_workspace(path)).exam
    assert np.array_equal(again.signal, exam.signal)
    assert again.timing == exam.timing
