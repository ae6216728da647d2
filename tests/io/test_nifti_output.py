import nibabel
import numpy as np
import pytest
import SimpleITK

from kinemap.errors import InputError
from kinemap.io.nifti_output import write_volume
from tests.io.exam_files import phantom


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("dtype", [bool, np.uint16, np.float32])
def test_other_programs_find_the_voxels_in_their_places(tmp_path, name, dtype):
    truth = phantom("coronal", 20).flipped(2)
    values = (truth.signal[1] % 7).astype(dtype)
    write_volume(tmp_path / name, values[:, ::-1].copy()[:, ::-1], truth.grid)
    image = SimpleITK.ReadImage(tmp_path / name)
    assert np.array_equal(SimpleITK.GetArrayFromImage(image), values)
    place_mm = image.TransformIndexToPhysicalPoint((9, 3, 4))
    assert place_mm == pytest.approx(truth.grid.point((4, 3, 9)), abs=1e-3)


def test_a_large_4d_file(tmp_path):
    truth = phantom(shape=(20, 200, 200))
    write_volume(tmp_path / "a.nii.gz", truth.signal, truth.grid, 90)
    image = nibabel.load(tmp_path / "a.nii.gz")
    assert np.array_equal(np.asarray(image.dataobj).T, truth.signal)
    assert image.header.get_zooms()[3] == 90
    assert b"a.nii" not in (tmp_path / "a.nii.gz").read_bytes()[:100]


def test_another_suffix_is_refused(tmp_path):
    truth = phantom()
    with pytest.raises(InputError, match="must end in"):
        write_volume(tmp_path / "a.nrrd", truth.signal, truth.grid)
