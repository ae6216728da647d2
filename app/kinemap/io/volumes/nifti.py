"""The headers of NIfTI-1, NIfTI-2 and Analyze 7.5 files."""

import gzip
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from kinemap.imaging.geometry.grid import Grid, Voxel
from kinemap.imaging.timing.frame_times import Clock
from kinemap.io.reading.limits import check_voxels
from kinemap.io.volumes.volume_file import (
    Malformed,
    VolumeFile,
    checked_grid,
    step_clock,
    unoriented_grid,
)

_MM = {1: 1000.0, 3: 0.001}
_SECONDS = {0: None, 8: 1.0, 16: 1e-3, 24: 1e-6}
"""By the unit codes of nifti1.h."""
_DIMENSIONS = {348: "40x8h", 540: "16x8q"}
"""Where `dim` lies, by `sizeof_hdr`."""
_MIRRORED = (
    "The header's two orientations, sform and qform, are mirror images. "
    "The sform is used, so check left and right."
)


def describe(path: Path) -> VolumeFile:
    with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
        block = file.read(max(_DIMENSIONS))
    phases, shape = _dimensions(block)
    check_voxels(phases, shape)
    # Imported only now, as it can take a second, and a refusal should not.
    from nibabel.spatialimages import HeaderDataError

    header = _header(path, block)
    try:
        stored = header.get_data_dtype()
        grid = header_grid(header, shape)
    except (KeyError, HeaderDataError) as error:
        raise Malformed("its header is malformed") from error
    if stored.kind not in "iuf":
        raise Malformed("its voxels are not plain numbers")
    data_path = _data_path(path)
    offset = float(header["vox_offset"])
    if not 0 <= offset < 2**31:
        raise Malformed("its header is malformed")
    slope, intercept, notes = _scale(header)
    clock = header_clock(header, phases) if phases > 1 else None
    if phases > 1 and clock is None and header["pixdim"][4] not in (0, 1):
        notes += (f"The header's time step, {header['pixdim'][4]:.4g}, is not a plausible one.",)
    return VolumeFile(
        data_path,
        grid,
        phases,
        stored,
        compression="gzip" if _is_gzip(data_path) else "",
        skip=max(int(offset), int(header["sizeof_hdr"]) + 4 if data_path == path else 0),
        slope=slope,
        intercept=intercept,
        clock=clock,
        notes=notes,
        cautions=(_MIRRORED,) * _forms_are_mirrored(header),
    )


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _dimensions(block: bytes) -> tuple[int, Voxel]:
    """The number of phases, and the shape of one."""
    for order in "<>":
        size = int.from_bytes(block[:4], "little" if order == "<" else "big")
        if size in _DIMENSIONS and len(block) >= size:
            count, *sizes = struct.unpack_from(order + _DIMENSIONS[size], block)
            break
    else:
        raise Malformed("its header is damaged or cut off")
    if not 2 <= count <= 7 or min(sizes[:count]) < 1:
        raise Malformed("its dimensions are malformed")
    x, y, z = [*sizes[:count], 1][:3]
    rest = sizes[3:count]
    if sum(size > 1 for size in rest) > 1:
        raise Malformed("it has more than four dimensions")
    return math.prod(rest), (z, y, x)


def _header(path: Path, block: bytes) -> Any:
    """Read unchecked: nibabel's checks mend a header silently, or write to standard error."""
    from nibabel import Nifti1Header, Nifti2Header, Spm2AnalyzeHeader

    if Nifti2Header.may_contain_header(block):
        return Nifti2Header(block, check=False)
    if Nifti1Header.may_contain_header(block):
        return Nifti1Header(block[: Nifti1Header.sizeof_hdr], check=False)
    if _data_path(path) != path and Spm2AnalyzeHeader.may_contain_header(block):
        return Spm2AnalyzeHeader(block[: Spm2AnalyzeHeader.sizeof_hdr], check=False)
    raise Malformed("its header is damaged or cut off")


def _data_path(path: Path) -> Path:
    stem, found, _ = path.name.lower().rpartition(".hdr")
    if not found or ".nii" in path.name.lower()[len(stem) :]:
        return path
    names = [path.with_name(path.name[: len(stem)] + end) for end in (".img", ".IMG", ".img.gz")]
    return next(filter(Path.exists, names), names[0])


def header_grid(header: Any, shape: Voxel) -> Grid:
    if "sform_code" not in header:
        return unoriented_grid(shape, header["pixdim"][1:4])
    to_mm = _MM.get(int(header["xyzt_units"]) & 7, 1.0)
    with np.errstate(all="ignore"):
        if header["sform_code"] > 0:
            affine = header.get_sform()
        elif header["qform_code"] > 0:
            header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
            affine = header.get_qform()
        else:
            return unoriented_grid(shape, header["pixdim"][1:4] * to_mm)
        return checked_grid(shape, np.diag([to_mm, to_mm, to_mm, 1.0]) @ affine)


def _forms_are_mirrored(header: Any) -> bool:
    """The qform is a rotation, mirrored if `pixdim[0]` is negative."""
    if "sform_code" not in header or min(header["sform_code"], header["qform_code"]) <= 0:
        return False
    return bool((np.linalg.det(header.get_sform()) < 0) != (header["pixdim"][0] < 0))


def _scale(header: Any) -> tuple[float, float, tuple[str, ...]]:
    slope, intercept = float(header["scl_slope"]), float(header["scl_inter"])
    if slope == 0 or math.isnan(slope):
        return 1.0, 0.0, ()
    if not 1e-20 < abs(slope) < 1e20:
        return 1.0, 0.0, (f"The header's scale factor, {slope:.2g}, was not believed.",)
    return slope, intercept if math.isfinite(intercept) else 0.0, ()


def header_clock(header: Any, phases: int) -> Clock | None:
    unit = int(header["xyzt_units"]) & 56 if "xyzt_units" in header else 0
    return step_clock(float(header["pixdim"][4]), _SECONDS.get(unit, math.nan), phases)
