"""Reading any volume file. A format is a module with `describe`, listed in `FORMATS`."""

from importlib import import_module
from pathlib import Path

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError, Message, private
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.reading.limits import check_voxels
from kinemap.io.reading.suffixes import FORMATS
from kinemap.io.volumes.volume_file import DAMAGE, Damaged, Malformed, VolumeFile
from kinemap.progress import finish


def suffix_of(path: Path) -> str:
    """The suffix of a volume file, or nothing for any other file."""
    name = path.name.lower()
    return next((suffix for suffix in FORMATS if name.endswith(suffix)), "")


def stem_of(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix_of(path))]


def header_path(path: Path) -> Path:
    """The header of an Analyze pair stands for its image file."""
    if path.suffix in (".img", ".IMG"):
        header = path.with_suffix(".hdr" if path.suffix.islower() else ".HDR")
        return header if header.is_file() else path
    return path


def describe(path: Path) -> VolumeFile:
    """Read a header. Raises `InputError` with the cause."""
    module = import_module(f"{__package__}.{FORMATS[suffix_of(path)]}")
    name = private(path.name)
    try:
        volume: VolumeFile = module.describe(path)
    except Malformed as error:
        raise InputError(Message.of("{} cannot be read: {}.", name, error)) from error
    except (ValueError, *DAMAGE) as error:
        cause = getattr(error, "strerror", None) or "its header is damaged or cut off"
        raise InputError(Message.of("{} cannot be read: {}.", name, cause)) from error
    check_voxels(volume.phases, volume.grid.shape)
    return volume


def read_volumes(path: Path) -> tuple[Array, Grid]:
    """All the real values (t, z, y, x) of one file, as it stores them, and their grid."""
    path = header_path(path)
    if not suffix_of(path):
        raise InputError(
            Message.of("{} is not a NIfTI, Analyze, NRRD or MetaImage file.", private(path.name))
        )
    volume = describe(path)
    try:
        if volume.whole_phases() < volume.phases:
            raise Damaged
        values = np.empty((volume.phases, *volume.grid.shape), volume.dtype)
        finish(volume.read_into(values, range(volume.phases)))
    except Damaged as damage:
        name = private(volume.data_path.name)
        raise InputError(Message.of("{} is cut off, damaged or missing.", name)) from damage
    except MemoryError:
        raise InputError(
            Message.of("There is not enough memory for {}.", private(path.name))
        ) from None
    return values, volume.grid
