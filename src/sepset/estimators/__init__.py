"""Classifiers and taggers in scikit-learn's style. Each is imported when first named."""

from importlib import import_module
from typing import Any

MODULES: dict[str, str] = {}
"""Each estimator's module, under this package."""

__all__: list[str] = []


def __getattr__(name: str) -> Any:
    if name not in MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
