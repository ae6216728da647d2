"""Writing volumes as NIfTI, with their geometry and nothing about the patient."""

from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from isal import igzip

from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.volumes.sidecars import write_sidecar

_PIECE_BYTES = 2**21


def check_name(path: Path) -> None:
    if not path.name.lower().endswith((".nii", ".nii.gz")):
        raise InputError(f"The name “{path.name}” must end in .nii or .nii.gz.")


def write_exam(path: Path, exam: Exam) -> None:
    """A 4-D NIfTI file, and its times in a JSON file beside it. Together they open as `exam`."""
    steps_s = np.diff(exam.times_s or (0.0, 0.0))
    even = np.ptp(steps_s) <= 0.02 * steps_s.mean()
    write_on_exam(path, exam.signal, exam, float(steps_s.mean()) if even else 0.0)
    write_sidecar(path, exam)


def write_on_exam(path: Path, array: Array, exam: Exam, step_s: float = 0.0) -> None:
    """As `write_volume`, on an exam's grid. The header says whether its motion was corrected."""
    description = "Motion corrected" if exam.motion_corrected else "Not motion corrected"
    description += "; phases rescaled" * bool(exam.gains)
    write_volume(path, array, exam.grid, step_s, description)


def write_volume(
    path: Path, array: Array, grid: Grid, step_s: float = 0.0, description: str = ""
) -> None:
    """Write (z, y, x) or (t, z, y, x) values on `grid` as .nii or .nii.gz. A mask becomes 0 and 1.

    The voxels of an exam from volume files are written in the order of those files.
    `step_s` is the time between phases, where they are evenly spaced.
    """
    from nibabel import Nifti1Header

    check_name(path)
    if grid.stored:
        array, grid = grid.reorientation_like(grid.stored).view(array), grid.stored
    values = np.ascontiguousarray(array.view(np.uint8) if array.dtype == np.bool_ else array)
    header = Nifti1Header()
    header.set_data_dtype(values.dtype)
    header.set_data_shape(values.shape[::-1])
    # An identity affine is written back as it came. Nothing else that is unknown may look real.
    code = "scanner" if grid.oriented and grid.sized else "aligned" if grid.is_bare else "unknown"
    header.set_qform(grid.ras_affine, code)
    header.set_sform(grid.ras_affine, code)
    header.set_xyzt_units("mm", "sec")
    header["pixdim"][4] = step_s
    header["descrip"] = description
    header.set_data_offset(header.single_vox_offset)
    data = values.reshape(-1).view(np.uint8).data
    with path.open("wb") as file, ExitStack() as stack:
        stream: BufferedIOBase = file
        if path.suffix.lower() == ".gz":
            # The gzip header gets no file name: that could be a patient's.
            stream = stack.enter_context(igzip.IGzipFile("", "wb", 1, file, mtime=0))
        stream.write(header.binaryblock + bytes(4))
        for at in range(0, len(data), _PIECE_BYTES):
            stream.write(data[at : at + _PIECE_BYTES])
