"""The segments of a DICOM Segmentation (PS3.3 A.51), whose frames each have a grid of their own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from kinemap.arrays import Array, Mask
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.elements import Header, text
from kinemap.io.dicom.frames import Frame, frames_of
from kinemap.io.dicom.grouping.phases import SAME_PLACE_MM
from kinemap.io.dicom.series import number
from kinemap.io.masks.labels import DrawnSegment, are_exclusion_flags
from kinemap.io.reading.limits import check_voxels


def segmentation_segments(header: Header, names: Mapping[int, str]) -> Iterator[DrawnSegment]:
    """Raises ValueError if the file is damaged."""
    frames = frames_of(header, {})
    pixels, layout = frames[0].pixels, frames[0].series.layout
    check_voxels(1, (pixels.frames, *pixels.shape))
    # Empty slices are left out, so the gaps between frames may be many slices wide.
    gaps = np.diff(np.sort([frame.position_mm @ layout.normal for frame in frames]))
    least_gap = gaps[gaps > SAME_PLACE_MM].min(initial=np.inf)
    step_mm = least_gap if least_gap < 1.9 * layout.thickness_mm else layout.thickness_mm

    def parts(own: Sequence[Frame], marks: Mask) -> list[tuple[Mask, Grid]]:
        layouts = [replace(frame.series.layout, thickness_mm=step_mm) for frame in own]
        return [
            (plane[np.newaxis], layout.grid(np.array([frame.position_mm])))
            for frame, layout, plane in zip(own, layouts, marks, strict=True)
            if plane.any()
        ]

    kind = text(header.values, "SegmentationType")
    if kind == "LABELMAP":
        values = _values(frames)
        for label in np.unique(values[values != 0]).tolist():
            yield DrawnSegment(label, names.get(label, ""), parts(frames, values == label))
        return
    by_segment: dict[int, list[Frame]] = defaultdict(list)
    for frame in frames:
        label = number(frame.values, "ReferencedSegmentNumber")
        by_segment[int(label) if label > 0 else 1].append(frame)
    half = np.fmax(number(header.values, "MaximumFractionalValue") / 2, 1)
    for label, own in sorted(by_segment.items()):
        values = _values(own)
        graded = kind == "FRACTIONAL" and values.max() > 1
        marks = values == 0 if are_exclusion_flags(values) else values >= (half if graded else 1)
        yield DrawnSegment(label, names.get(label, ""), parts(own, marks))


def _values(frames: Sequence[Frame]) -> Array:
    pixels = frames[0].pixels
    values = np.empty((len(frames), *pixels.shape), pixels.dtype)
    for frame, plane in zip(frames, values, strict=True):
        if fault := pixels.fault(frame.place):
            raise ValueError(fault)
        pixels.read_into(frame.place, plane)
    return values
