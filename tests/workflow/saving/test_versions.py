"""A workspace that the first release saved, with something in every field, opens whole.

`formats/every-field` was written by that release, from two phantoms. The current one moved by
6 mm after its first phase; its motion was corrected, and then its third phase was dropped.
"""

import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from kinemap.io.formats.container import read_container
from kinemap.progress import finish
from kinemap.workflow.saving.saved_case import saved_case
from kinemap.workflow.saving.saved_exam import find_exam
from kinemap.workflow.saving.version_1 import WorkspaceV1
from kinemap.workflow.saving.workspace import open_workspace, read_workspace, write_workspace
from tests.workflow.saving.test_workspace import NOTE, assert_same

KEPT = Path(__file__).parent / "formats" / "every-field"
CANCER_MM = (-92.125, -52.85, 0.214)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return shutil.copytree(KEPT, tmp_path_factory.mktemp("kept") / "study") / "version-1.kinemap"


@pytest.fixture(scope="module")
def case(path):
    return finish(open_workspace(path))


def parts(value):
    if isinstance(value, msgspec.Struct):
        yield value
        value = msgspec.structs.astuple(value)
    for each in value if isinstance(value, tuple) else ():
        yield from parts(each)


def test_the_kept_file_sets_every_field_that_has_a_default(path):
    fields, used = set(), set()
    for part in parts(read_container(path, "workspace", {1: WorkspaceV1})):
        for field in msgspec.structs.fields(part):
            value = getattr(part, field.name)
            fields.add(name := f"{type(part).__name__}.{field.name}")
            if isinstance(value, np.ndarray) or value != field.default:
                used.add(name)
    # These need DICOM series, an exam with no geometry, or a scale of several exams.
    assert fields - used == {"ExamV1.series", "ExamV1.skipped", "T1MapV1.oriented", "ScaleV1.exams"}


def test_the_exam_keeps_its_corrections_and_its_motion_correction(case):
    assert case.exam.times_s == (-45, 90, 300, 450)
    assert (case.exam.motion_corrected, case.region.kind) == (True, "file")


def test_the_maps_and_the_taught_colours(case):
    zoom, colours = case.training.magnification, case.colour_settings
    assert (case.map.kind, len(case.map), case.training.settings.seed) == ("gcs", 9, 7)
    assert (zoom.strength, zoom.mask.sum(), len(zoom.earlier.scale.map)) == (0.6, 21, 12)
    assert (case.colouring.name, colours.colour_blind) == ("classifier", True)
    assert [lesson.name for lesson in colours.lessons] == ["malignant", "benign"]
    assert colours.parameters == {"plateau_percent": 12}
    assert (colours.t1_map.t1_ms.max(), colours.input_function.values[1]) == (1200, 2)


def test_the_lesions_and_marks(case):
    index, _, imported, _ = case.lesions
    assert [each.name for each in case.lesions] == ["Index", "Corrected", "Imported", "Drawn"]
    assert (index.voxels, index.note, index.reading.margin) == (23, NOTE, "spiculated")
    assert (index.ftv.minimum_ser, index.ftv.neighbours, len(index.ftv.omit)) == (0.5, 2, 1)
    assert (imported.voxels, imported.reading.distribution) == (16, "focal")
    assert [mark.shape for mark in case.marks] == ["line", "ellipse", "point"]
    assert case.nipples_mm == {"left": (81.5, -72, 3)}


def test_the_kinetic_settings_the_view_and_the_prior(path, case):
    workspace = read_workspace(path)
    kinetics, view = saved_case(case, path.parent).kinetics, workspace.view
    assert (kinetics.early_s, kinetics.late_s, kinetics.gate_percent) == (90, 300, 40)
    assert (view.zoom, view.style.opacity, view.selected_tiles) == (2.5, 0.6, {1, 4})
    assert finish(find_exam(workspace.prior.exam, path.parent)).times_s == (-43, 87, 237, 417)
    assert next(iter(workspace.prior.picks_mm.values())) == pytest.approx(CANCER_MM, abs=0.01)


def test_version_2_holds_the_same_work(path, case):
    """`version-2.kinemap` is the case of the version 1 file, as version 2 first saved it."""
    again = finish(open_workspace(path.with_name("version-2.kinemap")))
    assert_same(again.lesions, case.lesions)
    assert (again.marks, again.nipples_mm) == (case.marks, case.nipples_mm)
    assert (again.exam.times_s, again.exam.motion_corrected) == (case.exam.times_s, True)
    assert np.array_equal(again.map.weights, case.map.weights)
    prior = read_workspace(path.with_name("version-2.kinemap")).prior
    assert next(iter(prior.picks_mm)) == again.lesions[0].id


def test_the_migrated_workspace_is_saved_and_read_unchanged(path, tmp_path):
    write_workspace(tmp_path / "again.kinemap", migrated := read_workspace(path))
    assert_same(read_workspace(tmp_path / "again.kinemap"), migrated)
