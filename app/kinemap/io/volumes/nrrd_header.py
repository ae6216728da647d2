"""The headers of NRRD files, with the phase times that 3D Slicer adds to them."""

import io
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from kinemap.imaging.exam import Acquisition
from kinemap.imaging.geometry.grid import Grid, Voxel
from kinemap.imaging.timing.frame_times import Clock, near, rises_plausibly
from kinemap.io.volumes.volume_file import Malformed, VolumeFile, checked_grid, unoriented_grid

_MOST_HEADER_BYTES = 2**22
_COMPRESSIONS = {"raw": "", "gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2"}
_TO_RAS = {"RAS": (1, 1, 1, 1), "LAS": (-1, 1, 1, 1), "LPS": (-1, -1, 1, 1)}
_SECONDS = {"ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0}
_SECONDS |= {"msec": 1e-3, "second": 1.0, "seconds": 1.0, "minute": 60.0, "minutes": 60.0}
_MM = {"m": 1000.0, "cm": 10.0, "um": 1e-3, "micron": 1e-3, "microns": 1e-3}


def describe(path: Path) -> VolumeFile:
    lines, start = _lines(path)
    try:
        header = nrrd.read_header(lines)
        return _described(path, header, start)
    except (nrrd.NRRDError, KeyError, IndexError, TypeError, OverflowError) as error:
        raise Malformed("its header is damaged or cut off") from error


def _lines(path: Path) -> tuple[list[str], int]:
    """The lines of the header, and its size. Slicer may repeat a field, which pynrrd refuses."""
    fields: dict[str, str] = {}
    with path.open("rb") as file:
        while line := file.readline(_MOST_HEADER_BYTES - file.tell()).rstrip():
            words = line.decode("utf-8", "ignore")
            fields.setdefault(words.partition(":")[0].strip(), words)
        return list(fields.values()) or [""], file.tell()


def _described(path: Path, header: dict[str, Any], start: int) -> VolumeFile:
    sizes = [int(size) for size in header["sizes"]]
    if not 2 <= len(sizes) == header["dimension"] <= 4 or min(sizes) < 1:
        raise Malformed("its dimensions are malformed")
    if header["encoding"] not in _COMPRESSIONS or header.get("line skip", header.get("lineskip")):
        raise Malformed("its voxels are not raw, gzip or bzip2")
    time_axis = _time_axis(header, len(sizes))
    space_axes = [axis for axis in range(len(sizes)) if axis != time_axis]
    x, y, z = [*(sizes[axis] for axis in space_axes), 1][:3]
    phases = 1 if time_axis is None else sizes[time_axis]
    stored = _dtype(header)
    data_path = path
    if name := header.get("data file", header.get("datafile")):
        data_path, start = path.parent / name, 0
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise Malformed("its voxels lie outside its folder")
    skip = int(header.get("byte skip", header.get("byteskip", 0)))
    if skip < 0:
        skip = max(0, data_path.stat().st_size - start - x * y * z * phases * stored.itemsize)
    return VolumeFile(
        data_path,
        _grid(header, (z, y, x), space_axes),
        phases,
        stored,
        _COMPRESSIONS[header["encoding"]],
        start,
        skip,
        interleaved=time_axis == 0,
        clock=_clock(header, phases, time_axis),
        acquisition=Acquisition(
            *(
                float(header.get(f"MultiVolume.DICOM.{name}", 0)) or None
                for name in ("RepetitionTime", "FlipAngle")
            )
        ),
        segment_names=_segment_names(header),
    )


def _segment_names(header: dict[str, Any]) -> dict[tuple[int, int], str]:
    """Slicer's segments. Before it shared layers, each was label 1 of a layer of its own."""
    names: dict[tuple[int, int], str] = {}
    while (name := header.get(f"Segment{(index := len(names))}_Name")) is not None:
        layer = int(header.get(f"Segment{index}_Layer", index))
        place = layer, int(header.get(f"Segment{index}_LabelValue", 1))
        if place in names:
            break
        names[place] = name
    return names


def _dtype(header: dict[str, Any]) -> np.dtype:
    """pynrrd tells a header's type only with its voxels, so it is given one to read."""
    fields = {name: header[name] for name in header.keys() & {"type", "endian"}}
    fields |= {"dimension": 1, "sizes": np.array([1]), "encoding": "raw"}
    return np.asarray(nrrd.read_data(fields, io.BytesIO(bytes(8)))).dtype


def _time_axis(header: dict[str, Any], count: int) -> int | None:
    kinds = header.get("kinds", ["domain"] * count)
    axes = [axis for axis in range(count) if kinds[axis].lower() not in ("domain", "space", "???")]
    if "space directions" in header and not axes:
        axes = [axis for axis in range(count) if np.isnan(header["space directions"][axis]).all()]
    axes = axes or ([3] if count == 4 else [])
    if axes not in ([], [0], [count - 1]) or count - len(axes) < 2:
        raise Malformed("its phases are along neither its first nor its last axis")
    return axes[0] if axes else None


def _grid(header: dict[str, Any], shape: Voxel, axes: list[int]) -> Grid:
    space = header.get("space", "").upper()
    signs = _TO_RAS.get("".join(word[:1] for word in space.split("-")) if "-" in space else space)
    if "space directions" not in header:
        spacings = header.get("spacings", np.ones(4))
        units = header.get("units", [""] * 4)
        sizes_mm = [spacings[axis] * _MM.get(units[axis], 1.0) for axis in axes]
        return unoriented_grid(shape, [*sizes_mm, 1.0][:3])
    to_mm = np.array([_MM.get(unit, 1.0) for unit in header.get("space units", [""])])
    directions = np.array([header["space directions"][axis] for axis in axes], np.float64)
    directions *= to_mm
    if not space and "space dimension" not in header:
        raise Malformed("it gives directions, but not the space in which they lie")
    if signs is None:
        return unoriented_grid(shape, [*np.linalg.norm(directions, axis=1), 1.0][:3])
    affine = np.diag([0.0, 0, 0, 1])
    affine[:3, : len(axes)] = directions.T
    affine[:3, 3] = header.get("space origin", 0.0) * to_mm
    return checked_grid(shape, np.diag(signs) @ affine)


def _clock(header: dict[str, Any], phases: int, axis: int | None) -> Clock | None:
    if labels := header.get("MultiVolume.FrameLabels"):
        # Frames may also be told apart by echo time, repetition time or flip angle.
        mark = header.get("MultiVolume.FrameIdentifyingDICOMTagName", "")
        if any(word in mark for word in ("Echo", "Repetition", "Flip", "TE", "TR", "B-value")):
            return None
        unit = header.get("MultiVolume.FrameIdentifyingDICOMTagUnits", "ms")
        values = labels.split(",")
    else:
        own = header["units"][axis] if "units" in header and axis is not None else ""
        named = (header.get(f"axis {axis} index {word}") for word in ("unit", "units"))
        # A sequence that is counted in frames, or by anything but time, has no times.
        label = header["labels"][axis] if "labels" in header and axis is not None else ""
        unit = next(filter(None, (*named, own)), "s" if label.lower() in ("", "time") else "")
        numeric = header.get(f"axis {axis} index type") == "numeric"
        values = header.get(f"axis {axis} index values", "").split() if numeric else []
    if len(values) != phases or phases < 2:
        return None
    starts = np.array([float(value) for value in values]) * _SECONDS.get(unit, np.nan)
    if not np.isfinite(starts).all():
        return None
    starts = near(starts, starts[0])
    # A sequence that is merely counted 0, 1, 2 has no times.
    timed = rises_plausibly(starts, 5.0) and not np.all(np.diff(starts) == 1)
    return Clock("frame labels", starts) if timed else None
