"""Where a cohort's tasks run: in local processes, or on a Dask cluster.

A worker process imports this module before NumPy, so it must not import NumPy itself.
"""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

from kinemap import __version__
from kinemap.errors import InputError
from kinemap.io.filesystem.drafts import clear_leftovers, scratch_folder
from kinemap.parallel import cores
from kinemap.progress import Progress, Steps

T = TypeVar("T")
K = TypeVar("K")

MOST_BY_DEFAULT = 4
"""Each process holds an exam, so further cores are used as threads instead."""
CONNECT_TIMEOUT_S = 15


@dataclass(frozen=True)
class Failure:
    reason: str


LOST = Failure(
    "The process that worked on it stopped, again and again. It may have run out of memory: "
    "try fewer workers."
)


class Workers(Protocol):
    def room(self) -> int:
        """How many tasks may be under way."""

    def submit(self, task: Callable[[], T]) -> Future[T]: ...

    def was_lost(self, future: Future[Any]) -> bool:
        """Whether a finished task's process died."""

    def close(self) -> None: ...


@contextmanager
def open_workers(count: int | None, scheduler: str | None) -> Iterator[Workers]:
    """A cluster, `count` processes, or with neither this process itself."""
    workers: Workers = (
        Cluster(scheduler) if scheduler else Processes(count) if count else InThisProcess()
    )
    with closing(workers):
        yield workers


def usual_count() -> int:
    return min(cores(), MOST_BY_DEFAULT)


def run_tasks(
    workers: Workers,
    stage: str,
    items: list[K],
    task_for: Callable[[K], Callable[[], T]],
    keep: Callable[[K, T | Failure], object],
) -> Steps[None]:
    """Hand each item's result to `keep` as it arrives. A task whose process dies is tried twice."""
    waiting: Iterable[tuple[K, bool]] = ((item, False) for item in items)
    running: dict[Future[T], tuple[K, bool]] = {}
    done = 0
    while done < len(items):
        for item, again in islice(waiting, max(0, workers.room() - len(running))):
            running[workers.submit(task_for(item))] = item, again
        yield Progress(f"{stage}: {done} of {len(items)}", done / len(items))
        for future in wait(running, 0.1, FIRST_COMPLETED).done:
            item, again = running.pop(future)
            lost = workers.was_lost(future)
            if lost and not again:
                running[workers.submit(task_for(item))] = item, True
            else:
                keep(item, LOST if lost else future.result())
                done += 1


class InThisProcess:
    """Does each task as it is handed in, with all the cores."""

    def room(self) -> int:
        return 1

    def submit(self, task: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(task())
        return future

    def was_lost(self, future: Future[Any]) -> bool:
        return False

    def close(self) -> None:
        pass


class Processes:
    """Each process is a pool of its own, so that when one dies we know whose task it had."""

    def __init__(self, count: int) -> None:
        self._context = multiprocessing.get_context("spawn")
        self._count = count
        self._cleanup = ExitStack()
        self._scratch = self._cleanup.enter_context(scratch_folder())
        self._lifeline, self._held = self._context.Pipe(duplex=False)
        self._idle = [self._new_pool()]
        self._busy: dict[Future[Any], ProcessPoolExecutor] = {}
        # On another core, while this process loads its own libraries.
        self._idle[0].submit(_load_libraries)

    def room(self) -> int:
        return self._count

    def submit(self, task: Callable[[], T]) -> Future[T]:
        pool = self._idle.pop() if self._idle else self._new_pool()
        try:
            future = pool.submit(task)
        except BrokenProcessPool:  # It died while it had nothing to do.
            return self.submit(task)
        self._busy[future] = pool
        return future

    def was_lost(self, future: Future[Any]) -> bool:
        self._idle.append(self._busy.pop(future))
        return isinstance(future.exception(), BrokenProcessPool)

    def close(self) -> None:
        self._held.close()
        for pool in [*self._idle, *self._busy.values()]:
            pool.shutdown()
        self._lifeline.close()
        self._cleanup.close()

    def _new_pool(self) -> ProcessPoolExecutor:
        setup = (max(1, cores() // self._count), self._lifeline, self._scratch)
        return ProcessPoolExecutor(1, self._context, _prepare_process, setup)


def _load_libraries() -> None:
    import_module("kinemap.workflow.study.extraction")


def _prepare_process(threads: int, lifeline: Any, scratch: Path) -> None:
    """A process ends with no clean-up of its own, so it unpacks exams only into `scratch`."""
    tempfile.tempdir = str(scratch)
    for variable in ("KINEMAP_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ[variable] = str(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        """The pipe closes when the run ends or is cancelled, and also when it is killed."""
        with suppress(EOFError, OSError):
            lifeline.recv()
        shutil.rmtree(scratch, ignore_errors=True)
        clear_leftovers()
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()


class Cluster:
    """Dask itself gives the tasks of a lost worker to another."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError(
                "--scheduler needs Dask, which the installers leave out. Install Kinemap from its "
                'source folder with: pip install ".[cluster]"'
            ) from error
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_TIMEOUT_S, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
        self._executor = self._client.get_executor(pure=False)
        self._killed = distributed.KilledWorker

    def room(self) -> int:
        """Twice the cluster's threads, so that none waits, and one that can grow sees a queue."""
        try:
            threads: int = sum(self._client.nthreads().values())
        except (OSError, AttributeError) as error:  # A closed client has no scheduler to ask.
            raise self._gone() from error
        return max(2, 2 * threads)

    def submit(self, task: Callable[[], T]) -> Future[T]:
        if self._client.status != "running":
            raise self._gone()
        future: Future[T] = self._executor.submit(partial(_in_version, __version__, task))
        return future

    def was_lost(self, future: Future[Any]) -> bool:
        if future.cancelled():
            raise self._gone()
        if isinstance(future.exception(), ImportError | AttributeError):
            raise InputError(f"Every Dask worker needs Kinemap {__version__} installed.")
        return isinstance(future.exception(), self._killed)

    def close(self) -> None:
        self._client.close()

    def _gone(self) -> InputError:
        return InputError("The Dask scheduler has gone. Run the same command again to resume.")


def _in_version(version: str, task: Callable[[], T]) -> T:
    if version != __version__:
        raise InputError(f"A Dask worker has Kinemap {__version__}, but this is {version}.")
    return task()
