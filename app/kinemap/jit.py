"""How every numba kernel is compiled.

Kernels are serial and release the GIL; `kinemap.parallel` spreads them over the cores. Numba's own
`parallel=True` is never used, as its fallback threading layer aborts when two threads enter it.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """`numba.njit`, cached on disk, without the GIL and with NumPy's rules for division."""
    frozen = getattr(sys, "frozen", False)

    def compiled(function: F) -> F:
        result = numba.njit(cache=not frozen, nogil=True, error_model="numpy", **options)(function)
        if frozen:
            from kinemap.frozen.kernel_cache import KernelCache

            result._cache = KernelCache(function)
        return cast(F, result)

    return compiled
