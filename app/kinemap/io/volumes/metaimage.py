"""The headers of ITK's MetaImage files, .mha and .mhd, whose coordinates are LPS."""

import math
from pathlib import Path

import numpy as np

from kinemap.io.volumes.volume_file import Malformed, VolumeFile, lps_grid, step_clock

_MOST_HEADER_BYTES = 2**20
_TYPES = {"CHAR": "i1", "SHORT": "i2", "INT": "i4", "LONG": "i4", "LONG_LONG": "i8"}
_TYPES |= {f"U{name}": code.replace("i", "u") for name, code in _TYPES.items()}
_TYPES |= {"FLOAT": "f4", "DOUBLE": "f8"}


def describe(path: Path) -> VolumeFile:
    try:
        return _described(path, *_fields(path))
    except KeyError as error:
        raise Malformed("its header is damaged or cut off") from error


def _fields(path: Path) -> tuple[dict[str, str], int]:
    """The header's fields, of which ElementDataFile is the last, and its size."""
    fields: dict[str, str] = {}
    with path.open("rb") as file:
        while "ElementDataFile" not in fields and (
            line := file.readline(_MOST_HEADER_BYTES - file.tell())
        ):
            name, _, value = line.decode("utf-8", "replace").partition("=")
            fields[name.strip()] = value.strip()
        return fields, file.tell()


def _described(path: Path, fields: dict[str, str], start: int) -> VolumeFile:
    def numbers(*names: str) -> list[float]:
        return [float(word) for word in next(filter(None, map(fields.get, names)), "").split()]

    def is_set(*names: str) -> bool:
        return any(fields.get(name, "").lower() == "true" for name in names)

    sizes = [int(size) for size in fields["DimSize"].split()]
    count, channels = len(sizes), int(fields.get("ElementNumberOfChannels", 1))
    if not 2 <= count <= 4 - (channels > 1) or min(*sizes, channels) < 1:
        raise Malformed("its dimensions are malformed")
    name, data_path = fields["ElementDataFile"], path
    if name.startswith("LIST") or "%" in name or fields.get("BinaryData", "").lower() == "false":
        raise Malformed("its voxels are text, or lie in several files")
    if name.upper() != "LOCAL":
        data_path, start = path.parent / name, 0
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise Malformed("its voxels lie outside its folder")
    order = ">" if is_set("BinaryDataByteOrderMSB", "ElementByteOrderMSB") else "<"
    stored = np.dtype(order + _TYPES[fields["ElementType"].removeprefix("MET_")])
    skip = int(fields.get("HeaderSize", 0))
    if skip < 0:
        size = math.prod(sizes) * channels * stored.itemsize
        skip = max(0, data_path.stat().st_size - start - size)
    spacing = numbers("ElementSpacing", "ElementSize") or [1.0] * count
    # Each row of the matrix is the direction of one axis.
    matrix = numbers("TransformMatrix", "Rotation", "Orientation") or np.eye(count)
    axes = np.reshape(matrix, (count, count)).T * spacing
    origin = numbers("Offset", "Position", "Origin") or [0.0] * count
    x, y, z = [*sizes, 1][:3]
    phases = math.prod(sizes[3:]) * channels
    return VolumeFile(
        data_path,
        lps_grid((z, y, x), axes[:3, :3], origin[:3]),
        phases,
        stored,
        "zlib" if is_set("CompressedData") else "",
        start,
        skip,
        interleaved=channels > 1,
        clock=step_clock(spacing[3], None, phases) if count == 4 else None,
    )
