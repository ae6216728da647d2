"""Writing volumes as NIfTI, with their geometry and nothing about the patient."""

from pathlib import Path

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.grid import Grid
from kinemap.io.atomic import replacing


def write_volume(path: Path, array: Array, grid: Grid, step_s: float = 0.0) -> None:
    """Write (z, y, x) or (t, z, y, x) values on `grid` as .nii or .nii.gz. A mask becomes 0 and 1.

    `step_s` is the time between phases, where they are evenly spaced.
    """
    import nibabel

    if not path.name.endswith((".nii", ".nii.gz")):
        raise InputError(f"{path.name} must end in .nii or .nii.gz.")
    values = array.view(np.uint8) if array.dtype == np.bool_ else array
    affine = grid.ras_affine
    image = nibabel.Nifti1Image(values.T, affine, dtype=values.dtype)
    # Code 0 says that the orientation is unknown.
    code = "scanner" if grid.oriented else "unknown"
    image.set_qform(affine, code)
    image.set_sform(affine, code)
    image.header.set_xyzt_units("mm", "sec")
    if array.ndim == 4:
        image.header["pixdim"][4] = step_s
    with replacing(path) as draft:
        image.to_filename(draft)
