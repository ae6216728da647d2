"""Kinemap: explore contrast-enhanced MRI by its curve types. For research use only.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "open_exam": "workflow.api",
    "demo_exam": "workflow.api",
    "analyse": "workflow.api",
    "measure": "workflow.measurement",
    "SOM": "estimators.som",
    "GCS": "estimators.gcs",
    "DeterministicProjection": "estimators.projection",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kinemap' has no attribute {name!r}")
    return getattr(import_module(f"kinemap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
