"""The frozen program's kernels: those that were shipped, then those compiled on this machine.

Numba's own cache needs a writable folder, and its place in a frozen program changes with the
working directory. These classes stand on numba's internals, whose version the installers pin.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import caching

from kinemap.resource_files import resource


def shipped_folder() -> Path:
    return resource("kernels")


@cache
def own_folder() -> Path:
    """One for each build, as numba does not notice a change in what a kernel calls."""
    caches = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("kinemap", False)
    return Path(caches, f"kernels-{resource('build-id.txt').read_text('ascii')}")


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._py_file = function.__code__.co_filename
        self._package = function.__module__.split(".")[-2]

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(own_folder())

    def get_source_stamp(self) -> None:
        """The folder is that of one build, so nothing in it goes stale."""

    def get_disambiguator(self) -> str:
        return self._package


class _Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(caching.Cache):  # type: ignore[misc]
    """Where nothing can be written, a kernel that was not shipped is compiled in each run."""

    _impl_class = _Implementation

    def _load_overload(self, signature: Any, context: Any) -> Any:
        shipped = caching.IndexDataCacheFile(str(shipped_folder()), self._impl.filename_base, None)
        if found := shipped.load(self._index_key(signature, context.codegen())):
            return self._impl.rebuild(context, found)
        with suppress(OSError):
            return super()._load_overload(signature, context)
        return None

    def _save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super()._save_overload(signature, result)
