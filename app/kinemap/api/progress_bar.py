"""Running a job for a command or a function."""

import sys
from typing import TypeVar

from kinemap.progress import Progress, Steps, finish

T = TypeVar("T")


def with_progress(steps: Steps[T]) -> T:
    """Run a job, with a bar on standard error if that is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        return finish(steps)
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(total=1.0, leave=False, bar_format=shape) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.update(min(progress.fraction, 1.0) - bar.n)

        return finish(steps, show)
