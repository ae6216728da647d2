"""Long work is a generator of progress that returns its result. To cancel, stop iterating."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """`stage` is in the user's words; `snapshot` is a partial result that is safe to keep."""

    stage: str
    fraction: float
    snapshot: object = None


Steps = Generator[Progress, None, T]


def finish(steps: Steps[T], watch: Callable[[Progress], object] | None = None) -> T:
    """Run to the end, showing each step to `watch`, which may raise to cancel."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            if watch is not None:
                watch(progress)


def relay(steps: Steps[T], change: Callable[[Progress], Progress]) -> Steps[T]:
    """Pass on the steps of a part of a job, each changed by `change`."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            yield change(progress)


def span(steps: Steps[T], start: float, end: float) -> Steps[T]:
    """Pass on the steps of a part that fills `start` to `end` of the whole job."""
    return relay(steps, lambda step: replace(step, fraction=start + (end - start) * step.fraction))


def single_step(stage: str, work: Callable[[], T]) -> Steps[T]:
    """A plain function as a job."""
    yield Progress(stage, 0.0)
    return work()
