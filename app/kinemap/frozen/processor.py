"""Which processor numba compiles for. Its cache holds a kernel only for the very same choice."""

import os
import sys

SHIPPED_FOR = "x86-64-v3"
_ITS_FEATURES = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")


def choose_processor() -> None:
    """That of the shipped kernels if this one can run them; else numba compiles for this one."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    if "NUMBA_CPU_NAME" not in os.environ and all(map(features.get, _ITS_FEATURES)):
        os.environ.update(NUMBA_CPU_NAME=SHIPPED_FOR, NUMBA_CPU_FEATURES="")


class _BeforeNumba:
    """An import hook that finds nothing."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "numba":
            choose_processor()


def choose_processor_in_time() -> None:
    """Numba fixes the choice as it is imported, and asking LLVM sooner would delay the window."""
    sys.meta_path.insert(0, _BeforeNumba())
