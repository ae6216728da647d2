"""The frames of a DICOM segmentation (PS3.3 A.51), each as a mask with a grid of its own."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinemap.arrays import Mask
from kinemap.errors import InputError
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.elements import read_header, text
from kinemap.io.dicom.frames import frames_of
from kinemap.io.dicom.phases import SAME_PLACE_MM
from kinemap.io.dicom.series import number
from kinemap.io.exams.limits import check_voxels


def read_segmentation(path: Path) -> Iterator[tuple[Mask, Grid]]:
    header = read_header(path)
    if header is None or not (header.damaged or text(header.values, "Modality") == "SEG"):
        raise InputError(f"“{path.name}” is not a NIfTI, Analyze, NRRD or DICOM SEG file.")
    try:
        frames = frames_of(header, {})
        pixels, layout = frames[0].pixels, frames[0].series.layout
        check_voxels(1, (pixels.frames, *pixels.shape))
        # Empty slices are left out, so the gaps between frames may be many slices wide.
        gaps = np.diff(np.sort([frame.position_mm @ layout.normal for frame in frames]))
        least_gap = gaps[gaps > SAME_PLACE_MM].min(initial=np.inf)
        step_mm = least_gap if least_gap < 1.9 * layout.thickness_mm else layout.thickness_mm
        fractional = text(header.values, "SegmentationType") == "FRACTIONAL"
        least = np.fmax(number(header.values, "MaximumFractionalValue") / 2, 1) if fractional else 1
        for frame in frames:
            if fault := pixels.fault(frame.place):
                raise InputError(f"“{path.name}” is {fault}.")
            values = np.empty(pixels.shape, pixels.dtype)
            pixels.read_into(frame.place, values)
            own = replace(frame.series.layout, thickness_mm=step_mm)
            yield (values >= least)[np.newaxis], own.grid(np.array([frame.position_mm]))
    except ValueError as error:
        raise InputError(f"“{path.name}” is damaged or cut off.") from error
