"""Work on many exams that can be resumed: each stage's result for each exam is kept."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from kinemap import __version__
from kinemap.errors import InputError
from kinemap.progress import Steps
from kinemap.workflow.batch.ledger import Ledger
from kinemap.workflow.batch.reasons import neutral_reason
from kinemap.workflow.batch.workers import Failure, Workers, run_tasks

Work = dict[str, Any]
"""Plain JSON values that say nothing of whose exam it is."""


class Stamped(Protocol):
    @property
    def stamp(self) -> object:
        """A value that changes when the exam's files do."""


E = TypeVar("E", bound=Stamped)


@dataclass(frozen=True)
class Stage(Generic[E]):
    """`conditions` are what its results depend on, beside the settings and the exam's files."""

    entry: str
    conditions: object
    task: Callable[[E], Work]


class StagedRun(Generic[E]):
    """Results go straight to the ledger and come back one at a time, so memory stays level.

    `failed` has the reasons by the exams' names. Such an exam takes no part in later stages.
    """

    def __init__(
        self, ledger: Ledger, workers: Workers, exams: Mapping[str, E], settings: str
    ) -> None:
        self._ledger, self._workers, self._settings = ledger, workers, settings
        self.exams = exams
        self.failed: dict[str, str] = {}

    def complete(self, stage: Stage[E], words: str) -> Steps[int]:
        """Do what is left of a stage, and give the number of exams that had it done."""
        left = [name for name in self.exams if name not in self.failed]
        todo = [name for name in left if self._ledger.recall(*self._entry(stage, name)) is None]

        def keep(name: str, result: Work | Failure) -> None:
            if isinstance(result, Failure):
                self.failed[name] = result.reason
            else:
                self._ledger.keep(*self._entry(stage, name), result)

        def task_for(name: str) -> Callable[[], Work | Failure]:
            return partial(attempt, stage.task, self.exams[name])

        yield from run_tasks(self._workers, words, todo, task_for, keep)
        return len(left) - len(todo)

    def results(self, stage: Stage[E]) -> Iterator[tuple[str, Work | Failure]]:
        for name in self.exams:
            if name in self.failed:
                yield name, Failure(self.failed[name])
            elif (work := self._ledger.recall(*self._entry(stage, name))) is not None:
                yield name, work
            else:
                raise InputError("Another run is writing to the same folder. Run one at a time.")

    def _entry(self, stage: Stage[E], name: str) -> tuple[str, object]:
        conditions = __version__, self._settings, stage.conditions, self.exams[name].stamp
        return f"{name}-{stage.entry}", conditions


def attempt(task: Callable[[E], Work], exam: E) -> Work | Failure:
    """No fault in one exam may stop the others, nor carry its name into a log."""
    try:
        return task(exam)
    except Exception as error:
        return Failure(neutral_reason(error))
