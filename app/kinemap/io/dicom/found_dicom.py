"""A group of DICOM runs as something that can be opened."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from kinemap.arrays import Array
from kinemap.errors import InputError
from kinemap.imaging.exam import Acquisition, Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.imaging.timing.frame_times import timing_from
from kinemap.io.dicom import stacks
from kinemap.io.dicom.clocks import clock_of
from kinemap.io.dicom.frames import Frame
from kinemap.io.dicom.lossy import lossy_compression
from kinemap.io.dicom.phases import Phase
from kinemap.io.dicom.runs import Run
from kinemap.io.exams.assembly import STAGE
from kinemap.io.exams.found_exams import Candidate, FoundExam, Rank, UnreadablePhases, key_of
from kinemap.parallel import cores, in_parallel
from kinemap.progress import Progress, Steps

_BATCH_S = 0.04
_TASK_PIXELS = 2**18


class FoundDicomExam(FoundExam):
    """`phases` are those of `runs`, with None for each that is known to be missing."""

    def __init__(self, runs: list[Run], phases: Sequence[Phase | None], rank: Rank) -> None:
        self.runs, self.phases = runs, phases
        self.notes: list[str] = []
        self.reference = stacks.reference_of([phase for phase in phases if phase])
        series = runs[0].series
        layout = self.reference.series.layout
        numbers = (run.series.number for run in runs)
        self.candidate = Candidate(
            key=key_of(
                [(run.series.visit, run.series.uid, run.series.signature) for run in runs],
                self.reference.positions_mm[0].round().tolist(),
                (layout.rows, layout.columns, layout.normal.round(2).tolist()),
            ),
            identity=replace(series.identity, description=_description(runs)),
            phases=len(phases),
            shape=(len(self.reference.frames), layout.rows, layout.columns),
            rank=rank,
            kind=runs[0].kind or ("derived" if series.derived else ""),
            series=tuple(dict.fromkeys(number for number in numbers if number is not None)),
            visit=series.visit,
        )

    def grid(self) -> Grid:
        return self._grid

    @cached_property
    def _grid(self) -> Grid:
        if problem := next((run.problem for run in self.runs if run.problem), ""):
            raise InputError(problem)
        return stacks.grid_of(self.reference)

    def faults(self) -> dict[int, str]:
        faults = {number: self._fault(phase) for number, phase in enumerate(self.phases)}
        return {number: fault for number, fault in faults.items() if fault}

    def _fault(self, phase: Phase | None) -> str:
        if phase is None:
            return "is missing, or its file is damaged"
        if misfit := stacks.misfit(phase, self.reference, self._grid):
            return misfit
        scaled = "PhilipsScaleSlope" in self.reference.frames[0].values
        first = phase.frames[0].pixels
        for index, frame in enumerate(phase.frames):
            fault = frame.pixels.fault(frame.place)
            if frame.pixels.bits != first.bits and frame.slope == phase.frames[0].slope:
                fault = "stored unlike the others"
            if scaled != ("PhilipsScaleSlope" in frame.values):
                fault = "not on the same scale as the others: only some have Philips' scale slope"
            if fault:
                return self._in_slice(index, fault)
        return ""

    def _in_slice(self, index: int, fault: str) -> str:
        return (
            f"cannot be read: the file of slice {stacks.slice_number(index, self._grid)} is {fault}"
        )

    def _frames(self, kept: Sequence[int]) -> list[Sequence[Frame]]:
        return [phase.frames for number in kept if (phase := self.phases[number])]

    def dtype(self, kept: Sequence[int]) -> np.dtype:
        frames = [frame for phase in self._frames(kept) for frame in phase]
        formats = {(frame.pixels.signed, frame.pixels.bits) for frame in frames}
        if all((frame.slope, frame.intercept) == (1, 0) for frame in frames):
            if all(not signed and bits <= 16 for signed, bits in formats):
                return np.dtype(np.uint16)
            if all(bits <= 15 + signed for signed, bits in formats):
                return np.dtype(np.int16)
        return np.dtype(np.float32)

    def read_into(self, out: Array, kept: Sequence[int]) -> Steps[None]:
        frames = self._frames(kept)
        slices = out.shape[1]
        faults: dict[int, tuple[int, str]] = {}

        def read(first: int, stop: int) -> None:
            for number in range(first, stop):
                phase, index = divmod(number, slices)
                frame = frames[phase][index]
                try:
                    frame.pixels.read_into(
                        frame.place, out[phase, index], frame.slope, frame.intercept
                    )
                except ValueError:
                    fault = index, "damaged or cut off"
                    faults[kept[phase]] = min(fault, faults.get(kept[phase], fault))

        read(slices // 2, slices // 2 + 1)
        yield Progress(STAGE, 0.0, None if faults else True)
        task = max(1, _TASK_PIXELS // out[0, 0].size)
        done, total, batch = 0, len(frames) * slices, task * cores()
        while done < total:
            began, count = time.perf_counter(), min(batch, total - done)
            in_parallel(lambda first, stop, at=done: read(at + first, at + stop), count, task)  # type: ignore[misc]
            done += count
            batch *= 2 if time.perf_counter() - began < _BATCH_S else 1
            yield Progress(STAGE, done / total)
        if faults:
            raise UnreadablePhases({phase: self._in_slice(*at) for phase, at in faults.items()})

    def complete(self, exam: Exam, kept: Sequence[int], arrival: int | None) -> Exam:
        step = -1 if self._grid.reorientation().flips[0] else 1
        frames = [phase[::step] for phase in self._frames(kept)]
        series = frames[-1][0].series
        settings = (series.repetition_ms, series.flip_deg, series.field_t)
        source = replace(
            exam.source,
            images=tuple(tuple(frame.reference for frame in phase) for phase in frames),
            header=frames[0][0].pixels.header_bytes(),
        )
        cautions = []
        if len({phase[0].series.identity.frame_of_reference for phase in frames}) > 1:
            cautions.append(
                "The phases differ in frame of reference: the patient may have been moved."
            )
        if "PixelSpacing" not in frames[0][0].values:
            cautions.append("The files give no pixel size; 1 mm is assumed, so sizes are not real.")
        if lossy := lossy_compression(frame.values for phase in frames for frame in phase):
            cautions.append(lossy.note)
        return replace(
            exam,
            lossy=lossy,
            timing=timing_from(clock_of(self.phases, kept), kept, arrival),
            acquisition=Acquisition(*(v if v > 0 else None for v in settings)),
            source=source,
            notes=tuple(self.notes),
            cautions=tuple(cautions),
        )


def _description(runs: Sequence[Run]) -> str:
    """The words that all the series share, such as "ax dyn"; else the name of the longest."""
    main = max(reversed(runs), key=lambda run: len(run.phases)).series.identity.description
    names = {run.series.identity.description for run in runs}
    others = [set(re.split(r"[ _/]+", name)) for name in names]
    shared = [word for word in re.split(r"[ _/]+", main) if all(word in own for own in others)]
    return main if len(names) == 1 else " ".join(shared).strip() or main
