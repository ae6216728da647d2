"""Reading again the very exam that was saved, when its folder or the reader has changed since."""

from dataclasses import replace

from kinemap.errors import InputError
from kinemap.imaging.consistency.questions import open_questions
from kinemap.imaging.corrections import apply_corrections
from kinemap.imaging.exam import Answers, Corrections, Exam, Source
from kinemap.imaging.timing.frame_times import timing_from
from kinemap.imaging.timing.phase_times import Injection
from kinemap.io.exams.opening import read_source
from kinemap.io.reading.assembly import digest_of
from kinemap.io.volumes.found_volumes import phase_file
from kinemap.progress import Steps

_MOST_LATE_PHASES = 8


class AnotherExam(InputError):
    """The files can be read, but they are not those that were saved."""


def reread(source: Source, digest: str, shape: tuple[int, ...]) -> Steps[Exam]:
    """The exam with that digest, without any phases that have joined its end since."""
    exam = yield from read_source(source)
    if exam.source.digest == digest:
        return exam
    phases = len(exam.signal)
    for count in range(phases - 1, max(1, phases - _MOST_LATE_PHASES - 1), -1):
        if digest_of(exam.signal[:count], exam.grid) == digest:
            found = [n for n in range(phases + len(source.skipped)) if n not in source.skipped]
            late = replace(exam.source, skipped=tuple(sorted({*source.skipped, *found[count:]})))
            if (fewer := (yield from read_source(late))).source.digest == digest:
                return fewer
    size = " × ".join(map(str, exam.grid.shape[::-1]))
    if exam.grid.shape == shape:
        cause = f"Their {phases} phases are of the same size, but differ in number or in content."
    else:
        cause = f"They have {size} voxels, where it had {' × '.join(map(str, shape[::-1]))}."
    raise AnotherExam(
        f"These files hold a different exam from the one that the workspace is of. {cause}"
    )


def reread_version_1(
    source: Source, digest: str, shape: tuple[int, ...], corrections: Corrections
) -> Steps[tuple[Exam, Exam | None]]:
    """The exam of a version 1 workspace and, if that release read it differently, how it did.

    That release checked no pixels and grouped volume files by name, as `Answers.as_stored` does.
    """
    try:
        exam = former = yield from reread(source, digest, shape)
    except InputError:
        unchecked = replace(source, answers=Answers(as_stored=True))
        exam = former = yield from reread(unchecked, digest, shape)
        try:
            now = yield from read_source(replace(source, choice=""))
        except InputError:
            pass
        else:
            shares_phases = set(_phase_names(now)) & set(_phase_names(former))
            exam = now if shares_phases and now.grid.matches(former.grid) else former
    if former.gains:
        former = yield from read_source(replace(former.source, answers=Answers(gains=(1,))))
    if exam.questions:
        exam = yield from _without_questions(exam)
    exam = apply_corrections(exam, _carried(corrections, former, exam))
    if open_questions(exam):  # The moment of the injection.
        exam = apply_corrections(exam, replace(exam.source.corrections, times_s=()))
    former = _as_first_released(former, corrections)
    same = (
        exam.source.digest == former.source.digest
        and (exam.gains, exam.times_s) == (former.gains, former.times_s)
        and (exam.grid.sized, exam.grid.oriented) == (former.grid.sized, former.grid.oriented)
    )
    return exam, None if same else former


def _without_questions(exam: Exam) -> Steps[Exam]:
    """Saved work must open. So the files are taken as they are, and the doubts stay in view."""
    doubts = tuple(question.text for question in exam.questions)
    lying = "left" if exam.grid.point([size / 2 for size in exam.grid.shape])[0] > 0 else "right"
    plain = yield from read_source(
        replace(exam.source, answers=Answers(side=lying, as_stored=True))
    )
    return replace(plain, cautions=(*doubts, *plain.cautions), notes=(*doubts, *plain.notes))


def _phase_names(exam: Exam) -> list[tuple[object, ...]]:
    return [(origin.series, origin.file.name, origin.volume) for origin in exam.source.origins]


def _carried(corrections: Corrections, former: Exam, exam: Exam) -> Corrections:
    """Corrections that counted the former phases, for those that are read now."""
    before, now = _phase_names(former), _phase_names(exam)
    if exam.source.digest == former.source.digest:
        return corrections
    if not set(now) <= set(before):
        return Corrections()
    places = [before.index(name) for name in now]
    times_s, baseline = corrections.times_s, corrections.baseline_frames
    carried = Corrections(
        times_s and tuple(times_s[place] for place in places),
        corrections.injection_s,
        baseline and sum(place < baseline for place in places),
        tuple(new for new, place in enumerate(places) if place in corrections.dropped),
    )
    try:
        apply_corrections(exam, carried)
    except InputError:
        return Corrections()
    return carried


def _as_first_released(exam: Exam, corrections: Corrections) -> Exam:
    """It believed every affine and every mean time step, and asked nothing."""
    timing = exam.timing
    file, *others = {origin.file for origin in exam.source.origins}
    if not (others or exam.source.images or exam.source.skipped) and file.exists():
        part = phase_file(file)
        if part.sidecar.scanner and part.volume and part.phases == timing.phases:
            timing = timing_from(part.volume.clock, range(timing.phases), timing.baseline_frames)
    oriented = exam.grid.oriented or (exam.grid.stored or exam.grid).is_bare
    grid = replace(exam.grid, sized=True, oriented=oriented)
    exam = apply_corrections(replace(exam, grid=grid, timing=timing, questions=()), corrections)
    return replace(exam, timing=replace(exam.timing, injection=Injection.GIVEN))
