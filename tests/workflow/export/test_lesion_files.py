import csv
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from kinemap.imaging.case.measuring import measured
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.lesions.lesion import BiradsEntries, Lesion
from kinemap.progress import finish
from kinemap.workflow.export.lesion_files import write_lesions, write_mask, write_voxels
from tests.cases import small_case, small_phantom
from tests.imaging.lesions.made import ellipsoid, turned
from tests.imaging.preprocessed import plain_exam


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("plane", ["axial", "sagittal", "coronal"])
@pytest.mark.parametrize(
    ("tilt", "flip"), [((0, 0, 0), (1, 1, 1)), ((20, -12, 33), (1, 1, 1)), ((5, 9, 0), (-1, 1, 1))]
)
def test_a_mask_lands_on_the_same_voxels_in_simpleitk(tmp_path, plane, tilt, flip):
    grid = turned(Grid.regular((14, 30, 36), (2.5, 0.8, 1.1), plane, (50, -30, 8)), tilt, flip)
    lesions = [
        Lesion.from_mask("", ellipsoid(grid, at, (5, 3, 4))) for at in ((45, -33, 4), (56, -27, 12))
    ]
    write_mask(tmp_path / "mask.nii.gz", plain_exam(np.zeros((2, *grid.shape)), grid), lesions)
    image = sitk.ReadImage(tmp_path / "mask.nii.gz")
    numbers = sitk.GetArrayFromImage(image)
    for number, lesion in enumerate(lesions, 1):
        assert np.array_equal(numbers == number, lesion.full_mask(grid.shape))
        places = [image.TransformIndexToPhysicalPoint(at[::-1]) for at in lesion.indices().tolist()]
        np.testing.assert_allclose(places, grid.to_mm(lesion.indices()), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2", "'-2"),
        ('Опухоль, "肿瘤"\n<b>two</b>', 'Опухоль, "肿瘤"\n<b>two</b>'),
    ],
)
def test_the_readers_text_stays_text_and_numbers_stay_numbers(tmp_path, text, cell):
    case = small_case()
    lesion = Lesion.from_mask(text, small_phantom().cancer)
    lesion = replace(lesion, note=text, reading=BiradsEntries("mass"))
    pairs = [(lesion, measured(case, lesion))]
    write_lesions(tmp_path / "lesions.csv", case.exam, pairs)
    (row,) = rows(tmp_path / "lesions.csv")
    assert (row["name"], row["note"], row["birads_finding"]) == (cell, cell, "mass")
    assert float(row["centre_x_mm"]) == pytest.approx(-92, abs=2)
    finish(
        write_voxels(
            tmp_path / "voxels.csv",
            case.exam,
            case.preprocessing,
            pairs,
            case.colour_settings.kinetics,
        )
    )
    assert {row["lesion"] for row in rows(tmp_path / "voxels.csv")} == {cell}


def test_each_voxels_row_holds_its_own_place_tile_and_curve(tmp_path):
    case, lesion = small_case(), Lesion.from_mask("Mass", small_phantom().benign)
    pairs, path = [(lesion, measured(case, lesion))], tmp_path / "voxels.csv"
    finish(
        write_voxels(
            path, case.exam, case.preprocessing, pairs, case.colour_settings.kinetics, case.labels
        )
    )
    table = rows(path)
    assert len(table) == lesion.voxels
    for row in table:
        voxel = case.exam.grid.voxel_at([float(row[f"{axis}_mm"]) for axis in "xyz"])
        assert voxel == tuple(int(row[name]) for name in ("slice", "row", "column"))
        assert int(row["prototype"]) == case.labels[voxel]
        before, early = case.exam.signal[:2, *voxel].tolist()
        assert float(row["phase_1"]) == pytest.approx(100 * (early / before - 1), abs=0.01)
