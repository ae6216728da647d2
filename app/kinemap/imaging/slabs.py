"""A pass over a volume on all cores that can be watched and cancelled, however large it is."""

import time
from collections.abc import Callable

from kinemap.parallel import cores, in_parallel
from kinemap.progress import Progress, Steps

_STEP_S = 0.04


def in_steps(stage: str, work: Callable[[int, int], None], count: int, chunk: int) -> Steps[None]:
    """`in_parallel` as a job. The chunks are the same, so the result ignores where it yields."""
    done, chunks = 0, cores()
    while done < count:
        yield Progress(stage, done / count)
        began = time.perf_counter()
        stop = min(done + chunks * chunk, count)
        _part(work, done, stop, chunk)
        done = stop
        if time.perf_counter() - began < _STEP_S:
            chunks *= 2


def _part(work: Callable[[int, int], None], first: int, last: int, chunk: int) -> None:
    in_parallel(lambda start, stop: work(first + start, first + stop), last - first, chunk)
