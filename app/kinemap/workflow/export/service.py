"""The export service: the one way in which a result reaches a place that the user chose.

A writer is a plain function of a path, or a generator of progress, that works from frozen data. It
is given a hidden draft to write into, and knows nothing of safety. The service sees to it that the
result appears whole or not at all, and that it replaces no input and no file of the user's own.
Ceasing to iterate cancels it. The window, the commands and the API all run these same steps.
"""

import os
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import TypeVar, cast, overload

from kinemap.errors import InputError
from kinemap.io.filesystem.atomic import writing
from kinemap.io.filesystem.drafts import clear_leftovers, draft_in
from kinemap.progress import Progress, Steps
from kinemap.workflow.export.protection import SUMMARY, check_results, check_target

T = TypeVar("T")
Inputs = Iterable[str | os.PathLike[str] | None]
Earlier = Callable[[Path], Iterable[str]]


@overload
def export_file(
    path: Path, write: Callable[[Path], Steps[T]], *, inputs: Inputs, private: bool = False
) -> Steps[T]: ...
@overload
def export_file(
    path: Path, write: Callable[[Path], T], *, inputs: Inputs, private: bool = False
) -> Steps[T]: ...
def export_file(
    path: Path, write: Callable[[Path], Steps[T] | T], *, inputs: Inputs, private: bool = False
) -> Steps[T]:
    """Write one file, with any side-cars that `write` puts beside it, and give what `write` gives.

    `inputs` are the files and folders that the result was made from. A file that names a patient
    must be `private`: only the user can then read it.
    """
    sources = _paths(inputs)
    with writing(path):
        check_target(path, sources)
        clear_leftovers(path.parent)
        with draft_in(path.parent, private=private) as draft:
            result = yield from _written(write, draft.folder / path.name)
            names = _names(draft.folder, last=path.name)
            for name in names:
                check_target(path.with_name(name), sources, draft.folder / name)
            draft.commit_files(names)
    return result


@overload
def export_folder(
    folder: Path,
    write: Callable[[Path], Steps[T]],
    *,
    inputs: Inputs,
    earlier: Earlier | None = None,
    private: bool = False,
) -> Steps[T]: ...
@overload
def export_folder(
    folder: Path,
    write: Callable[[Path], T],
    *,
    inputs: Inputs,
    earlier: Earlier | None = None,
    private: bool = False,
) -> Steps[T]: ...
def export_folder(
    folder: Path,
    write: Callable[[Path], Steps[T] | T],
    *,
    inputs: Inputs,
    earlier: Earlier | None = None,
    private: bool = False,
) -> Steps[T]:
    """Write a set of results into a folder, which is made if need be. See `export_file`.

    The set replaces an earlier one, and all other files stay. `earlier(folder)` names files that an
    earlier set of this kind may have had: those that the new set lacks are removed with it.
    """
    sources = _paths(inputs)
    with writing(folder):
        home = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not home.is_dir():
            raise InputError(f"Cannot make the folder {folder}: {home} is a file.")
        clear_leftovers(home)
        with draft_in(home, private=private) as draft:
            result = yield from _written(write, draft.folder)
            if not folder.exists():
                draft.commit_folder(folder)
                return result
            names = _names(draft.folder, last=SUMMARY)
            others = set(earlier(folder) if earlier else ()) - set(names)
            stale = check_results(folder, draft.folder, others, sources)
            if home == folder:
                draft.commit_files(names, stale)
                return result
            with draft_in(folder, private=private) as inner:  # Somebody made the folder meanwhile.
                for name in names:
                    (draft.folder / name).rename(inner.folder / name)
                inner.commit_files(names, stale)
    return result


def _written(write: Callable[[Path], Steps[T] | T], path: Path) -> Steps[T]:
    yield Progress("Writing", 0.0)
    made = write(path)
    result = (yield from made) if isinstance(made, Generator) else made
    yield Progress("Writing", 1.0)  # The last chance to cancel.
    return cast(T, result)


def _names(folder: Path, last: str) -> list[str]:
    return sorted((path.name for path in folder.iterdir()), key=lambda name: (name == last, name))


def _paths(inputs: Inputs) -> list[Path]:
    return [Path(each) for each in inputs if each is not None]
