"""A cohort's run: find the exams, do what is not done yet, and write the results."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from kinemap import __version__
from kinemap.errors import InputError
from kinemap.imaging.case.scale import Scale
from kinemap.progress import Steps, span
from kinemap.workflow import scales
from kinemap.workflow.cohort import outputs
from kinemap.workflow.cohort.exam_search import Found, find_exams
from kinemap.workflow.cohort.ledger import Ledger, digest
from kinemap.workflow.cohort.tasks import (
    CohortSettings,
    Task,
    Work,
    analyse_one,
    attempt,
    sample_exam,
)
from kinemap.workflow.cohort.workers import Failure, Workers, run_tasks


@dataclass
class Outcome:
    """`failed` has the reasons by neutral name. `resumed` exams were done by an earlier run."""

    exams: int
    resumed: int = 0
    failed: dict[str, str] = field(default_factory=dict)


def run_cohort(
    folder: Path,
    out: Path,
    workers: Workers,
    recipe: CohortSettings,
    *,
    scale: Scale | None = None,
    train_scale: bool = False,
    key: Path | None = None,
) -> Steps[Outcome]:
    """With no `scale`, given or trained, each exam gets a map of its own.

    `key` is the only file that says which exam has which name.
    """
    root = folder.resolve()
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder.")
    outputs.check_places(out, key)
    ledger = Ledger(out)
    exams = ledger.name(root, (yield from span(find_exams(root, workers), 0, 0.1)))
    if key is not None:
        outputs.write_key(key, exams)
    run = _Run(ledger, workers, exams, recipe)
    if train_scale:
        scale = yield from span(run.common_scale(), 0.1, 0.5)
    tiles = scale and (scale.times_s, scale.map.weights.tobytes())
    analysis = _Stage("result", digest(tiles), partial(analyse_one, recipe, scale))
    run.outcome.resumed = yield from span(
        run.complete(analysis, "Analysing exams"), 0.5 if train_scale else 0.1, 0.98
    )
    results = partial(run.results, analysis)
    yield from span(outputs.write_outputs(out, results, recipe, scale), 0.98, 1)
    run.outcome.failed = {
        name: run.outcome.failed[name] for name in exams if name in run.outcome.failed
    }
    return run.outcome


@dataclass(frozen=True)
class _Stage:
    """`conditions` are what its results depend on, beside the recipe and the exam's files."""

    entry: str
    conditions: object
    task: Task


class _Run:
    """Results go straight to the ledger and come back one at a time, so memory stays level."""

    def __init__(
        self, ledger: Ledger, workers: Workers, exams: dict[str, Found], recipe: CohortSettings
    ) -> None:
        self.ledger, self.workers, self.exams, self.recipe = ledger, workers, exams, recipe
        self.outcome = Outcome(len(exams))

    def complete(self, stage: _Stage, words: str) -> Steps[int]:
        """Do what is left of a stage, and give the number of exams that had it done."""
        left = [name for name in self.exams if name not in self.outcome.failed]
        todo = [name for name in left if self.ledger.recall(*self._entry(stage, name)) is None]

        def keep(name: str, result: Work | Failure) -> None:
            if isinstance(result, Failure):
                self.outcome.failed[name] = result.reason
            else:
                self.ledger.keep(*self._entry(stage, name), result)

        def task_for(name: str) -> Callable[[], Work | Failure]:
            return partial(attempt, stage.task, self.exams[name])

        yield from run_tasks(self.workers, words, todo, task_for, keep)
        return len(left) - len(todo)

    def results(self, stage: _Stage) -> Iterator[tuple[str, Work | Failure]]:
        for name in self.exams:
            if name in self.outcome.failed:
                yield name, Failure(self.outcome.failed[name])
            elif (work := self.ledger.recall(*self._entry(stage, name))) is not None:
                yield name, work
            else:
                raise InputError("Another run is writing to the same folder. Run one at a time.")

    def common_scale(self) -> Steps[Scale | None]:
        """Trained on the largest group of exams whose times agree; None if no exam is usable."""
        most = scales.MOST_CURVES // len(self.exams)
        sampling = _Stage("curves", most, partial(sample_exam, self.recipe, most))
        yield from span(self.complete(sampling, "Sampling curves"), 0, 0.9)
        drawn = [_unpack(work) for _, work in self.results(sampling) if isinstance(work, dict)]
        if not drawn:
            return None
        fits = scales.served([times for times, _ in drawn])
        agreeing = [one for one, fit in zip(drawn, fits, strict=True) if fit]
        return (yield from span(scales.pooled_scale(agreeing, self.recipe.map), 0.9, 1))

    def _entry(self, stage: _Stage, name: str) -> tuple[str, object]:
        conditions = __version__, self.recipe.as_json(), stage.conditions, self.exams[name].stamp
        return f"{name}-{stage.entry}", conditions


def _unpack(work: Work) -> scales.Drawn:
    curves = np.frombuffer(base64.b64decode(work["curves"]), "<f4")
    return tuple(work["times_s"]), curves.reshape(-1, len(work["times_s"]))
