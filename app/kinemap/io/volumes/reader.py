"""Finding exams among volume files: one 4-D file, or a file per phase."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.exam import Acquisition, Corrections, Exam, Identity
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.corrections import corrected_timing
from kinemap.imaging.timing.frame_times import Clock, near, rises_plausibly, timing_from
from kinemap.io.exams.found_exams import (
    Candidate,
    FoundExam,
    FoundExams,
    Rank,
    UnreadablePhases,
    key_of,
)
from kinemap.io.exams.found_files import FoundFiles
from kinemap.io.volumes import formats, names
from kinemap.io.volumes.sidecars import Sidecar, read_sidecar
from kinemap.io.volumes.volume_file import Damaged, VolumeFile
from kinemap.progress import Progress, Steps, relay

_SAME_GRID_MM = 0.05


@dataclass(frozen=True, eq=False)
class PhaseFile:
    """A file of an exam. One that is missing or unreadable has no `volume`, but a `problem`."""

    path: Path
    volume: VolumeFile | None = None
    sidecar: Sidecar = field(default_factory=Sidecar)
    problem: str = ""

    @property
    def phases(self) -> int:
        return self.volume.phases if self.volume else 1


def find_volumes(files: FoundFiles, series: Sequence[int]) -> Steps[FoundExams]:
    paths = list(filter(formats.suffix_of, dict.fromkeys(map(formats.header_path, files.files))))
    parts = {}
    for count, path in enumerate(paths):
        yield Progress("Looking for the exam", count / len(paths))
        try:
            volume = formats.describe(path)
            parts[path] = PhaseFile(path, volume, read_sidecar(path, volume.phases))
        except InputError as error:
            parts[path] = PhaseFile(path, problem=str(error))
    groups = [group for group in _groups(parts, files.named) if any(part.volume for part in group)]
    if not any(sum(part.phases for part in group) > 1 for group in groups):
        if problems := [part.problem for part in parts.values() if part.problem]:
            raise InputError(problems[0])
    elif series:
        return FoundExams(notes=["Only DICOM has series numbers: leave --series out."])
    seen: Counter[str] = Counter()
    found: list[FoundExam] = []
    for group in groups:
        name = next(part.path.name for part in group if part.volume)
        seen[name] += 1
        found.append(FoundVolumeExam(group, key_of(name, seen[name])))
    return FoundExams(found)


def _groups(parts: dict[Path, PhaseFile], named: bool) -> Iterator[list[PhaseFile]]:
    phases = {path: part.phases for path, part in parts.items()}
    all_single = named and set(phases.values()) == {1}
    for family in (names.as_named if all_single else names.families)(list(parts)):
        exams, others = names.parted(family, phases)
        yield from ([parts[path] for path in exam] for exam in exams)
        if others:
            absent = PhaseFile(others[0], problem="Its number is missing from the file names.")
            yield [parts[path] if path else absent for path in names.with_missing(others)]


class FoundVolumeExam(FoundExam):
    def __init__(self, parts: Sequence[PhaseFile], key: str) -> None:
        starts = np.array([part.sidecar.start_s for part in parts])
        self._by_time = len(set(starts[np.isfinite(starts)].tolist())) == len(parts) > 1
        if self._by_time:
            parts = [parts[index] for index in near(starts, starts[0]).argsort()]
        self._parts = parts
        self._firsts = np.cumsum([0, *(part.phases for part in parts)]).tolist()
        grids = [part.volume.grid for part in parts if part.volume]
        sample = grids[:: max(1, len(grids) // 5)]
        self._grid = max(sample, key=lambda one: sum(_same(one, other) for other in sample))
        first, last = (formats.stem_of(part.path) for part in (parts[0], parts[-1]))
        flip_angles = {part.sidecar.acquisition.flip_angle_deg for part in parts} - {None}
        kind = "several flip angles" if len(flip_angles) > 1 else ""
        if len(parts) > 1 and all(names.is_no_phase(part.path) for part in parts):
            kind = "masks or subtractions"
        elif len(parts) == 1 and names.is_computed(parts[0].path):
            kind = "derived"
        self.candidate = Candidate(
            key,
            Identity(description=first if first == last else f"{first} … {last}"),
            self._firsts[-1],
            self._grid.shape,
            Rank.DERIVED if kind else Rank.DYNAMIC,
            kind,
        )

    def grid(self) -> Grid:
        return replace(self._grid, stored=self._grid)

    def faults(self) -> dict[int, str]:
        faults = {}
        for part, first in zip(self._parts, self._firsts, strict=False):
            if part.volume is None:
                faults[first] = f"is lost. {part.problem.rstrip('.')}"
            elif not _same(part.volume.grid, self._grid):
                size = " × ".join(map(str, part.volume.grid.shape[::-1]))
                fault = (
                    f"is on another grid: “{part.path.name}” has {size} voxels, placed otherwise"
                )
                faults |= dict.fromkeys(range(first, first + part.phases), fault)
            else:
                faults |= _cut_off(part, first, part.volume.whole_phases())
        return faults

    def _chosen(
        self, kept: Sequence[int]
    ) -> Iterator[tuple[PhaseFile, VolumeFile, int, list[int]]]:
        """Each file with kept phases, the number of its first phase, and its own kept phases."""
        wanted = set(kept)
        for part, first in zip(self._parts, self._firsts, strict=False):
            own = [phase for phase in range(part.phases) if first + phase in wanted]
            if own and part.volume:
                yield part, part.volume, first, own

    def dtype(self, kept: Sequence[int]) -> np.dtype:
        types = {volume.dtype for _, volume, _, _ in self._chosen(kept)}
        return types.pop() if len(types) == 1 else np.dtype(np.float32)

    def read_into(self, out: Array, kept: Sequence[int]) -> Steps[None]:
        done = 0
        for part, volume, first, own in self._chosen(kept):
            # Files of one grid may still store it along different axes.
            target = self._grid.reorientation().view(out[done : done + len(own)])
            target = volume.grid.reorientation(self._grid.plane).view_back(target)

            def of_whole(step: Progress, done: int = done, count: int = len(own)) -> Progress:
                fraction = (done + step.fraction * count) / len(kept)
                return Progress(step.stage, fraction, None if done else step.snapshot)

            try:
                yield from relay(volume.read_into(target, own), of_whole)
            except Damaged as damage:
                raise UnreadablePhases(_cut_off(part, first, damage.first)) from damage
            done += len(own)

    def complete(self, exam: Exam, kept: Sequence[int], arrival: int | None) -> Exam:
        chosen = list(self._chosen(kept))
        part, volume, _, _ = chosen[-1]
        sidecar = part.sidecar
        notes = [note for _, volume, _, _ in chosen for note in volume.notes]
        clock = volume.clock
        if len(self._parts) > 1:
            starts = np.array([part.sidecar.start_s for part in self._parts])
            starts = np.repeat(near(starts, np.fmax.reduce(starts)), np.diff(self._firsts))
            timed = rises_plausibly(starts[list(kept)], 5.0)
            clock = Clock("times beside the files", starts) if timed else None
            if not self._by_time:
                notes.append("The order of the phases is taken from the names of their files.")
        timing = timing_from(clock, kept, arrival)
        if (given := sidecar.timing) and len(self._parts) == 1:
            dropped = tuple(sorted(set(range(given.phases)) - set(kept)))
            timing, notes = corrected_timing(given, Corrections(dropped=dropped)), []
        return replace(
            exam,
            timing=timing,
            acquisition=volume.acquisition
            if sidecar.acquisition == Acquisition()
            else sidecar.acquisition,
            notes=tuple(dict.fromkeys(notes)),
            cautions=tuple({each for _, volume, _, _ in chosen for each in volume.cautions}),
            synthetic=sidecar.synthetic,
            motion_corrected=sidecar.motion_corrected,
        )


def _same(grid: Grid, other: Grid) -> bool:
    turned = grid.reorientation(other.plane).grid
    return grid.oriented == other.oriented and turned.matches(
        other.reorientation().grid, _SAME_GRID_MM
    )


def _cut_off(part: PhaseFile, first: int, whole: int) -> dict[int, str]:
    name = part.volume.data_path.name if part.volume else part.path.name
    fault = f"cannot be read: “{name}” is cut off, damaged or missing"
    return dict.fromkeys(range(first + whole, first + part.phases), fault)
