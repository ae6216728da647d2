"""What commands show: a progress bar, and results as text or JSON."""

import json
from collections.abc import Mapping
from typing import TypeVar

from kinemap.progress import Progress, Steps, finish

T = TypeVar("T")


def with_progress(steps: Steps[T]) -> T:
    """Run a job, with a bar on standard error if that is a terminal."""
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(total=1.0, disable=None, leave=False, bar_format=shape) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.update(min(progress.fraction, 1.0) - bar.n)

        return finish(steps, show)


def show_result(result: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2, allow_nan=False))
        return
    width = max(map(len, result))
    for name, value in result.items():
        for line, text in enumerate(_as_lines(value)):
            print(f"{'' if line else name:<{width}}  {text}")


def _as_lines(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        parts = [line for item in value for line in _as_lines(item)]
        sentences = all(isinstance(item, str) for item in value)
        return parts if sentences else [", ".join(parts)]
    if isinstance(value, Mapping):
        return [f"{name}: {'; '.join(_as_lines(item))}" for name, item in value.items()]
    if isinstance(value, float):
        return [f"{value:.6g}"]
    return ["unknown" if value is None else str(value)]
