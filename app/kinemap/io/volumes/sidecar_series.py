"""Volume files whose side-cars stand in for DICOM headers, grouped and timed by DICOM's rules."""

import filecmp
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinemap.arrays import Array
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.elements import Values
from kinemap.io.dicom.frames import Frame, PhaseTags
from kinemap.io.dicom.grouping.candidates import rank_of, ranked
from kinemap.io.dicom.grouping.clocks import clock_of
from kinemap.io.dicom.grouping.found_runs import FoundRuns
from kinemap.io.dicom.grouping.phases import Phase
from kinemap.io.dicom.grouping.protocols import group_runs
from kinemap.io.dicom.grouping.runs import Run
from kinemap.io.dicom.series import PlaneLayout, Series, series_of
from kinemap.io.reading import image_kinds as kinds
from kinemap.io.reading.found_exams import Rank, key_of
from kinemap.io.volumes import formats
from kinemap.io.volumes.found_volumes import FoundVolumeExam, PhaseFile
from kinemap.io.volumes.sidecars import sidecar_path
from kinemap.io.volumes.volume_file import VolumeFile
from kinemap.progress import Steps

_TEXT = ("SeriesDescription", "ScanOptions", "ScanningSequence", "PatientID", "StudyInstanceUID")
_STAMP = re.compile(r"_([0-9]{14}|[0-9]{6})_[0-9]+(?![0-9])")
_BIDS = re.compile(r"(?<![a-z])(?:sub|ses)-[a-z0-9]+", re.I)


@dataclass(frozen=True, eq=False)
class _FilePixels:
    """Stands for the pixels of a DICOM file, where the rules look for copies."""

    part: PhaseFile
    path: Path

    def same_as(self, frame: int, other: object, other_frame: int) -> bool:
        return isinstance(other, _FilePixels) and filecmp.cmp(self.path, other.path, shallow=False)


def find_series(
    parts: Sequence[PhaseFile], visits: Mapping[Path, str], chosen: bool
) -> list["FoundSeries"]:
    """The candidates among files that are in the order of their names, which is the last resort.

    `visits` tell patients apart where only the names do.
    """
    runs = [
        _run(part, part.volume, place, visits.get(part.path, ""))
        for place, part in enumerate(parts)
        if part.volume
    ]
    names = {run.series.identity.description for run in runs}
    runs = [replace(run, kind=_kind(run, names)) for run in runs]
    found = [FoundSeries(group, (), rank_of(group)) for group in group_runs(runs, chosen)]
    return ranked(found, FoundSeries)


def visit_in_name(part: PhaseFile) -> str:
    """What a default name of dcm2niix (folder, protocol, study time) or BIDS says of the visit."""
    stem = formats.stem_of(part.path)
    if entities := _BIDS.findall(stem):
        return "_".join(entities)
    if not (stamp := _STAMP.search(stem)):
        return ""
    protocol = re.split("[^A-Za-z0-9]", str(part.sidecar.scanner.get("ProtocolName", "")))
    start = re.search("_" + r".?".join(protocol), stem) if any(protocol) else None
    return f"{stem[: start.start()] if start else stem.partition('_')[0]}_{stamp[1]}"


class FoundSeries(FoundRuns):
    """Runs whose pixels are in the volume files `parts`."""

    def __init__(self, runs: list[Run], _phases: Sequence[Phase | None], rank: Rank) -> None:
        super().__init__(runs, [phase for run in runs for phase in run.phases], rank)
        pixels = (run.phases[0].frames[0].file for run in runs)
        self.parts = [each.part for each in pixels if isinstance(each, _FilePixels)]
        self._files = FoundVolumeExam(self.parts, "")
        key = key_of([part.path.name for part in self.parts])
        self.candidate = replace(self.candidate, key=key, shape=self._files.candidate.shape)

    def faults(self) -> dict[int, str]:
        return self._files.faults()

    def grid(self) -> Grid:
        return self._files.grid()

    def dtype(self, kept: Sequence[int]) -> np.dtype:
        return self._files.dtype(kept)

    def read_into(self, out: Array, kept: Sequence[int]) -> Steps[None]:
        return self._files.read_into(out, kept)

    def complete(self, exam: Exam, kept: Sequence[int], arrival: int | None) -> Exam:
        exam = self._files.described(exam, kept)
        if len(self.parts) > 1:
            timing = self.timing(clock_of(self.phases, kept), kept, arrival)
        else:
            timing = self.timing(self.parts[0].clock, kept, arrival)
        return replace(exam, timing=timing, notes=(*exam.notes, *self.notes))


def _kind(run: Run, names: set[str]) -> str:
    series = run.series
    return run.kind or kinds.among(run.kind, series.image_type, series.identity.description, names)


def _run(part: PhaseFile, volume: VolumeFile, place: int, visit: str) -> Run:
    """A file as the series that it was converted from."""
    sidecar = part.sidecar
    values = _header_values(part)
    series, positions_mm = _with_geometry(series_of(values), part, volume.grid)
    uid = part.path.name if series.number is None else str(series.number)
    series = replace(series, visit=key_of(series.visit, part.path.parent, visit), uid=uid)
    offsets_s = np.full(volume.phases, math.nan)
    offsets_s[0] = 0
    if clock := part.clock:
        offsets_s = clock.starts_s - clock.starts_s[0]
    absent = PhaseTags(*[math.nan] * len(PhaseTags._fields))
    shared = absent._replace(
        trigger_s=sidecar.number("TriggerDelayTime", "TriggerTime") / 1000,
        acquisition_number=sidecar.number("AcquisitionNumber") if volume.phases == 1 else math.nan,
        series_number=sidecar.number("SeriesNumber"),
    )
    pixels = _FilePixels(part, volume.data_path)
    phases = []
    for index, start_s in enumerate((sidecar.start_s + offsets_s).tolist()):
        marks = shared._replace(
            acquisition_s=start_s, instance_number=place + index / volume.phases
        )
        frames = [Frame(series, pixels, index, mm, marks, 1, 0, values) for mm in positions_mm]
        phases.append(Phase(frames))
    kind = series.kind
    if sidecar.scanner.get("Modality", "MR") != "MR":
        kind = "not MR images"
    elif sidecar_path(part.path, ".bval").exists():
        kind = "diffusion"
    return Run(phases, "", kind)


def _header_values(part: PhaseFile) -> Values:
    sidecar, acquisition = part.sidecar, part.sidecar.acquisition
    fields = {"SeriesDescription": _BIDS.sub("", formats.stem_of(part.path)), **sidecar.scanner}
    texts = {name: str(fields[name]) for name in _TEXT if name in fields}
    # Enhanced Siemens files keep the telling words in the second of these.
    types = (fields.get("ImageType"), fields.get("ImageTypeText"))
    words = [str(word) for own in types if isinstance(own, list) for word in own]
    texts |= {"ImageType": "\\".join(words), "SpecificCharacterSet": "ISO_IR 192"}
    numbers = {
        "SeriesNumber": sidecar.number("SeriesNumber"),
        "EchoTime": 1000 * sidecar.number("EchoTime"),
        "RepetitionTime": acquisition.repetition_time_ms or math.nan,
        "FlipAngle": acquisition.flip_angle_deg or math.nan,
        "AcquisitionDuration": sidecar.number("AcquisitionDuration"),
        "Rows": 1,
        "Columns": 1,
    }
    return {**{name: text.encode(errors="replace") for name, text in texts.items()}, **numbers}


def _with_geometry(
    series: Series, part: PhaseFile, grid: Grid
) -> tuple[Series, list[tuple[float, ...]]]:
    """The series with the layout of the acquired slices, which dcm2niix may have turned."""
    plane = grid.plane
    cosines = part.sidecar.scanner.get("ImageOrientationPatientDICOM")
    if isinstance(cosines, list) and [isinstance(v, int | float) for v in cosines] == [True] * 6:
        across = int(np.abs(np.cross(cosines[:3], cosines[3:])).argmax())
        plane = "sagittal" if across == 0 else "coronal" if across == 1 else "axial"
    grid = grid.reorientation(plane).grid
    slices, rows, columns = grid.shape
    thickness_mm, *spacing_mm = grid.spacing_mm
    _, down, right = (grid.affine[:3, :3] / grid.spacing_mm).T
    in_plane_mm = spacing_mm[0], spacing_mm[1]
    layout = PlaneLayout(rows, columns, in_plane_mm, right, down, thickness_mm, grid.oriented)
    positions_mm = grid.to_mm(np.outer(range(slices), (1, 0, 0)))
    positions_mm = positions_mm[(positions_mm @ layout.normal).argsort()]
    return replace(series, layout=layout), list(map(tuple, positions_mm.tolist()))
