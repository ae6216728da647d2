"""The other series of an exam's study, such as T2 and diffusion, to be shown beside it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from kinemap.arrays import Array
from kinemap.errors import InputError, Message, private
from kinemap.imaging.exam import Exam
from kinemap.imaging.geometry.grid import Grid
from kinemap.io.dicom.found_dicom import FoundDicomExam
from kinemap.io.dicom.frames import scan_files
from kinemap.io.dicom.grouping.runs import Run, runs_of
from kinemap.io.dicom.grouping.visits import with_visits_joined
from kinemap.io.exams.assembly import read_upright
from kinemap.io.exams.found_exams import Rank, UnreadablePhases
from kinemap.io.exams.found_files import FoundFiles
from kinemap.io.exams.limits import check_voxels
from kinemap.progress import Steps, span

_MOST_VOLUMES = 6
"""Of a longer series, only the first and the last volume are offered."""


@dataclass(frozen=True)
class Companion:
    """One volume of a series. `label` is text from the files, such as "2: T2-FSE-Sagittal"."""

    key: str
    label: str
    kind: str


def list_companions(exam: Exam) -> Steps[tuple[Companion, ...]]:
    """The whole volumes that share the exam's frame of reference. None, unless it is DICOM."""
    with FoundFiles() as files:
        found = yield from _find(exam, files)
    return tuple(found)


def read_companion(exam: Exam, companion: Companion) -> Steps[tuple[Array, Grid]]:
    """The real values (z, y, x), upright on a grid of their own."""
    label = private(companion.label, "…")
    with FoundFiles() as files:
        found = yield from span(_find(exam, files), 0.0, 0.5)
        if companion not in found:
            raise InputError(Message.of("Series {} is no longer among the exam's files.", label))
        try:
            values, grid = yield from span(read_upright(found[companion], [0]), 0.5, 1.0)
        except (UnreadablePhases, OSError) as error:
            raise InputError(Message.of("A file of series {} is damaged.", label)) from error
    return values[0], grid


def _find(exam: Exam, files: FoundFiles) -> Steps[dict[Companion, FoundDicomExam]]:
    if not exam.source.images or not all(path.exists() for path in exam.source.paths):
        return {}
    own = {image for phase in (exam.as_read or exam.source).images for image in phase}
    yield from files.gather(exam.source.paths)
    scan = yield from scan_files(files.files)
    if not scan.frames and (yield from files.unpack_inner()):
        scan = yield from scan_files(files.files)
    frames = with_visits_joined(scan.frames)
    ours = next((frame.series for frame in frames if frame.reference in own), None)
    others = [
        frame
        for frame in frames
        if ours
        and (frame.series.visit, frame.series.identity.frame_of_reference)
        == (ours.visit, ours.identity.frame_of_reference)
        and frame.reference not in own
    ]
    runs = yield from runs_of(others)
    return dict(volume for run in runs if run.kind != "locator" for volume in _volumes(run))


def _volumes(run: Run) -> Iterator[tuple[Companion, FoundDicomExam]]:
    count = len(run.phases)
    for index in range(count) if count <= _MOST_VOLUMES else (0, count - 1):
        finding = FoundDicomExam([run], [run.phases[index]], Rank.ON_REQUEST)
        candidate, series = finding.candidate, run.series
        details = [candidate.kind, f"{index + 1} of {count}" if count > 1 else ""]
        label = ", ".join(filter(None, [series.identity.description or "no name", *details]))
        label = label if series.number is None else f"{series.number}: {label}"
        with suppress(InputError):
            check_voxels(1, candidate.shape)
            if candidate.shape[0] > 1 and not finding.faults():
                yield Companion(f"{candidate.key}-{index}", label, candidate.kind), finding
