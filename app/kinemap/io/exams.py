"""Opening an exam."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinemap.errors import InputError
from kinemap.imaging.corrections import apply_corrections
from kinemap.imaging.exam import Acquisition, Corrections, Exam, Identity, ImageReference, Source
from kinemap.imaging.grid import Grid
from kinemap.imaging.timing import Timing
from kinemap.progress import Progress, Steps


def read_exam(
    paths: Sequence[Path], *, series: Sequence[int] = (), times_s: Sequence[float] | None = None
) -> Steps[Exam]:
    source = Source(tuple(Path(path).absolute() for path in paths), tuple(series))
    exam = yield from read_source(source)
    return apply_corrections(exam, Corrections(None if times_s is None else tuple(times_s)))


def read_source(source: Source) -> Steps[Exam]:
    import pydicom

    files = [f for p in source.paths for f in ([p] if p.is_file() else p.rglob("*")) if f.is_file()]
    groups: dict[Any, list[Any]] = defaultdict(list)
    for count, file in enumerate(files):
        yield Progress("Reading", count / len(files))
        if pydicom.misc.is_dicom(file):
            d = pydicom.dcmread(file)
            if d.Modality == "MR" and d.ImageType[0] == "ORIGINAL" and d.RepetitionTime < 50:
                groups[d.Rows, d.RepetitionTime].append(d)
    if not groups:
        raise InputError("No dynamic series was found.")
    images = max(groups.values(), key=len)
    first = images[0]
    right, down = np.array(first.ImageOrientationPatient, float).reshape(2, 3)
    places = defaultdict(list)
    for d in images:
        places[round(np.cross(right, down) @ np.array(d.ImagePositionPatient, float), 2)].append(d)

    def start(d: Any) -> float:
        text = d.get("AcquisitionTime") or d.ContentTime
        return int(text[:2]) * 3600 + int(text[2:4]) * 60 + float(text[4:])

    phases = list(zip(*(sorted(places[at], key=start) for at in sorted(places)), strict=True))
    ends = np.array([phases[0][z].ImagePositionPatient for z in (0, -1)], float)
    affine = np.eye(4)
    step = (ends[1] - ends[0]) / (len(places) - 1)
    rows_mm, columns_mm = map(float, first.PixelSpacing)
    affine[:3] = np.array([step, down * rows_mm, right * columns_mm, ends[0]]).T
    facing = Grid((len(places), first.Rows, first.Columns), affine).facing()
    dtype = "<i2" if first.PixelRepresentation else "<u2"
    signal = np.array([[np.frombuffer(d.PixelData, dtype) for d in phase] for phase in phases])
    signal = np.ascontiguousarray(
        facing.view(signal.reshape(-1, len(places), first.Rows, first.Columns))
    )
    starts = np.array([min(map(start, phase)) for phase in phases])
    duration = first[0x0019105A].value / 1e6 if 0x0019105A in first else starts[-1] - starts[-2]
    times = tuple((starts - starts[1] + duration / 2).tolist())
    references = tuple(
        tuple(
            ImageReference(d.SOPClassUID, d.SOPInstanceUID, d.SeriesInstanceUID, None)
            for d in phase[:: -1 if facing.flips[0] else 1]
        )
        for phase in phases
    )
    header = Path(phases[0][0].filename).read_bytes()
    exam = Exam(
        signal,
        facing.grid,
        Timing(len(phases), times, 1, "acquisition time"),
        Identity(
            str(first.PatientName),
            first.PatientID,
            "",
            first.SeriesDescription,
            first.StudyInstanceUID,
        ),
        Acquisition(float(first.RepetitionTime), float(first.FlipAngle), 1.5),
        Source(source.paths, source.series, images=references, header=header),
    )
    return apply_corrections(exam, source.corrections)
