"""nibabel and SimpleITK images that are already in memory. Neither library is imported for it."""

from typing import Any

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.frame_times import Clock
from kinemap.io.volumes.nifti import header_clock, header_grid
from kinemap.io.volumes.volume_file import Malformed, checked_grid, lps_grid, step_clock


def is_image(thing: object) -> bool:
    return hasattr(thing, "GetDirection") or hasattr(thing, "dataobj")


def volumes_of(image: Any) -> tuple[Array, Grid]:
    """The real values (t, z, y, x), in the order of SimpleITK's arrays, and their grid."""
    try:
        return _from_nibabel(image) if hasattr(image, "dataobj") else _from_itk(image)
    except Malformed as error:
        raise InputError(f"The image cannot be used: {error}.") from error


def clock_of_image(image: Any, phases: int) -> Clock | None:
    """From the time step of a 4-D image, if that is a plausible one."""
    if hasattr(image, "dataobj"):
        return header_clock(image.header, phases) if "pixdim" in image.header else None
    return step_clock(image.GetSpacing()[3], None, phases) if image.GetDimension() == 4 else None


def _from_nibabel(image: Any) -> tuple[Array, Grid]:
    values = np.asarray(image.dataobj)
    x, y, z = [*values.shape, 1, 1][:3]
    if sum(size > 1 for size in values.shape[3:]) > 1:
        raise Malformed("it has more than four dimensions")
    values = values.reshape(x, y, z, -1).T
    if "pixdim" in image.header:
        return values, header_grid(image.header.copy(), (z, y, x))
    return values, checked_grid((z, y, x), image.affine)


def _from_itk(image: Any) -> tuple[Array, Grid]:
    import SimpleITK

    count = image.GetDimension()
    values = SimpleITK.GetArrayFromImage(image)
    if image.GetNumberOfComponentsPerPixel() > 1:
        values = np.moveaxis(values, -1, 0)
    x, y, z = [*image.GetSize(), 1][:3]
    axes = np.reshape(image.GetDirection(), (count, count)) * image.GetSpacing()
    grid = lps_grid((z, y, x), axes[:3, :3], image.GetOrigin()[:3])
    return values.reshape(-1, z, y, x), grid
